#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Filters in files: no key is lost in silence, whoever else writes."""
import contextlib
import errno
import fcntl
import gc
import itertools
import os
import pathlib
import resource
import signal
import struct
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

from support import TestCase, add_each, bloomctl, bloomctl_answers, in_processes, main, urls

import kbloom


def add_in_a_block(filter, keys):
    with filter:
        return add_each(filter, keys)


def create_and_add(keys):
    return kbloom.create("./seen", exist_ok=True).add_many(keys)


def is_locked(path):
    with open(path) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def endless_turns():
    return mock.patch("kbloom._file._SHORTEST_TURN_SECONDS", 3600)


@contextlib.contextmanager
def full_disk():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


class Files(TestCase):
    def setUp(self):
        super().setUp()
        self.seen = kbloom.create("./seen", 1000, seed="1")
        self.addCleanup(self.seen.close)

    def assert_saved(self, keys, expected=True):
        self.assertEqual(set(bloomctl_answers("./seen", keys)), {expected})

    def test_each_change_is_saved_before_it_returns(self):
        other = self.seen.copy()
        other.add("d")
        for change, keys in [(self.seen.add, "a"), (self.seen.add_many, ["b"]), (self.seen.update, ["c"]),
                             (self.seen.update, urls(2 * 32768)), (lambda _: self.seen.merge(other), "d")]:
            with endless_turns():
                change(keys)
            self.assert_saved(keys)
            self.assertFalse(is_locked("seen"))
        self.seen.clear()
        self.assert_saved("abcd", False)

    def test_a_change_keeps_the_acl_or_its_absence(self):
        # Version 2; then the owner may read and write, user 12345 may read, and nobody else may.
        entries = [(0x01, 6, -1), (0x02, 4, 12345), (0x04, 0, -1), (0x10, 4, -1), (0x20, 0, -1)]
        acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
        try:
            os.setxattr("seen", "system.posix_acl_access", acl)
        except OSError as error:
            self.skipTest(f"no ACLs here: {error}")
        self.seen.add("a")
        self.assertEqual(os.getxattr("seen", "system.posix_acl_access"), acl)

        os.removexattr("seen", "system.posix_acl_access")
        os.setxattr(".", "system.posix_acl_default", acl)
        self.seen.add("b")
        self.assertNotIn("system.posix_acl_access", os.listxattr("seen"))

    def test_removal_is_saved(self):
        slots = kbloom.create(pathlib.Path("slots"), 100, kind="slots", seed="1")
        slots.update(["a", "b", "c"])
        self.assertEqual([slots.remove("a"), slots.remove_many(["b", "x"])], [True, [True, False]])
        self.assertEqual(bloomctl_answers("./slots", "abc"), [False, False, True])

    def test_a_seen_key_writes_nothing(self):
        self.seen.add("a")
        os.link("seen", "before")
        self.assertFalse(self.seen.add("a"))
        self.assertTrue(os.path.samefile("seen", "before"))

    def test_other_writers_keys_are_kept_and_seen(self):
        bloomctl("add", "./seen", "a")
        self.assertEqual(self.seen.add_many(["a", "b"]), [False, True])
        bloomctl("add", "./seen", "c")
        self.seen.sync()
        self.assertIn("c", self.seen)
        bloomctl("add", "./seen", "d")
        self.seen.save("seen")
        self.assert_saved("abcd")

    def test_a_block_saves_at_its_end_even_after_an_exception(self):
        with endless_turns(), self.assertRaises(KeyError), self.seen:
            self.assertEqual(add_each(self.seen, "aba"), [True, True, False])
            self.assert_saved("ab", False)
            raise KeyError
        self.assert_saved("ab")
        self.assertRaisesRegex(ValueError, "closed", self.seen.add, "c")

    def test_update_keeps_the_keys_before_an_exception(self):
        self.assertRaises(ZeroDivisionError, self.seen.update, (1 // number for number in (1, 0)))
        self.assertRaises(TypeError, self.seen.update, ["a", None])
        self.assert_saved(["1", "a"])

    def test_an_idle_block_lets_other_writers_in(self):
        with self.seen:
            self.seen.add("a")
            self.assertEqual(bloomctl("uniq", "./seen", lines="ab"), ["b"])
            self.assertEqual(add_each(self.seen, "bc"), [False, True])
        self.assert_saved("abc")

    def test_a_child_of_a_block_takes_its_own_turn(self):
        with self.seen:
            self.seen.add("a")
            self.assertEqual(in_processes("fork", 1, add_each, self.seen, "ab"), [[False, True]])
            self.seen.add("c")
        self.assert_saved("abc")

    def test_exactly_one_process_finds_a_key_new(self):
        start = 0
        for method in "fork", "spawn":
            for add, count in (add_each, 20), (add_in_a_block, 20000):
                keys = urls(count, start)
                self.assert_each_new_once(in_processes(method, 3, add, self.seen, keys))
                self.assert_saved(keys)
                start += count

    def test_exactly_one_thread_finds_a_key_new(self):
        with ThreadPoolExecutor(4) as pool, self.seen, kbloom.open("./seen") as second:
            self.assert_each_new_once(pool.map(add_each, [self.seen, second] * 2, [urls(5000)] * 4))
        self.assert_saved(urls(5000))

    def test_workers_may_race_to_create_the_file(self):
        os.remove("seen")
        self.assert_each_new_once(in_processes("fork", 4, create_and_add, urls(100)))

    def test_a_key_that_was_not_saved_is_new_again(self):
        with full_disk(), self.assert_errno(errno.EFBIG, "cannot write .*seen"):
            self.seen.add("a")
        self.assertEqual(["a" in self.seen, is_locked("seen"), os.listdir()], [False, False, ["seen"]])
        self.assertTrue(self.seen.add("a"))

    def test_a_block_outlasts_a_failed_save(self):
        with self.seen:
            with full_disk():
                self.seen.add("a")
                self.eventually(lambda: threading.active_count() == 1)
        self.assert_saved("a")

    def test_a_block_that_cannot_save_raises(self):
        with full_disk(), self.assert_errno(errno.EFBIG, "cannot write"), self.seen:
            self.seen.add("a")
            self.eventually(lambda: threading.active_count() == 1)

    def test_a_signal_ends_the_wait_for_a_lock_only_if_its_handler_raises(self):
        def count_and_raise(*_):
            if self.seen._is_changing and next(calls) == 3:
                raise KeyboardInterrupt

        calls = itertools.count()
        self.addCleanup(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, count_and_raise))
        self.addCleanup(signal.setitimer, signal.ITIMER_REAL, 0)
        with open("seen") as holder:
            fcntl.flock(holder, fcntl.LOCK_EX)
            signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
            self.assertRaises(KeyboardInterrupt, self.seen.add, "a")
        self.assertTrue(self.seen.add("a"))

    def test_a_change_within_a_change_is_refused(self):
        seen = self.seen

        class Meddler:
            def __index__(self):
                with contextlib.suppress(RuntimeError):
                    seen.update(["inner"])
                return 1

        self.assertTrue(seen.add(Meddler()))
        self.assertEqual(bloomctl_answers("./seen", ["1", "inner"]), [True, False])

    def test_the_path_outlasts_a_change_of_directory(self):
        os.mkdir("elsewhere")
        with contextlib.chdir("elsewhere"):
            self.seen.add("a")
        self.assert_saved("a")

    def test_create_keeps_what_exists(self):
        self.seen.add("a")
        self.assertRaises(FileExistsError, kbloom.create, "./seen")
        self.assertIn("a", kbloom.create("./seen", 1000, exist_ok=True, key="text", rate=1e-9, seed="01"))
        for options, cause in [({"key": "ip"}, "key='text'"), ({"window": 60}, "window=None"),
                               ({"seed": "2"}, "another seed$")]:
            self.assertRaisesRegex(FileExistsError, cause, kbloom.create, "./seen", 1000, exist_ok=True,
                                   **options)

    def test_a_file_that_turns_bad_is_left_alone(self):
        whole = pathlib.Path("seen").read_bytes()
        kbloom.Filter(key="ip").save("addresses")
        for contents, number, cause in [
            (b"apple\n" * 100, errno.EMEDIUMTYPE, "not a .*snapshot"), (whole[:-9], errno.EBADMSG, "seen' "),
            (pathlib.Path("addresses").read_bytes(), errno.EXDEV, "another key type"),
        ]:
            pathlib.Path("next").write_bytes(contents)
            os.rename("next", "seen")
            with self.assert_errno(number, cause):
                self.seen.add("192.0.2.1")
            self.assertEqual([pathlib.Path("seen").read_bytes(), is_locked("seen")], [contents, False])
        os.remove("seen")
        self.assertRaises(FileNotFoundError, self.seen.add, "a")

    def test_what_cannot_be_opened(self):
        os.mkfifo("pipe")
        pathlib.Path("empty").touch()
        self.assertRaisesRegex(FileNotFoundError, "missing", kbloom.open, "./missing")
        self.assertRaisesRegex(OSError, "not a regular file", kbloom.open, "./pipe")
        self.assertRaisesRegex(OSError, "empty' is", kbloom.create, "./empty", exist_ok=True)
        self.assertRaises(IsADirectoryError, kbloom.open, "./")
        self.assertRaisesRegex(FileNotFoundError, "no/where", self.seen.save, "no/where")
        with open("empty") as file, self.assert_errno(errno.EBADF, "not a filter's"):
            kbloom.open(f"/dev/fd/{file.fileno()}")

    def test_changes_leak_no_descriptor(self):
        self.seen.add("first")
        gc.collect()
        before = len(os.listdir("/proc/self/fd"))
        add_each(self.seen, urls(5) * 2)
        self.seen.close()
        self.assertEqual(len(os.listdir("/proc/self/fd")), before - 1)


if __name__ == "__main__":
    main()
