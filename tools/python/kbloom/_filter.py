# SPDX-License-Identifier: GPL-2.0
"""A private filter, and the methods that every filter has."""
from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from typing import Any, TypeVar

from . import _core
from ._definition import Definition
from ._types import Hash, Info, Key, Kind, Path

_Self = TypeVar("_Self", bound="Filter")


def _several(keys: Iterable[Key]) -> Iterable[Key]:
    if isinstance(keys, (str, bytes, bytearray)):
        raise TypeError("this takes many keys, and would split one into characters; put it in a list")
    return keys


class Filter(_core.Base):
    """A filter that is private to this process.

    The options are those of `bloomctl create`, with `window` in seconds. With none, the filter
    takes text, grows as needed and has an error rate of 1e-9. `like` takes the definition and the
    seed of another filter, so that the two can merge.
    """

    def __init__(self, capacity: int | None = None, *, rate: float | None = None,
                 kind: Kind | None = None, key: str | None = None, window: float | None = None,
                 refresh: bool | None = None, hash: Hash | None = None, seed: int | str | None = None,
                 like: Filter | None = None) -> None:
        definition = Definition(capacity, rate, kind, key, window, refresh, hash, seed, like)
        self._attach(definition.create(False), False)

    def update(self, keys: Iterable[Key]) -> None:
        """Add the keys. If one is bad, those before it stay added.

        A filter of bits takes keys past its capacity too, with a RuntimeWarning.
        """
        self._batch(_core.ADD, _several(keys))

    def contains_many(self, keys: Iterable[Key]) -> list[bool]:
        """Return whether each key is present."""
        return self._batch(_core.TEST, _several(keys))

    def add_many(self, keys: Iterable[Key]) -> list[bool]:
        """Add the keys in order, and return whether each was new. If one is bad, none is added.

        If the filter runs out of room, the OSError's `answers` covers the keys that it took.
        """
        return self._batch(_core.TEST_AND_ADD, _several(keys))

    def remove_many(self, keys: Iterable[Key]) -> list[bool]:
        """Remove the keys from slots, and return whether each was present."""
        return self._batch(_core.REMOVE, _several(keys))

    def clear(self) -> None:
        """Forget every key."""
        # The library may not clear a private filter while another thread's batch is using it.
        self._attach(_core.create_like(False, self._handle(_core.REMOVE)), False)

    def merge(self, other: Filter) -> None:
        """Add the keys of a filter with the same definition and seed, such as a copy().

        Bits merge past their capacity too, with a RuntimeWarning.
        """
        self._merge(other)

    def _merge(self, other: Filter) -> None:
        """merge() and the operators each call this, so that a warning names their caller's line."""
        _core.merge(self._handle(_core.ADD), other._handle(_core.TEST))
        self._note_merge()

    def copy(self) -> Filter:
        """Return a private filter with the same definition and keys."""
        return private_filter(_core.copy(self._handle(_core.TEST)))

    def save(self, path: Path) -> None:
        """Create or replace a snapshot file, whole or not at all.

        If you save a filter in a file to its own path, this only syncs it.
        """
        _core.save_file(self._handle(_core.TEST), os.fsencode(path))

    def save_bytes(self) -> bytes:
        """Return a snapshot, for kbloom.load_bytes()."""
        with _core.memory_file() as file:
            _core.save(self._handle(_core.TEST), file.fileno(), b"<bytes>")
            file.seek(0)
            return file.read()

    def sync(self) -> None:
        """Wait until a file's keys are on the disk. For any other filter, do nothing.

        If the path now names another file, the filter moves to that one.
        """
        self._handle(_core.TEST)

    def info(self) -> Info:
        """Return the definition, the counters and an estimate of the number of keys."""
        return _core.info(self._handle(_core.TEST), False)[0]

    def __len__(self) -> int:
        """Return an estimate of the number of keys."""
        return min(self.info()["estimated_keys"], sys.maxsize)

    def __bool__(self) -> bool:
        """A filter is true even if it is empty, so `if seen:` tells one from None."""
        return True

    def __or__(self, other: Filter) -> Filter:
        """Return a private filter with the keys of both."""
        if not isinstance(other, Filter):
            return NotImplemented
        union = self.copy()
        union._merge(other)
        return union

    def __ior__(self: _Self, other: Filter) -> _Self:
        if not isinstance(other, Filter):
            return NotImplemented
        self._merge(other)
        return self

    def __enter__(self: _Self) -> _Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a private filter cannot be pickled, since each process would get its own; "
                        "share one from kbloom.create(), or use copy() or save()")


def private_filter(handle: _core._Handle) -> Filter:
    filter = Filter.__new__(Filter)
    filter._attach(handle, False)
    return filter
