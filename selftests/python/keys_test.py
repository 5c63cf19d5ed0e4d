#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Keys mean to Python what they mean to bloomctl."""
import enum
import hashlib
import os
import tracemalloc
from ipaddress import ip_address, ip_network

from support import TestCase, bloomctl, bloomctl_answers, main

import kbloom

FLOW = "tcp 192.0.2.1 40000 2001:db8::2 443"
REPLY = "tcp 2001:db8::2 443 192.0.2.1 40000"


class Port(enum.IntEnum):
    HTTPS = 443


class Url(str):
    pass


class Agreement(TestCase):
    def agree(self, key, added, present, absent):
        """Each list has pairs of a Python object and bloomctl's line. Both sides add, and both test."""
        present = present or added
        objects, lines = zip(*present, *absent)
        expected = [True] * len(present) + [False] * len(absent)
        options = {"key": key, "seed": "1", "capacity": 1000}

        bloomctl("create", "./theirs", "--key", key, "--seed", "1", "-n", "1000")
        bloomctl("add", "./theirs", lines=[line for _, line in added])
        theirs = kbloom.open("./theirs")
        self.assertEqual([each in theirs for each in objects], expected)
        self.assertEqual(theirs.contains_many(objects), expected)

        for add in (lambda ours, keys: [ours.add(each) for each in keys],
                    kbloom.Filter.add_many, kbloom.Filter.update):
            ours = kbloom.Filter(**options)
            self.assertIn(add(ours, [each for each, _ in added]), (None, [True] * len(added)))
            ours.save("ours")
            self.assertEqual(bloomctl_answers("./ours", lines), expected)
            self.assertEqual(ours.info()["estimated_keys"], theirs.info()["estimated_keys"])

    def test_text(self):
        self.agree("text", [
            ("apple", "apple"), (" a b # c ", " a b # c "), ("\u00e9t\u00e9 \U0001f600", "été 😀".encode()),
            (b"\xff1", b"\xff1"), ("\udcfe2", b"\xfe2"), (bytearray(b"array"), "array"),
            (memoryview(b"v.i.e.w")[::2], "view"), (42, "42"), (-7, "-7"), (Port.HTTPS, "443"),
            (2**70, "1180591620717411303424"), (Url("sub"), "sub"), ("x" * 65536, "x" * 65536),
            (ip_address("2001:DB8:0::1"), "2001:db8::1"), (ip_network("10.0.0.0/8"), "10.0.0.0/8"),
        ], None, [("Apple", "Apple"), ("a b", "a b"), ("042", "042"), ("10.0.0.1", "10.0.0.1")])

    def test_long_lines_and_nul(self):
        lines = ["x" * 65537, "short", "x" * 2**20, "a\0b", "\u00e9" * 40000]
        others = ["x" * 65536, "x" * 65538, "x" * (2**20 - 1) + "y", "y" + "x" * 65536, "a", "a\0c"]
        self.agree("text", [(each, each) for each in lines], None, [(each, each) for each in others])

    def test_a_long_key_is_stored_as_the_format_says(self):
        for length in (65536, 65537, 65663, 65664, 65665, 1000003):
            key = hashlib.shake_128(b"seed").digest(length)
            filter = kbloom.Filter(seed=1)
            filter.add(key)
            self.assertEqual(b"\n\0" + hashlib.blake2b(key).digest() in filter, length > 65536)

    def test_the_longest_key(self):
        filter = kbloom.Filter()
        self.assertTrue(filter.add(bytes(2**28)))
        self.assertRaisesRegex(ValueError, "at most 256 MiB", filter.add, bytes(2**28 + 1))

    def test_hex(self):
        self.agree("hex", [(b"\x00\xff", "00ff"), ("0xAB01", "ab01"), ("c0:ff:ee", "c0ffee"),
                           (b"12", "3132"), (bytearray(b"\n"), "0a")],
                   None, [(b"\xff", "ff"), ("12", "12"), (b"00ff", "30306666")])

    def test_payload(self):
        self.agree("payload:4:2", [(b"\x01\x02", "0102"), ("0304", "0304")], None, [(b"\x02\x01", "0201")])

    def test_u32(self):
        self.agree("u32", [(0, "0"), (2**32 - 1, "4294967295"), (0x01020304, "16909060"), ("0x10", "16"),
                           (b" 007\r\n", "7"), (Port.HTTPS, "443")],
                   None, [(1, "1"), (0x04030201, "67305985")])

    def test_u64(self):
        self.agree("u64", [(5, "5"), (2**64 - 1, "18446744073709551615"), (2**32 + 1, "4294967297")],
                   None, [(1, "1"), (2**32 + 5, "4294967301")])

    def test_ip(self):
        self.agree("ip", [(ip_address("192.0.2.1"), "192.0.2.1"), ("[2001:db8::1]", "2001:db8::1"),
                          (ip_network("10.0.0.0/30"), "10.0.0.0/30"),
                          ("10.1.0.255 - 10.1.1.1 # ours", "10.1.0.255-10.1.1.1")],
                   [(ip_address("::ffff:192.0.2.1"), "192.0.2.1"), (b"10.0.0.3", "10.0.0.3"),
                    (ip_address("2001:db8::1"), "2001:db8:0::1"), ("10.1.1.0", "10.1.1.0")],
                   [("10.0.0.4", "10.0.0.4"), ("10.1.1.2", "10.1.1.2"), ("::192.0.2.1", "::192.0.2.1")])

    def test_net(self):
        entries = "10.0.0.0/8", "172.16.0.0/12", "192.0.2.64/26", "198.51.100.7/32", "2001:db8::/33", "::/8"
        inside = ("10.255.0.1 172.16.0.0 172.31.255.255 192.0.2.64 192.0.2.127 198.51.100.7 ::1 "
                  "2001:db8:7fff::1 ::ffff:10.0.0.1 203.0.113.9").split()
        # The IPv6 prefix ::/8 holds the block that IPv4 is kept in, but no IPv4 address.
        outside = "11.0.0.0 172.32.0.0 192.0.2.63 192.0.2.128 198.51.100.8 2001:db8:8000::".split()
        p2p = "Bad people:203.0.113.5-203.0.113.9"
        self.agree("net", [(ip_network(entry), entry) for entry in entries] + [(p2p, p2p)],
                   [(ip_address(each), each) for each in inside], [(each, each) for each in outside])

    def test_flow(self):
        self.agree("flow", [(FLOW, FLOW.replace("tcp", "6"))], None, [(REPLY, REPLY)])

    def test_biflow(self):
        other = FLOW.replace("tcp", "udp")
        self.agree("biflow", [(FLOW, FLOW)], [(REPLY, REPLY), (FLOW, FLOW)], [(other, other)])


