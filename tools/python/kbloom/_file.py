# SPDX-License-Identifier: GPL-2.0
"""A filter in a file, which the library maps and every process shares."""
from __future__ import annotations

import errno
import io
import os
import stat
import threading
from typing import Any

from . import _core
from ._filter import Filter
from ._types import Path


def load_file(path: Path) -> _core._Handle:
    with io.FileIO(path) as file:
        return _core.load(file.fileno(), os.fsencode(path))


class FileFilter(Filter):
    """A filter in a file, which any number of processes use at once.

    It opens the file for writing only at its first change. So a reader needs no write access,
    and on a network file system it keeps no writer waiting.
    """

    def __init__(self, path: Path) -> None:
        self._path = os.path.join(os.getcwd(), path) if not os.path.isabs(path) else os.fspath(path)
        self._mutexes: dict[int, threading.RLock] = {}
        self._open(False)

    def _mutex(self) -> threading.RLock:
        # A child of fork() needs its own, since a thread of its parent may have held the other.
        return self._mutexes.setdefault(os.getpid(), threading.RLock())

    def _version_at_path(self, writes: bool) -> tuple[int, ...]:
        status = os.stat(self._path)
        if stat.S_ISDIR(status.st_mode):
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), self._path)
        # A new file may get an old one's inode number. Only a writer's sync would tell of that.
        return status.st_dev, status.st_ino, 0 if writes else status.st_mtime_ns

    def _open(self, writes: bool) -> None:
        version, path = self._version_at_path(writes), os.fsencode(self._path)
        self._attach(_core.open_file(path, writes), True, path, not writes)
        self._version, self._writes = version, writes

    def _open_to_write(self) -> None:
        """Base calls this before a change, as long as its handle is read-only."""
        with self._mutex():
            if not self._writes:
                self._open(True)

    def clear(self) -> None:
        _core.clear(self._handle(_core.REMOVE))

    def save(self, path: Path) -> None:
        # A snapshot in the file's own place would lack what other writers add meanwhile.
        if os.path.realpath(path) == os.path.realpath(self._path):
            self.sync()
        else:
            super().save(path)

    def sync(self) -> None:
        with self._mutex():
            self._handle(_core.TEST)
            was_removed = True
            try:
                was_removed = self._sync()
            finally:
                if was_removed or self._version != self._version_at_path(self._writes):
                    self._reopen()

    def _reopen(self) -> None:
        # On a network file system, a second handle that may write would wait for our first.
        writes = self._writes
        self._open(False)
        if writes:
            self._open(True)

    def __reduce__(self) -> tuple[Any, ...]:
        self._handle(_core.TEST)
        return FileFilter, (self._path,)
