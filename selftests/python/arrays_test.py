#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""An array's items are the same keys as a list's."""
import array
import ctypes
import hashlib
import subprocess
import sys

import numpy
from support import TOP, TestCase, bloomctl_answers, main

import kbloom

DIGESTS = [hashlib.sha256(b"%d" % number).digest() for number in range(100000)]


class Unlisted(numpy.ndarray):
    def __iter__(self) -> None:
        raise AssertionError("the array was not read through its buffer")


class Integers(TestCase):
    def agree(self, key: str, keys: object, numbers: list[int]) -> None:
        filter = kbloom.Filter(key=key, seed=1)
        filter.update(map(str, numbers[::2]))
        expected = [index % 2 == 0 for index in range(len(numbers))]
        self.assertEqual(filter.contains_many(keys), expected)
        self.assertEqual(filter.add_many(keys), [not present for present in expected])
        filter.clear()
        filter.update(keys)
        self.assertTrue(all(filter.contains_many(map(str, numbers))))

    def test_every_width_sign_and_byte_order(self) -> None:
        for dtype in (order + sign + width for order in "<>" for sign in "iu" for width in "1248"):
            limits = numpy.iinfo(dtype)
            numbers = sorted({limits.min, limits.min + 1, 0, 1, 100, limits.max - 1, limits.max})
            for key, allowed in ("text", numbers), ("u32", range(2**32)), ("u64", range(2**64)):
                with self.subTest(dtype=dtype, key=key):
                    valid = [number for number in numbers if number in allowed]
                    self.agree(key, numpy.array(valid, dtype).view(Unlisted), valid)

    def test_strides_parts_and_other_exporters(self) -> None:
        self.agree("u64", numpy.arange(200000)[::-3].view(Unlisted), list(range(199999, -1, -3)))
        self.agree("u32", numpy.array([(1, 7), (2, 8)], "u1,<u4")["f1"].view(Unlisted), [7, 8])
        self.agree("u64", numpy.arange(0), [])
        for keys in array.array("q", [5, 6]), (ctypes.c_uint16 * 2)(5, 6), memoryview(b"\5\6"):
            self.agree("u64", keys, [5, 6])

    def test_a_bad_item_is_as_a_bad_key(self) -> None:
        for key, bad in ("u64", -1), ("u32", 2**32):
            filter, keys = kbloom.Filter(key=key, seed=1), numpy.array([1, bad, 2])
            self.assertRaisesRegex(ValueError, f"'{bad}' is not", filter.add_many, keys)
            self.assertNotIn(1, filter)
            self.assertRaisesRegex(ValueError, f"'{bad}' is not", filter.update, keys)
            self.assertEqual(filter.contains_many([1, 2]), [True, False])

    def test_what_holds_no_integers_is_refused(self) -> None:
        for bad in (numpy.ones(2), numpy.ones((2, 2), "i8"), numpy.ones((2, 8), "u1"), numpy.array(1),
                    numpy.array(["2020"], "M8[s]"), numpy.ma.array([1, 2], mask=[True, False])):
            self.assertRaises(TypeError, kbloom.Filter(key="u64").update, bad)

    def test_arrays_of_text_are_text(self) -> None:
        for dtype in "S8", "U8", object:
            filter = kbloom.Filter(seed=1)
            filter.update(numpy.array(["a", "pear"], dtype))
            self.assertEqual(filter.contains_many(["a", "pear", "b"]), [True, True, False])

    def test_an_array_is_let_go(self) -> None:
        keys = array.array("q", [-1])
        self.assertRaises(ValueError, kbloom.Filter(key="u64").update, keys)
        self.assertRaises(ValueError, kbloom.Filter(key="ip").update, keys)
        kbloom.Filter().update(keys)
        # This raises while anyone has the buffer.
        keys.extend(range(1000))

    def test_the_module_needs_no_numpy(self) -> None:
        program = ("import array, kbloom, sys; kbloom.Filter().update(array.array('q', [1]));"
                   "print(*sys.modules)")
        modules = subprocess.check_output([sys.executable, "-Bc", program], cwd=TOP / "build/python")
        self.assertNotIn(b"numpy", modules)


class Digests(TestCase):
    def test_digests_are_taken_whole(self) -> None:
        self.assertGreater(sum(digest.endswith(b"\0") for digest in DIGESTS), 300)
        whole = b"".join(DIGESTS)
        rows = numpy.frombuffer(whole, "u1").reshape(-1, 32)
        half = kbloom.Filter(key="hex", seed=1)
        half.update(DIGESTS[::2])
        for keys in (numpy.frombuffer(whole, "S32"), numpy.frombuffer(whole, "V32"), rows,
                     numpy.asfortranarray(rows), memoryview(whole).cast("B", rows.shape)):
            self.assertTrue(half.contains_many(keys) == [True, False] * 50000)
            filter = kbloom.Filter(key="hex", seed=1)
            filter.update(keys)
            self.assertTrue(all(filter.contains_many(DIGESTS)))

    def test_bloomctl_finds_them(self) -> None:
        filter = kbloom.Filter(key="hex", seed=1)
        filter.update(numpy.array([b"\1\0", b"\0\0"], "S2"))
        filter.save("saved")
        self.assertEqual(bloomctl_answers("./saved", ["0100", "0000", "01"]), [True, True, False])

    def test_a_row_or_a_void_is_one_key(self) -> None:
        filter = kbloom.Filter(key="hex", seed=1)
        filter.add(b"\1\0")
        self.assertIn(numpy.array([1, 0], "u1"), filter)
        self.assertIn(numpy.frombuffer(b"\1\0", "V2")[0], filter)
        self.assertRaisesRegex(TypeError, "no length", filter.add, numpy.uint8(1))

    def test_what_holds_no_digests_is_refused(self) -> None:
        filter = kbloom.Filter(key="hex")
        for bad in (numpy.ones(32, "u1"), numpy.ones((2, 4), "u8"), numpy.ones((2, 2, 2), "u1"),
                    numpy.ma.array([b"a"], mask=[True])):
            self.assertRaises(TypeError, filter.update, bad)
        for long in numpy.ones((2, 65537), "u1", order="F"), numpy.zeros(1, "S65537"):
            self.assertRaisesRegex(ValueError, "too long", filter.update, long)
        self.assertRaisesRegex(ValueError, "keys have 2", kbloom.Filter(key="payload:0:2").update,
                               numpy.zeros(1, "S3"))


if __name__ == "__main__":
    main()
