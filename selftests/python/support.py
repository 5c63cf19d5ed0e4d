# SPDX-License-Identifier: GPL-2.0
"""What the tests of the Python module share. Importing this finds the module in build/."""
import contextlib
import faulthandler
import multiprocessing
import os
import pathlib
import subprocess
import sys
import tempfile
import time
import unittest

TOP = pathlib.Path(__file__).resolve().parents[2]
PATIENCE = 300
sys.path.insert(0, str(TOP / "build/python"))


class TestCase(unittest.TestCase):
    """Each test runs in an empty directory. One that hangs ends the run, and shows where."""

    def setUp(self):
        self.enterContext(contextlib.chdir(self.enterContext(tempfile.TemporaryDirectory())))
        faulthandler.dump_traceback_later(2 * PATIENCE, exit=True)

    @contextlib.contextmanager
    def assert_errno(self, number, pattern):
        with self.assertRaisesRegex(OSError, pattern) as caught:
            yield caught
        self.assertEqual(caught.exception.errno, number)

    def eventually(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            self.assertLess(time.monotonic(), deadline, "never true")
            time.sleep(0.01)

    def assert_each_new_once(self, answers_of_workers):
        self.assertEqual({sum(answers) for answers in zip(*answers_of_workers, strict=True)}, {1})


def bloomctl(*args, lines=(), statuses=(0, 1)):
    """Return the lines that it prints."""
    done = subprocess.run([TOP / "build/bloomctl", *args], capture_output=True,
                          input=b"".join(os.fsencode(line) + b"\n" for line in lines))
    if done.returncode not in statuses:
        raise AssertionError(f"bloomctl {args} exited with {done.returncode}: {done.stderr}")
    return os.fsdecode(done.stdout).splitlines()


def bloomctl_answers(name, lines):
    return [answer == "1" for answer in bloomctl("test", "--answers", name, lines=lines)]


def urls(count, start=0):
    return [f"https://example.org/{number}" for number in range(start, start + count)]


def _run_worker(function, args, start, results):
    start.wait(PATIENCE)
    try:
        results.put(function(*args))
    except Exception as error:
        results.put(error)
    results.close()
    results.join_thread()
    # Pool.terminate() leaves a worker no time to tidy up either.
    os._exit(0)


def in_processes(method, count, function, *args):
    """Start the calls together. With fork the arguments are inherited, and with spawn pickled."""
    context = multiprocessing.get_context(method)
    start, results = context.Barrier(count), context.Queue()
    workers = [context.Process(target=_run_worker, args=(function, args, start, results), daemon=True)
               for _ in range(count)]
    for worker in workers:
        worker.start()
    returned = [results.get(timeout=PATIENCE) for _ in workers]
    for worker in workers:
        worker.join()
    for result in returned:
        if isinstance(result, Exception):
            raise result
    return returned


def add_each(filter, keys):
    return [filter.add(key) for key in keys]


def main():
    """Print TAP, unless the arguments name the tests to run."""
    from tap.runner import TAPTestRunner

    runner = TAPTestRunner()
    runner.set_stream(True)
    runner.set_header(False)
    unittest.main(testRunner=None if sys.argv[1:] else runner)
