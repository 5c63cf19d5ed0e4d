# SPDX-License-Identifier: GPL-2.0
"""Bloom filters in the kernel, in files and in this process.

    seen = kbloom.open("urls")            # the kernel's; a path opens a file
    if url in seen: ...
    fresh = seen.add(url)                 # True if it was new
    mine = kbloom.Filter(capacity=10**6)  # private, and needs no root
"""
import os
import re
from contextlib import suppress

from . import _core
from ._definition import Definition
from ._file import FileFilter, load_file
from ._filter import Filter, private_filter
from ._kernel import LentFilter, NamedFilter
from ._types import Hash, Info, Key, Kind, Path

__all__ = ["Filter", "Info", "Key", "create", "destroy", "load", "load_bytes", "open"]
__version__: str = _core.VERSION


def open(name: Path) -> Filter:
    """Open a filter that exists.

    A pathlib.Path or a name with a / is a file, and /dev/fd/N is a filter from `bloomctl lend`.
    Any other name is a filter in the kernel.
    """
    if isinstance(name, str) and "/" not in name:
        try:
            return NamedFilter(name, _core.open(name))
        except OSError as error:
            if not os.path.isfile(name):
                raise
            raise OSError(error.errno, f"{name!r} is a file, but a name with no / means a filter in the "
                                       "kernel; to use the file, put ./ before it") from error
    lent = re.fullmatch(r"/dev/fd/([0-9]{1,9})", str(name))
    return LentFilter(int(lent[1])) if lent else FileFilter(name)


def create(name: Path, capacity: int | None = None, *, exist_ok: bool = False,
           rate: float | None = None, kind: Kind | None = None, key: str | None = None,
           window: float | None = None, refresh: bool | None = None, hash: Hash | None = None,
           seed: int | str | None = None, like: Filter | None = None) -> Filter:
    """Create a filter in the kernel or in a file, with the options of Filter, and open it.

    With exist_ok, open the one that exists, unless it contradicts an option that is given.
    """
    definition = Definition(capacity, rate, kind, key, window, refresh, hash, seed, like)
    if not exist_ok:
        return _create(name, definition)
    try:
        existing = open(name)
    except FileNotFoundError:
        with suppress(FileExistsError):
            return _create(name, definition)
        # Another process was faster.
        existing = open(name)
    definition.require_of(str(name), existing._handle(_core.TEST))
    return existing


def _create(name: Path, definition: Definition) -> Filter:
    if isinstance(name, str) and "/" not in name:
        handle = definition.create(True)
        _core.publish(handle, name)
        return NamedFilter(name, handle)
    _core.create_file(definition.create(False), os.fsencode(name))
    return FileFilter(name)


def load(path: Path) -> Filter:
    """Read a snapshot into a private filter. Changing that does not change the file."""
    return private_filter(load_file(path))


def load_bytes(snapshot: bytes | bytearray | memoryview) -> Filter:
    """Read what save_bytes() returned, or a snapshot file's contents, into a private filter."""
    with _core.memory_file() as file:
        file.write(snapshot)
        file.seek(0)
        return private_filter(_core.load(file.fileno(), b"<bytes>"))


def destroy(name: str) -> None:
    """Remove the name of a kernel filter. Whoever has it open can go on using it."""
    _core.destroy(name)
