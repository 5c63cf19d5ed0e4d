# SPDX-License-Identifier: GPL-2.0
"""The kernel's filters, by name or by descriptor."""
from __future__ import annotations

import errno
import os
import weakref
from typing import Any

from . import _core
from ._filter import Filter


class KernelFilter(Filter):
    """A filter that every process with the same name or descriptor shares."""

    def __init__(self, handle: _core._Handle) -> None:
        self._attach(handle, True)

    def clear(self) -> None:
        _core.clear(self._handle(_core.REMOVE))


class NamedFilter(KernelFilter):
    def __init__(self, name: str, handle: _core._Handle) -> None:
        super().__init__(handle)
        self._name = name
        self._id = _core.info(handle, True)[0]["id"]

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (self._name, self._id)


def _reopen(name: str, id: int) -> NamedFilter:
    filter = NamedFilter(name, _core.open(name))
    if filter._id != id:
        raise OSError(errno.ESTALE, f"{name!r} is now the name of another filter than was pickled")
    return filter


class LentFilter(KernelFilter):
    """A filter from `bloomctl lend`.

    Its holder may have no right to names, so multiprocessing passes the descriptor itself.
    """

    def __init__(self, fd: int) -> None:
        super().__init__(_core.open_fd(fd))
        self._fd = os.dup(fd)
        self._close_fd = weakref.finalize(self, os.close, self._fd)

    def close(self) -> None:
        super().close()
        self._close_fd()

    def __reduce__(self) -> tuple[Any, ...]:
        # Importing this takes longer than all of kbloom does.
        from multiprocessing.reduction import DupFd

        self._handle(_core.TEST)
        return _receive, (DupFd(self._fd),)


def _receive(sent: Any) -> LentFilter:
    fd = sent.detach()
    try:
        return LentFilter(fd)
    finally:
        os.close(fd)