class Refusals(TestCase):
    def test_what_bloomctl_refuses_is_a_value_error(self):
        for number, (key, bad, cause) in enumerate([
            ("u32", 2**32, "0 to 4294967295"), ("u32", -1, "'-1' is not"),
            ("u64", 2**64, "whole number"), ("u64", -1, "whole number"), ("u32", "1 2", "extra columns$"),
            ("hex", "abc", "two digits"), ("payload:0:2", "01", "has 1 bytes"), ("ip", 1, "not an IP"),
            ("ip", "010.0.0.1", "leading zero"), ("ip", ip_network("10.0.0.0/8"), "wider than 65536"),
            ("ip", ip_address("fe80::1%eth0"), "zone"), ("net", ip_network("0.0.0.0/0"), "IPv4 or more$"),
            ("flow", "tcp 192.0.2.1 1", "not a flow"),
        ]):
            bloomctl("create", f"./{number}", "--key", key)
            bloomctl("add", f"./{number}", lines=[str(bad)], statuses=[2])
            filter = kbloom.load(str(number))
            self.assertRaisesRegex(ValueError, cause, filter.add, bad)
            self.assertRaisesRegex(ValueError, cause, filter.update, [bad])
            self.assertRaises(ValueError, filter.__contains__, bad)
            self.assertEqual(filter.info()["estimated_keys"], 0)

    def test_raw_bytes_have_limits_too(self):
        self.assertRaisesRegex(ValueError, "too long", kbloom.Filter(key="hex").add, bytes(65537))
        self.assertRaisesRegex(ValueError, "keys have 2", kbloom.Filter(key="payload:0:2").add, b"abc")

    def test_a_lookup_takes_no_prefix(self):
        with self.assertRaisesRegex(ValueError, "single addresses"):
            ip_network("10.0.0.0/8") in kbloom.Filter(key="net")

    def test_a_second_line_is_not_taken_for_part_of_a_comment(self):
        self.assertRaisesRegex(ValueError, "several lines", kbloom.Filter(key="u32").update, ["1 # a\n2"])

    def test_other_types(self):
        for bad in None, 1.5, ("a",), object():
            self.assertRaisesRegex(TypeError, type(bad).__name__, kbloom.Filter().__contains__, bad)
        self.assertRaisesRegex(TypeError, "no length", kbloom.Filter(key="hex").add, 255)
        self.assertRaisesRegex(TypeError, "traffic", kbloom.Filter(key="packet").add, b"\x45")
        self.assertRaisesRegex(TypeError, "characters", kbloom.Filter().update, "apple")
        self.assertRaises(UnicodeEncodeError, kbloom.Filter().__contains__, "\ud800")


