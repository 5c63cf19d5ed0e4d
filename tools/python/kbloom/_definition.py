# SPDX-License-Identifier: GPL-2.0
"""The options that define a filter."""
from __future__ import annotations

import errno
from typing import NamedTuple, SupportsIndex

from . import _core
from ._types import Hash, Kind

# The library refuses this as too large, and it still fits a C integer.
_HUGE = 2**62


class Definition(NamedTuple):
    """None leaves an option to the library."""

    capacity: int | None
    rate: float | None
    kind: Kind | None
    key: str | None
    window: float | None
    refresh: bool | None
    hash: Hash | None
    seed: int | str | None
    like: _core.Base | None = None

    def create(self, in_kernel: bool) -> _core._Handle:
        if self.like is not None:
            return _core.create_like(in_kernel, self._model())
        # The library would take zero for "not given".
        for name in "capacity", "rate", "window":
            value = getattr(self, name)
            whole = name == "capacity"
            if value is not None and not isinstance(value, int if whole else (int, float)):
                wanted = "an int" if whole else "a number"
                raise TypeError(f"{name} must be {wanted}, not {value!r}")
            if value is not None and not value > 0:
                raise ValueError(f"{name} must be above 0, not {value}")
        window_ns = max(round(min(self.window * 1e9, _HUGE)), 1) if self.window else 0
        return _core.create(in_kernel, min(self.capacity or 0, _HUGE), self.rate or 0, window_ns,
                            bool(self.refresh), self.kind, self.key, self.hash, self._seed_digits())

    def _model(self) -> _core._Handle:
        if not isinstance(self.like, _core.Base):
            raise TypeError(f"like must be a Filter, not {self.like!r}")
        if any(option is not None for option in self._replace(like=None)):
            raise ValueError("like copies the whole definition, so it takes no other option")
        return self.like._handle(_core.TEST)

    def _seed_digits(self) -> str | None:
        if self.seed is None or isinstance(self.seed, str):
            return self.seed
        if not isinstance(self.seed, SupportsIndex):
            raise TypeError(f"seed must be an int or a str of hex digits, not {self.seed!r}")
        if not 0 <= int(self.seed) < 2**128:
            raise ValueError("seed must be from 0 to 2**128 - 1")
        return f"{int(self.seed):x}"

    def require_of(self, name: str, existing: _core._Handle) -> None:
        """Raise FileExistsError if the filter contradicts an option that was given."""
        if self.like is not None:
            if _core.differ(self._model(), existing):
                raise FileExistsError(errno.EEXIST, f"{name!r} exists with another definition or seed")
            return
        wanted, found = _options_of(self.create(False)), _options_of(existing)
        for option, given, ours, theirs in zip(self._fields, self, wanted, found):
            if given is not None and ours != theirs:
                detail = "another seed" if option == "seed" else f"{option}={theirs!r}"
                raise FileExistsError(errno.EEXIST, f"{name!r} exists with {detail}")


def _options_of(handle: _core._Handle) -> Definition:
    info, seed = _core.info(handle, True)
    return Definition(info["capacity"], info["fp_rate"], info["kind"], info["key"],
                      info["window_ns"] / 1e9 or None, info["refresh"], info["hash"], seed.hex())
