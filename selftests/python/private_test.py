#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Private filters: their methods and errors, and threads and processes."""
import errno
import itertools
import json
import operator
import os
import pathlib
import pickle
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

from support import TestCase, add_each, bloomctl, bloomctl_answers, in_processes, main, urls

import kbloom


class Methods(TestCase):
    def test_answers_equal_a_sets_through_growth_and_parts(self):
        filter, keys = kbloom.Filter(100, seed="1"), urls(100000)
        filter.update(iter(keys[::2]))
        self.assertEqual(filter.contains_many(iter(keys)), [True, False] * 50000)
        self.assertEqual(filter.add_many(keys + keys[:2]), [False, True] * 50000 + [False, False])
        self.assertEqual([filter.add("a"), filter.add("a"), "a" in filter], [True, False, True])
        self.assertEqual([filter.contains_many([]), filter.add_many([]), filter.update([])], [[], [], None])

    def test_options_and_info_are_bloomctls(self):
        for options, words in [
            ({}, ""), ({"capacity": 5000, "rate": 0.001, "kind": "bits"}, "-n 5000 -p 0.001 --kind bits"),
            ({"capacity": 99, "window": 600.5, "refresh": True, "hash": "siphash"},
             "-n 99 --window 600.5s --refresh --hash siphash"),
        ]:
            bloomctl("create", "./theirs", "--seed", "abc", *words.split())
            bloomctl("add", "./theirs", lines=urls(50))
            theirs = json.loads(bloomctl("info", "--json", "./theirs")[0])
            filter = kbloom.Filter(seed="abc", **options)
            filter.update(urls(50))
            for name, value in filter.info().items():
                self.assertEqual(float(f"{value:.9g}") if isinstance(value, float) else value, theirs[name])
            filter.merge(kbloom.load("theirs"))
            os.remove("theirs")

    def test_bad_options(self):
        for options, cause in [
            ({"capacity": 0}, "capacity"), ({"capacity": -1}, "capacity"), ({"capacity": 2**64}, "too large"),
            ({"rate": 0}, "rate"), ({"rate": 0.9}, "1e-9 to 0.5"), ({"rate": float("nan")}, "rate"),
            ({"window": 0}, "window"), ({"window": 1e-12, "capacity": 9}, "window"),
            ({"window": float("inf"), "capacity": 9}, "window"), ({"kind": "bits"}, "capacity"),
            ({"kind": "x"}, "^kind: 'x' is not one of"), ({"key": "url"}, "^key:"), ({"seed": "z"}, "^seed:"),
        ]:
            self.assertRaisesRegex(ValueError, cause, kbloom.Filter, **options)

    def test_a_window_forgets(self):
        filter = kbloom.Filter(100, window=0.01)
        self.assertTrue(filter.add("a"))
        self.eventually(lambda: "a" not in filter)

    def test_copy_merge_and_clear(self):
        filter = kbloom.Filter(100, seed="1")
        filter.add("a")
        copy = filter.copy()
        copy.update(urls(1000))
        self.assertEqual(filter.contains_many(["a", *urls(1)]), [True, False])
        filter.merge(copy)
        copy.clear()
        self.assertTrue(all(filter.contains_many(["a", *urls(1000)])))
        self.assertEqual([any(copy.contains_many(urls(1000))), copy.info()["capacity_now"]], [False, 100])
        with self.assert_errno(errno.EXDEV, "seeds"):
            filter.merge(kbloom.Filter(100, seed="2"))
        with self.assert_errno(errno.EOPNOTSUPP, "slots"):
            filter.remove("a")

    def test_len_is_the_estimate_and_an_empty_filter_is_true(self):
        for options in {}, {"kind": "bits"}, {"kind": "slots"}, {"window": 3600}:
            filter = kbloom.Filter(10000, seed=1, **options)
            self.assertEqual([len(filter), bool(filter)], [0, True])
            filter.update(urls(5000) * 2)
            self.assertAlmostEqual(len(filter), 5000, delta=100)
            filter.close()
            self.assertTrue(filter)

    def test_union(self):
        left = same = kbloom.Filter(100, key="u32")
        right = kbloom.Filter(like=left)
        left.add(1), right.add(2)
        self.assertEqual([each.contains_many([1, 2, 3]) for each in (left | right, left, right)],
                         [[True, True, False], [True, False, False], [False, True, False]])
        left |= right
        self.assertEqual([left is same, 2 in left], [True, True])
        for union in operator.or_, operator.ior:
            self.assertRaises(TypeError, union, left, {3})
            with self.assert_errno(errno.EXDEV, "seeds"):
                union(left, kbloom.Filter(100, key="u32"))

    def test_like_takes_the_definition_and_no_keys(self):
        model = kbloom.Filter(100, rate=0.001, hash="siphash")
        empty = model.save_bytes()
        model.update(urls(5000))
        self.assertEqual(kbloom.Filter(like=model).save_bytes(), empty)
        self.assertRaisesRegex(ValueError, "no other option", kbloom.Filter, 100, like=model)
        self.assertRaisesRegex(TypeError, "like must be", kbloom.Filter, like="./model")

    def test_bytes_are_a_snapshot(self):
        filter = kbloom.Filter(100, seed=1)
        filter.update(urls(50000))
        snapshot = filter.save_bytes()
        pathlib.Path("saved").write_bytes(snapshot)
        self.assertEqual(bloomctl_answers("./saved", urls(2, 49999)), [True, False])
        for given in snapshot, bytearray(snapshot), memoryview(snapshot):
            self.assertEqual(kbloom.load_bytes(given).contains_many(urls(50001)).index(False), 50000)
        flipped = bytearray(snapshot)
        flipped[len(flipped) // 2] ^= 1
        for bad in b"", b"apple" * 100, snapshot[:-1], snapshot + b"\0", flipped:
            self.assertRaisesRegex(OSError, "'<bytes>' ", kbloom.load_bytes, bad)
        self.assertRaises(TypeError, kbloom.load_bytes, "saved")

    def test_an_integer_seed_is_its_hex_digits(self):
        for number, digits in (0, "0"), (42, "2a"), (2**128 - 1, "f" * 32):
            self.assertEqual(kbloom.Filter(seed=number).save_bytes(), kbloom.Filter(seed=digits).save_bytes())
        for bad in -1, 2**128:
            self.assertRaisesRegex(ValueError, "seed must be from", kbloom.Filter, seed=bad)
        self.assertRaisesRegex(TypeError, "seed must be", kbloom.Filter, seed=1.5)

    def test_an_option_of_the_wrong_type_is_named(self):
        for option, value in ("capacity", "1M"), ("capacity", 1e6), ("window", "5m"), ("rate", "1%"):
            self.assertRaisesRegex(TypeError, option, kbloom.Filter, **{option: value})

    def test_a_bad_key_loses_no_key_and_no_answer(self):
        filter = kbloom.Filter(seed="1")
        self.assertRaises(TypeError, filter.add_many, [*urls(70000), None])
        self.assertEqual(filter.info()["estimated_keys"], 0)
        self.assertRaises(TypeError, filter.update, ["a", None, "b"])
        self.assertRaises(ZeroDivisionError, filter.update, (1 // number for number in (1, 0)))
        self.assertEqual(filter.contains_many(["a", "b", 1]), [True, False, True])

    def test_a_full_filter_refuses_and_tells_what_it_took(self):
        keys = urls(20000)
        for kind in "slots", "bits":
            filter = kbloom.Filter(1000, kind=kind, seed="1")
            with self.assert_errno(errno.ENOSPC, "full") as caught:
                filter.add_many(keys)
            taken = len(caught.exception.answers)
            self.assertGreaterEqual(taken, 1000)
            self.assertEqual(caught.exception.answers, [True] * taken)
            self.assertEqual(filter.contains_many(keys), [True] * taken + [False] * (20000 - taken))

            filter.clear()
            with self.assert_errno(errno.ENOSPC, "full"):
                for key in keys:
                    self.assertTrue(filter.add(key))
            self.assertFalse(filter.add(keys[0]))

    def test_update_warns_once_when_bits_are_overfull(self):
        caught = self.enterContext(warnings.catch_warnings(record=True, action="always"))
        for step in 1, 10000:
            for filter in (kbloom.Filter(100, kind="bits", seed=1),
                           kbloom.create(f"./{step}", 100, kind="bits", seed=1)):
                for _ in range(2):
                    filter.update(list(range(100)) * 5)
                    self.assertEqual(caught, [])
                    for start in range(0, 10000, step):
                        filter.update(range(start, start + step))
                    self.assertEqual([(one.category, one.filename) for one in caught],
                                     [(RuntimeWarning, __file__)])
                    self.assertIn("capacity of 100 keys", str(caught.pop().message))
                    filter.clear()
        kbloom.Filter(100).update(range(10000))
        self.assertEqual(caught, [])

    def test_keys_from_elsewhere_count_towards_the_warning(self):
        kbloom.create("./seen", 1000, kind="bits", seed=1).close()
        bloomctl("add", "./seen", lines=urls(5000))
        self.assertWarnsRegex(RuntimeWarning, "capacity", kbloom.open("./seen").update, ["a"])

    def test_merge_warns_when_bits_are_overfull(self):
        self.enterContext(warnings.catch_warnings(action="error"))
        ours = kbloom.Filter(1000, kind="bits", seed=1)
        theirs = ours.copy()
        ours.update(urls(1000))
        theirs.update(urls(1000, 1000))
        ours.merge(ours.copy())
        for merge in kbloom.Filter.merge, operator.or_, operator.ior:
            with self.assertWarnsRegex(RuntimeWarning, "capacity of 1000 keys") as caught:
                merge(ours.copy(), theirs)
            self.assertEqual(caught.filename, __file__)

    def test_add_refuses_once_update_has_overfilled(self):
        filter = kbloom.Filter(1000, kind="bits", seed=1)
        filter.add("a")
        with warnings.catch_warnings(action="ignore"):
            filter.update(urls(100000))
        with self.assert_errno(errno.ENOSPC, "full"):
            filter.add("b")

    def test_open_says_what_a_file_is(self):
        kbloom.create("./seen.bloom").close()
        self.assertRaisesRegex(OSError, r"'seen.bloom' is a file.*put \./", kbloom.open, "seen.bloom")
        pathlib.Path("notes").write_text("text")
        self.assertRaisesRegex(OSError, "not a filter", kbloom.open, "./notes")

    def test_a_closed_filter_refuses_everything(self):
        with kbloom.Filter() as filter:
            filter.add("a")
        filter.close()
        for closed in filter, kbloom.Filter.__new__(kbloom.Filter):
            for call in (lambda: "a" in closed, lambda: closed.add("a"), lambda: closed.update([]),
                         lambda: closed.save("x"), lambda: kbloom.Filter().merge(closed),
                         closed.info, closed.clear, closed.copy, closed.sync):
                self.assertRaisesRegex(ValueError, "closed", call)

    def test_a_key_may_close_the_filter(self):
        class Closer:
            def __index__(self):
                filter.close()
                return 1

        filter = kbloom.Filter()
        self.assertRaisesRegex(ValueError, "closed", filter.add, Closer())

    def test_calls_leak_no_object(self):
        def calls():
            with kbloom.Filter(10, kind="slots") as filter:
                keys = [1000, "\udcff", bytearray(b"a"), "é" * 2]
                add_each(filter, keys), filter.contains_many(keys), filter.copy().info(), filter.clear()
                self.assertRaises(TypeError, filter.update, [*keys, None])
                self.assertRaises(OSError, filter.add_many, range(1000))

        for _ in range(300):
            calls()
        before = sys.getallocatedblocks()
        for _ in range(1000):
            calls()
        self.assertLess(sys.getallocatedblocks() - before, 500)

    def test_the_module_neither_prints_nor_exits(self):
        imports = subprocess.check_output(["nm", "-Duj", kbloom._core.__file__], text=True)
        self.assertIn("PyType_FromSpec", imports)
        self.assertNotRegex(imports, r"(?m)^(_?exit|v?errx?|v?warnx?|stderr|stdout)\b")


class Threads(TestCase):
    def test_exactly_one_thread_finds_a_key_new(self):
        keys = urls(50000)
        for filter, add in [(kbloom.Filter(100, seed="1"), add_each),
                            (kbloom.Filter(50000, kind="slots", seed="1"), kbloom.Filter.add_many)]:
            with ThreadPoolExecutor(4) as pool:
                self.assert_each_new_once(pool.map(add, [filter] * 4, [keys] * 4))

    def while_in_a_batch(self, filter, action):
        """With no forced switches, the action can run only once the batch has released the GIL."""
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)
        keys, acted = urls(30000), []

        def run_batches():
            try:
                filter.update(itertools.takewhile(lambda _: not acted, itertools.cycle(keys)))
            except ValueError as error:
                acted.append(str(error))

        thread = threading.Thread(target=run_batches)
        thread.start()
        acted.append(action())
        thread.join()
        return acted

    def test_close_during_a_batch(self):
        for _ in range(20):
            filter = kbloom.Filter(100)
            self.assertEqual(self.while_in_a_batch(filter, filter.close), [None, "the filter is closed"])

    def test_clear_during_a_batch(self):
        filter = kbloom.Filter(100, seed="1")
        for _ in range(20):
            self.assertTrue(filter.add("a"))
            self.while_in_a_batch(filter, filter.clear)


def add_to_a_copy(filter):
    return "a" in filter, filter.copy().add("b")


class Processes(TestCase):
    def test_a_private_filter_does_not_pretend_to_be_shared(self):
        filter = kbloom.Filter()
        filter.add("a")
        self.assertRaisesRegex(TypeError, "private", pickle.dumps, filter)
        for change in (lambda: filter.add("b"), lambda: filter.update(["b"]), filter.clear,
                       lambda: filter.merge(filter.copy())):
            self.assertRaisesRegex(RuntimeError, "fork", in_processes, "fork", 1, change)
        self.assertEqual(in_processes("fork", 1, add_to_a_copy, filter), [(True, True)])
        self.assertTrue(filter.add("b"))


if __name__ == "__main__":
    main()