class Spellings(TestCase):
    def test_text_is_exact(self):
        filter = kbloom.Filter(seed="1")
        self.assertEqual(filter.add_many(["", "a", "a\n", "a\0b", "a\0c", b"a"]), [True] * 5 + [False])
        filter.save("saved")
        self.assertEqual(bloomctl("test", "./saved", "--", "", "b"), [""])

    def test_update_reads_a_list_with_comments(self):
        with open("list", "wb") as file:
            file.write(b"# Bad networks\r\n\r\n192.0.2.0/24 ; SBL1\r\n10.0.0.1")
        filter = kbloom.Filter(key="net", seed="1")
        with open("list", "rb") as file:
            filter.update(file)
        self.assertEqual(filter.contains_many(["192.0.2.9", "10.0.0.1", "10.0.0.2"]), [True, True, False])
        # Skipping a line here would put every later answer beside the wrong key.
        self.assertRaisesRegex(ValueError, "holds no key", filter.contains_many, ["# x", "10.0.0.1"])
        self.assertRaisesRegex(ValueError, "another address", filter.add, "10.0.0.8;10.0.0.9")

    def test_a_range_is_new_or_removed_if_any_of_it_is(self):
        filter = kbloom.Filter(100, kind="slots", key="ip", seed="1")
        self.assertEqual(filter.add_many(["10.0.0.3", "10.0.0.0/30", "10.0.0.0/31"]), [True, True, False])
        self.assertEqual([filter.add("10.0.0.3-10.0.0.4"), filter.add("10.0.0.0/30")], [True, False])
        self.assertEqual([filter.remove("10.0.0.4/30"), filter.remove("10.0.0.4/30")], [True, False])
        self.assertEqual(filter.remove_many(["10.0.0.2-10.0.0.9", "10.0.0.3"]), [True, False])

    def test_a_lookup_allocates_nothing(self):
        for key, probe in ("text", "apple"), ("text", os.urandom(9)), ("u64", 2**40), ("net", "10.0.0.1"):
            filter = kbloom.Filter(key=key)
            tracemalloc.start()
            probe in filter
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            self.assertEqual(peak, 0, key)


if __name__ == "__main__":
    main()
