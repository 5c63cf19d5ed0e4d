#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Filters in files: no key is lost in silence, whoever else writes."""
import contextlib
import errno
import fcntl
import gc
import itertools
import multiprocessing
import os
import pathlib
import pickle
import re
import resource
import shutil
import signal
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from support import PATIENCE, TOP, TestCase, add_each, bloomctl, bloomctl_answers, in_processes, main, urls

import kbloom

KINDS = [{}, {"kind": "bits"}, {"kind": "slots"}, {"window": 3600}, {"kind": "bits", "window": 3600}]

# The lookup in a map() marks the signal as pending, and Python handles it at the next call.
INTERRUPTED_BLOCK = """
import _thread, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
ctrl_c = map(_thread.interrupt_main, [signal.SIGINT])
try:
    with seen:
        0 in ctrl_c
except KeyboardInterrupt:
    pass
else:
    raise AssertionError("not interrupted")
"""


def add_in_a_block(filter, keys):
    with filter:
        return add_each(filter, keys)


def create_and_add(keys):
    return kbloom.create("./seen", exist_ok=True).add_many(keys)


def crawl_in_step(filter, barrier, keys):
    """No worker gets past the barrier unless all are inside their blocks, and have added keys."""
    answers = []
    with filter:
        for start in range(0, len(keys), 1000):
            answers += add_each(filter, keys[start:start + 1000])
            barrier.wait(PATIENCE)
    return answers


def read_as_nobody(path):
    if not os.getuid():
        os.setuid(65534)
    with kbloom.open(path) as filter:
        filter.sync()
        try:
            filter.add("b")
        except PermissionError:
            return filter.contains_many(["a", "b"])


def anonymous_kib():
    return int(re.search(r"RssAnon:\s*(\d+)", pathlib.Path("/proc/self/status").read_text())[1])


def memory_to_read(path, keys):
    before = anonymous_kib()
    filter = kbloom.open(path)
    return all(key in filter for key in keys), anonymous_kib() - before


