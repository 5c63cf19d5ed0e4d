# SPDX-License-Identifier: GPL-2.0
"""A filter in a file, changed in turns with other writers, as bloomctl does it.

A turn locks the file, loads it if another writer has changed it, changes the private copy,
saves that and unlocks. A turn is one call, except in a `with` block or a long update(), where
a timer ends it.
"""
from __future__ import annotations

import errno
import fcntl
import io
import itertools
import os
import stat
import threading
import time
import weakref
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, TypeVar

from . import _core
from ._filter import Filter
from ._types import Key, Path

_Result = TypeVar("_Result")

# A turn lasts this many times as long as loading and saving took, which bounds their share.
_TURN_PER_COST = 10
_SHORTEST_TURN_SECONDS = 0.25
# flock() is not fair: without a pause, a busy writer would take the lock straight back.
_HANDOVER_SECONDS = 0.005
_PART_KEYS = 32768


class _OpenFile:
    """One version of the file. It stays open so that no other can get its inode number."""

    def __init__(self, file: io.FileIO) -> None:
        self.fd = file.fileno()
        self.close = weakref.finalize(self, file.close)
        self.close.atexit = False
        status = os.fstat(self.fd)
        self.is_regular = stat.S_ISREG(status.st_mode)
        # Other programs, such as cp, may write into the file and keep its inode.
        self.version = status.st_dev, status.st_ino, status.st_mtime_ns

    def unlock(self) -> None:
        # Closing is not enough, since a child may have been forked with the descriptor.
        fcntl.flock(self.fd, fcntl.LOCK_UN)


def _open_without_waiting(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NONBLOCK | os.O_NOCTTY)


def create_file(handle: _core._Handle, path: Path) -> None:
    _OpenFile(_core.update_file(handle, os.fsencode(path), -1)).unlock()


def load_file(path: Path) -> _core._Handle:
    with io.FileIO(path) as file:
        return _core.load(file.fileno(), os.fsencode(path))


