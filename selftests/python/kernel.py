#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""The kernel's filters from Python, and what else needs root. This runs in a guest."""
import errno
import os
import pickle
import subprocess
import sys
import time
import warnings

from support import TOP, TestCase, add_each, bloomctl, bloomctl_answers, in_processes, main, urls

import kbloom

# This runs with no privilege, and passes the filter on to a process of its own.
WORKER = """
import os, kbloom, multiprocessing, sys
lent = kbloom.open(os.environ["BLOOM_FILTER"])
os.setuid(65534)
ours, theirs = multiprocessing.Pipe()
if not os.fork():
    lent.close()
    lent = theirs.recv()
    print("a" in lent, "b" in lent)
    for call in lambda: lent.add("b"), lent.copy, lambda: kbloom.open("urls"):
        try:
            call()
        except PermissionError as error:
            print(error.strerror)
    sys.exit()
ours.send(lent)
os.wait()
"""


def as_nobody(function, *args):
    os.setuid(65534)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        function(*args)
    return [str(warning.message) for warning in caught]


class Kernel(TestCase):
    def create(self, name, *args, **options):
        filter = kbloom.create(name, *args, seed="1", **options)
        self.addCleanup(kbloom.destroy, name)
        return self.enterContext(filter)

    def test_bloomctl_has_the_same_filter(self):
        self.create("urls")
        seen = kbloom.open("urls")
        self.assertEqual([seen.add("a"), seen.add("a"), "b" in seen], [True, False, False])
        self.assertEqual(bloomctl("uniq", "urls", lines="ab"), ["b"])
        self.assertEqual(["b" in seen, seen.contains_many(["a", "c"])], [True, [True, False]])
        seen.save("saved")
        seen.clear()
        self.assertEqual(bloomctl_answers("urls", "ab"), [False, False])
        seen.merge(kbloom.load("saved"))
        self.assertEqual(bloomctl_answers("urls", "ab"), [True, True])

    def test_lookups_and_pickles_follow_a_replaced_list(self):
        bad = self.create("bad", key="net")
        bad.add("10.0.0.0/8")
        self.assertIn("10.1.2.3", bad)
        pickled = pickle.dumps(bad)
        bloomctl("replace", "bad", "-", lines=["192.0.2.0/25"])
        for each in bad, pickle.loads(pickled):
            self.assertEqual(["10.1.2.3" in each, "192.0.2.9" in each], [False, True])

    def test_handles_that_idle_add_or_batch_keep_no_replaced_list(self):
        def used_bytes():
            with open("/sys/module/bloom/parameters/used_bytes") as file:
                return int(file.read())

        self.create("list")
        handles = [self.enterContext(kbloom.open("list")) for _ in range(3)]
        for handle in handles:
            bloomctl("replace", "list", "-", "-n", "2M", lines=["old"])
            self.assertIn("old", handle)
        self.assertGreater(used_bytes(), 8 << 20)
        bloomctl("replace", "list", "-", "-n", "1000", lines=["new"])
        handles[1].add("added")
        self.assertEqual(handles[2].contains_many(["old", "new"]), [False, True])
        deadline = time.monotonic() + 60
        while used_bytes() > 1 << 20:
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)
        for handle in handles:
            self.assertEqual([key in handle for key in ("old", "new", "added")], [False, True, True])

    def test_exactly_one_worker_finds_a_key_new_in_slots(self):
        seen = self.create("urls", 4000, kind="slots")
        for method, keys in ("fork", urls(2000)), ("spawn", urls(2000, 2000)):
            self.assert_each_new_once(in_processes(method, 2, add_each, seen, keys))
        self.assertEqual([seen.remove(*urls(1)), seen.remove_many(urls(2))], [True, [False, True]])

    def test_no_two_workers_find_a_key_new_as_it_grows(self):
        seen, keys = self.create("urls", 100), urls(3000)
        answers = in_processes("fork", 2, add_each, seen, keys)
        self.assertEqual(max(map(sum, zip(*answers))), 1)
        self.assertTrue(all(key in seen for key in keys))

    def test_a_pickle_does_not_open_another_filter_of_the_name(self):
        pickled = pickle.dumps(kbloom.create("urls"))
        kbloom.destroy("urls")
        self.assertRaisesRegex(FileNotFoundError, "no filter named 'urls'", pickle.loads, pickled)
        self.create("urls")
        with self.assert_errno(errno.ESTALE, "another filter"):
            pickle.loads(pickled)

    def test_errors(self):
        self.create("urls").add("a")
        self.assertRaisesRegex(FileExistsError, "is taken", kbloom.create, "urls")
        self.assertRaisesRegex(FileExistsError, "key='text'", kbloom.create, "urls", key="ip", exist_ok=True)
        self.assertIn("a", kbloom.create("urls", exist_ok=True))
        with self.assert_errno(errno.EINVAL, "bad name"):
            kbloom.open("no good")
        with self.assert_errno(errno.ENOSPC, "full") as caught:
            self.create("small", 100, kind="slots").add_many(urls(2000))
        self.assertEqual(len(caught.exception.answers), kbloom.open("small").info()["estimated_keys"])

    def test_an_add_keeps_the_owner_and_a_save_that_cannot_warns(self):
        seen = kbloom.create("./seen", 100)
        os.chmod(".", 0o777)
        os.chmod("seen", 0o666)
        self.assertEqual(in_processes("fork", 1, as_nobody, seen.add, "a"), [[]])
        self.assertEqual([os.stat("seen").st_uid, "a" in seen], [0, True])
        self.assertIn("is now yours", *in_processes("fork", 1, as_nobody, seen.copy().save, "./seen")[0])

    def test_like_and_unions_cross_between_homes(self):
        mine = kbloom.Filter(100)
        theirs, saved = kbloom.create("urls", like=mine), kbloom.create("./seen", like=mine)
        self.addCleanup(kbloom.destroy, "urls")
        mine.add("a"), saved.add("b")
        theirs |= mine | saved
        theirs.add("c")
        saved |= theirs
        self.assertEqual([len(theirs), len(saved), len(kbloom.load_bytes(theirs.save_bytes()))], [3, 3, 3])

    def test_a_lent_filter(self):
        self.create("urls").add("a")
        said = subprocess.check_output(
            [TOP / "build/bloomctl", "lend", "urls", "--", sys.executable, "-Bc", WORKER],
            env={**os.environ, "PYTHONPATH": str(TOP / "build/python")}, text=True)
        self.assertRegex(said, "^True False\n.*lent without.*\n.*lent without.*\nno permission.*\n$")


if __name__ == "__main__":
    main()