@contextlib.contextmanager
def size_limit():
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

    def test_a_signal_ends_the_wait_for_a_lock_only_if_its_handler_raises(self):
        def raise_the_third_time(*_):
            if next(calls) == 2:
                raise KeyboardInterrupt

        self.addCleanup(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, raise_the_third_time))
        self.addCleanup(signal.setitimer, signal.ITIMER_REAL, 0)
        kbloom.Filter().save("locked")
        locked = kbloom.open("./locked")
        with open("locked") as holder:
            fcntl.flock(holder, fcntl.LOCK_EX)
            for call in lambda: locked.add("a"), lambda: locked.add_many(["a", "b"]), locked.clear:
                calls = itertools.count()
                signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
                self.assertRaises(KeyboardInterrupt, call)
                signal.setitimer(signal.ITIMER_REAL, 0)
        self.assertEqual([True, True], locked.add_many(["a", "b"]))

    def test_each_change_is_in_the_file_when_it_returns(self):
        other = self.seen.copy()
        other.add("d")
        for change, keys in [(self.seen.add, "a"), (self.seen.add_many, ["b"]), (self.seen.update, ["c"]),
                             (self.seen.__ior__, other), (self.seen.update, urls(2 * 32768))]:
            change(keys)
            self.assert_saved("d" if keys is other else keys)
        self.seen.clear()
        self.assert_saved("abcd", False)

    def test_any_change_may_be_the_first(self):
        for change in (lambda seen: seen.update(["a"]), lambda seen: seen.add_many(["a"]),
                       lambda seen: seen.merge(self.seen.copy()), lambda seen: seen.clear()):
            change(kbloom.open("./seen"))
        self.assert_saved("a", False)

    def test_a_new_file_keeps_the_acl_or_its_absence(self):
        # Version 2; then the owner may read and write, user 12345 may read, and nobody else may.
        entries = [(0x01, 6, -1), (0x02, 4, 12345), (0x04, 0, -1), (0x10, 4, -1), (0x20, 0, -1)]
        acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
        try:
            os.setxattr("seen", "system.posix_acl_access", acl)
        except OSError as error:
            self.skipTest(f"no ACLs here: {error}")
        self.seen.clear()
        self.assertEqual(os.getxattr("seen", "system.posix_acl_access"), acl)

        os.removexattr("seen", "system.posix_acl_access")
        os.setxattr(".", "system.posix_acl_default", acl)
        self.seen.clear()
        self.assertNotIn("system.posix_acl_access", os.listxattr("seen"))

    def test_removal_is_saved(self):
        slots = kbloom.create(pathlib.Path("slots"), 100, kind="slots", seed="1")
        slots.update(["a", "b", "c"])
        self.assertEqual([slots.remove("a"), slots.remove_many(["b", "x"])], [True, [True, False]])
        self.assertEqual(bloomctl_answers("./slots", "abc"), [False, False, True])

    def test_readers_see_adds_growth_and_replace_at_once(self):
        readers = [kbloom.open("./seen") for _ in range(4)]
        bloomctl("add", "./seen", lines=urls(20000))
        self.seen.add("a")
        for reader in readers:
            self.assertTrue("a" in reader and all(reader.contains_many(urls(20000))))
        bloomctl("replace", "./seen", "-", "--force", lines=["b"])
        self.assertEqual([["a" in each, "b" in each] for each in readers], [[False, True]] * 4)
        self.assertEqual([self.seen.add("a"), self.seen.add("b"), "a" in readers[0]], [True, False, True])
        self.seen.close()
        self.assert_saved("ab")

    def test_readers_have_no_copy_of_their_own(self):
        with kbloom.create("./large", 5_000_000, seed=1) as large:
            large.update(urls(20000))
        self.assertGreater(os.path.getsize("large"), 24 << 20)
        for found, kib in in_processes("spawn", 4, memory_to_read, "./large", urls(20000)):
            self.assertTrue(found)
            self.assertLess(kib, 2 << 10)

    def test_a_reader_needs_no_write_access(self):
        self.seen.add("a")
        os.chmod(".", 0o755)
        os.chmod("seen", 0o444)
        self.assertEqual(in_processes("fork", 1, read_as_nobody, "./seen"), [[True, False]])

    def test_an_old_snapshot_is_converted_only_by_a_change(self):
        shutil.copy(TOP / "selftests/golden/format-3/growing-net.bloom", "old")
        before, keys = pathlib.Path("old").read_bytes(), len(kbloom.load("old"))
        with kbloom.open("./old") as reader:
            self.assertNotIn("203.0.113.77", reader)
            reader.sync()
            self.assertEqual(pathlib.Path("old").read_bytes(), before)
            self.assertTrue(kbloom.open("./old").add("203.0.113.77"))
            self.assertIn("203.0.113.77", reader)
            self.assertAlmostEqual(len(reader), keys + 1, delta=2)

    def test_saving_to_its_own_path_keeps_the_file(self):
        self.seen.add("a")
        os.link("seen", "before")
        self.seen.save("seen")
        self.assertTrue(os.path.samefile("seen", "before"))

    def test_snapshots_copies_and_twins_of_a_file(self):
        self.seen.add("a")
        self.seen.save("saved")
        twin = kbloom.create("./twin", like=self.seen)
        twin.add("b")
        for copy in kbloom.load("saved"), kbloom.load("seen"), kbloom.load_bytes(self.seen.save_bytes()):
            self.assertEqual((twin | copy).add_many(["a", "b", "c"]), [False, False, True])
        self.seen |= twin
        self.assertEqual(bloomctl_answers("./seen", "abc"), [True, True, False])
        self.assertEqual([len(self.seen), len(twin)], [2, 1])
        self.assertIn("b", kbloom.create("./twin", like=self.seen, exist_ok=True))
        self.assertRaises(FileExistsError, kbloom.create, "./twin", like=kbloom.Filter(1000), exist_ok=True)

    def test_a_block_keeps_its_keys_after_an_exception(self):
        with self.assertRaises(KeyError), self.seen:
            self.assertEqual(add_each(self.seen, "aba"), [True, True, False])
            raise KeyError
        self.assert_saved("ab")
        for call in (lambda: self.seen.add("c")), self.seen.sync, lambda: pickle.dumps(self.seen):
            self.assertRaisesRegex(ValueError, "closed", call)

    def syncs(self, ending):
        """Whether the statements sync a key that was added just before them."""
        program = ("import kbloom, os\nseen = kbloom.open('./seen')\nassert seen.add(os.getpid())\n"
                   f"os.getppid()\n{ending}\nos._exit(0)")
        subprocess.run(["strace", "-o", "calls", "-e", "getppid,msync,fsync,fdatasync", sys.executable, "-Bc",
                        program], env={**os.environ, "PYTHONPATH": TOP / "build/python"}, check=True)
        return bool(re.search(r"(?s)getppid.*sync\(.*= 0", pathlib.Path("calls").read_text()))

    def test_a_block_close_and_sync_reach_the_disk(self):
        self.assertFalse(self.syncs("pass"))
        for ending in "with seen: pass", "seen.close()", "seen.sync()", "seen.save('seen')":
            self.assertTrue(self.syncs(ending), ending)

    def test_ctrl_c_at_the_end_of_a_block_does_not_skip_the_sync(self):
        self.assertTrue(self.syncs(INTERRUPTED_BLOCK))
        self.assertEqual(len(kbloom.load("seen")), 1)

    def test_a_killed_process_keeps_its_keys(self):
        def add_and_die():
            with self.seen:
                add_each(self.seen, urls(5000))
                os.kill(os.getpid(), signal.SIGKILL)

        worker = multiprocessing.get_context("fork").Process(target=add_and_die)
        worker.start()
        worker.join()
        self.assertEqual(worker.exitcode, -signal.SIGKILL)
        self.assert_saved(urls(5000))

    def test_update_keeps_the_keys_before_an_exception(self):
        self.assertRaises(ZeroDivisionError, self.seen.update, (1 // number for number in (1, 0)))
        self.assertRaises(TypeError, self.seen.update, ["a", None])
        self.assert_saved(["1", "a"])

    def test_a_block_lets_other_writers_in(self):
        with self.seen:
            self.seen.add("a")
            self.assertEqual(bloomctl("uniq", "./seen", lines="ab"), ["b"])
            self.assertEqual(add_each(self.seen, "bc"), [False, True])
        self.assert_saved("abc")

    def test_a_child_of_a_block_has_the_same_filter(self):
        with self.seen:
            self.seen.add("a")
            self.assertEqual(in_processes("fork", 1, add_each, self.seen, "ab"), [[False, True]])
            self.seen.add("c")
        self.assert_saved("abc")

    def test_four_crawlers_run_at_once_in_every_kind(self):
        keys = urls(20000)
        for number, options in enumerate(KINDS):
            with self.subTest(**options):
                # A growing filter starts small, so that it grows under the crawlers.
                seen = kbloom.create(f"./{number}", 40000 if options else 100, seed=1, **options)
                barrier = multiprocessing.get_context("fork").Barrier(4)
                self.assert_each_new_once(in_processes("fork", 4, crawl_in_step, seen, barrier, keys))
                self.assertTrue(all(bloomctl_answers(f"./{number}", keys)))

    def test_exactly_one_process_finds_a_key_new(self):
        start = 0
        for method in "fork", "spawn":
            for add, count in (add_each, 20), (add_in_a_block, 20000):
                keys = urls(count, start)
                self.assert_each_new_once(in_processes(method, 4, add, self.seen, keys))
                self.assert_saved(keys)
                start += count

    def test_exactly_one_thread_finds_a_key_new(self):
        with ThreadPoolExecutor(4) as pool, self.seen, kbloom.open("./seen") as second:
            self.assert_each_new_once(pool.map(add_each, [self.seen, second] * 2, [urls(5000)] * 4))
        self.assert_saved(urls(5000))

    def test_workers_may_race_to_create_the_file(self):
        os.remove("seen")
        self.assert_each_new_once(in_processes("fork", 4, create_and_add, urls(100)))

    def test_a_file_that_cannot_grow_tells_what_it_took(self):
        keys = urls(50000)
        with size_limit(), self.assert_errno(errno.EFBIG, "cannot write .*seen") as caught:
            self.seen.add_many(keys)
        taken = len(caught.exception.answers)
        self.assertEqual(self.seen.add_many(keys), [False] * taken + [True] * (len(keys) - taken))
        self.assertEqual(os.listdir(), ["seen"])

    def test_full_bits_and_slots_refuse(self):
        for kind in "bits", "slots":
            with self.assert_errno(errno.ENOSPC, "the filter is full"):
                add_each(kbloom.create(f"./{kind}", 1000, kind=kind, seed=1), urls(20000))

    def test_a_replacement_that_can_fill_up_is_guarded(self):
        for capacity in 100000, 1000:
            self.seen.add("a")
            kbloom.Filter(capacity, kind="bits", seed=1).save("seen")
        with self.assert_errno(errno.ENOSPC, "the filter is full"):
            add_each(self.seen, urls(5000))

    def test_a_source_of_keys_may_sync(self):
        def keys():
            yield from urls(40000)
            bloomctl("replace", "./seen", "-", "--force", lines=["a"])
            self.seen.sync()
            yield "b"

        self.seen.update(keys())
        self.assert_saved("ab")

    def move_in(self, contents):
        pathlib.Path("next").write_bytes(contents)
        os.rename("next", "seen")

    def test_sync_follows_mv_and_tells_of_keys_that_went_with_the_old_file(self):
        reader, idle, busy = [kbloom.open("./seen") for _ in range(3)]
        idle.add("a"), idle.sync(), busy.add("a"), self.seen.add("a")
        new = kbloom.Filter()
        new.add("b")
        self.move_in(new.save_bytes())
        for call in busy.sync, self.seen.close:
            with self.assert_errno(errno.ESTALE, "seen.* took its name"):
                call()
        reader.sync(), idle.sync()
        for each in reader, idle, busy:
            self.assertEqual(each.contains_many(["a", "b"]), [False, True])
        self.assertTrue(busy.add("c"))
        self.assert_saved("bc")

    def test_sync_follows_cp_over_a_snapshot(self):
        self.seen.save("snapshot")
        os.utime("snapshot", (0, 0))
        reader = kbloom.open("./snapshot")
        self.seen.add("a")
        pathlib.Path("snapshot").write_bytes(self.seen.save_bytes())
        reader.sync()
        self.assertIn("a", reader)

    def test_a_new_key_type_is_refused(self):
        kbloom.Filter(key="ip").save("seen")
        for call in lambda: "a" in self.seen, lambda: self.seen.add("a"), self.seen.sync:
            with self.assert_errno(errno.EXDEV, "another key type"):
                call()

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
        whole = self.seen.save_bytes()
        kbloom.Filter(key="ip").save("addresses")
        for contents, number, cause in [
            (b"apple\n" * 100, errno.EMEDIUMTYPE, "not a filter"), (whole[:-9], errno.EBADMSG, "seen' "),
            (pathlib.Path("addresses").read_bytes(), errno.EXDEV, "another key type"),
        ]:
            self.move_in(contents)
            with self.assert_errno(number, cause):
                self.seen.add("192.0.2.1")
            self.assertEqual(pathlib.Path("seen").read_bytes(), contents)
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

    def test_close_leaves_no_descriptor_and_no_mapping(self):
        self.seen.close()
        gc.collect()
        before = os.listdir("/proc/self/fd")
        with kbloom.open("./seen") as seen:
            add_each(seen, urls(5000))
            seen.clear()
            seen.sync()
            self.assertIn(os.getcwd(), pathlib.Path("/proc/self/maps").read_text())
        self.assertEqual(os.listdir("/proc/self/fd"), before)
        self.assertNotIn(os.getcwd(), pathlib.Path("/proc/self/maps").read_text())


if __name__ == "__main__":
    main()