class FileFilter(Filter):
    """Lookups see the file as it was at the open, or at the last change or sync() through it."""

    def __init__(self, path: Path) -> None:
        self._path = os.path.join(os.getcwd(), path) if not os.path.isabs(path) else os.fspath(path)
        self._load_seconds = self._save_seconds = 0.0
        self._forget_turn()
        self._load(self._open())
        _instances.add(self)

    def _forget_turn(self) -> None:
        # The mutex protects all of these.
        self._mutex = threading.RLock()
        self._loaded: _OpenFile | None = None  # what the copy came from, or was last saved as
        self._locked: _OpenFile | None = None
        self._timer: threading.Timer | None = None
        self._is_changed = False
        self._in_block = False
        self._is_changing = False

    def _open(self) -> _OpenFile:
        file = _OpenFile(io.FileIO(self._path, opener=_open_without_waiting))
        if not file.is_regular:
            raise OSError(errno.EINVAL, "not a regular file, so it cannot hold a filter", self._path)
        return file

    def _load(self, file: _OpenFile) -> None:
        if self._loaded and self._loaded.version == file.version:
            return
        began = time.monotonic()
        os.lseek(file.fd, 0, os.SEEK_SET)
        handle = _core.load(file.fd, os.fsencode(self._path))
        self._attach(handle, False)
        info = _core.info(handle, True)[0]
        # A window may restart a key's life, and a net filter may note a short prefix.
        self._seen_keys_change_it = bool(info["window_ns"]) or info["key"] == "net"
        self._loaded = file
        self._load_seconds = time.monotonic() - began

    def _begin_turn(self) -> None:
        file = _OpenFile(_core.lock_file(os.fsencode(self._path)))
        try:
            self._load(file)
        except BaseException:
            file.unlock()
            raise
        self._locked = file

    def _save(self) -> None:
        if not self._locked or not self._is_changed:
            return
        began, old = time.monotonic(), self._locked
        new = _core.update_file(self._handle(_core.ADD), os.fsencode(self._path), old.fd)
        self._loaded = self._locked = _OpenFile(new)
        self._is_changed = False
        old.unlock()
        self._save_seconds = time.monotonic() - began

    def _end_turn(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        if not self._locked:
            return
        try:
            self._save()
        except BaseException:
            # Keys that are not in the file must not look seen when the caller tries them again.
            self._loaded, self._is_changed = None, False
            self._load(self._locked)
            raise
        finally:
            self._locked.unlock()
            self._locked = None

    def _end_turn_on_time(self) -> None:
        # After an error the turn goes on, so the next change or close() saves, and can raise.
        with self._mutex, suppress(OSError):
            if self._timer is threading.current_thread():
                self._timer = None
                self._save()
                self._end_turn()
                time.sleep(_HANDOVER_SECONDS)

    def _start_timer(self) -> None:
        seconds = _TURN_PER_COST * (self._load_seconds + self._save_seconds)
        timer = threading.Timer(max(seconds, _SHORTEST_TURN_SECONDS), self._end_turn_on_time)
        # It would inherit this from the calling thread, and Python does not wait for a daemon.
        timer.daemon = False
        timer.start()
        self._timer = timer

    def _require_idle(self) -> None:
        self._handle(_core.TEST)
        # A signal's handler could otherwise end the turn under the change that it interrupted.
        if self._is_changing:
            raise RuntimeError("reentrant call inside a change to the file")

    def _change(self, change: Callable[[], _Result], more_follow: bool = False) -> _Result:
        """Call `change` within a turn. If it returns False, it has left the copy as it was."""
        with self._mutex:
            self._require_idle()
            defers = more_follow or self._in_block
            try:
                self._is_changing = True
                if not self._locked:
                    self._begin_turn()
                    if defers:
                        self._start_timer()
                was_changed, self._is_changed = self._is_changed, True
                result = change()
                if result is False and not self._seen_keys_change_it:
                    self._is_changed = was_changed
                return result
            finally:
                try:
                    if not (defers and self._timer):
                        self._end_turn()
                finally:
                    self._is_changing = False

    def add(self, key: Key, /) -> bool:
        return self._change(lambda: Filter.add(self, key))

    def remove(self, key: Key, /) -> bool:
        return self._change(lambda: Filter.remove(self, key))

    def _batch(self, op: int, keys: Iterable[Key], /) -> list[bool]:
        if op == _core.TEST:
            return Filter._batch(self, op, keys)
        # The keys are fetched outside the turn, so that a slow source keeps nobody waiting.
        if op != _core.ADD:
            whole = list(keys)
            return self._change(lambda: Filter._batch(self, op, whole))
        rest = iter(keys)
        try:
            while self._add_part(itertools.islice(rest, _PART_KEYS)) == _PART_KEYS:
                pass
        finally:
            with self._mutex:
                if not self._in_block and not self._is_changing:
                    self._end_turn()
        return []

    def _add_part(self, keys: Iterable[Key]) -> int:
        part: list[Key] = []
        try:
            part.extend(keys)
        finally:
            self._change(lambda: Filter._batch(self, _core.ADD, part), len(part) == _PART_KEYS)
        return len(part)

    def clear(self) -> None:
        self._change(super().clear)

    def merge(self, other: Filter) -> None:
        self._change(lambda: Filter.merge(self, other))

    def save(self, path: Path) -> None:
        # Saving over this filter's own file must not undo what other writers have added.
        if os.path.realpath(path) == os.path.realpath(self._path):
            self._change(lambda: None)
            self.sync()
        else:
            super().save(path)

    def sync(self) -> None:
        with self._mutex:
            self._require_idle()
            self._end_turn()
            self._load(self._open())

    def close(self) -> None:
        with self._mutex:
            try:
                self._end_turn()
            finally:
                self._loaded = None
                super().close()

    def __enter__(self) -> FileFilter:
        self._in_block = True
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        self.sync()
        return FileFilter, (self._path,)


_instances: weakref.WeakSet[FileFilter] = weakref.WeakSet()


def _leave_turns_to_parent() -> None:
    """A child may never reach the end of its parent's `with` block, so it saves each change."""
    for filter in _instances:
        for file in filter._locked, filter._loaded:
            if file:
                file.close()
        filter._forget_turn()


os.register_at_fork(after_in_child=_leave_turns_to_parent)
