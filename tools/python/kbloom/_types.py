# SPDX-License-Identifier: GPL-2.0
"""The types of arguments and results."""
import os
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network
from typing import Literal, TypeAlias, TypedDict, Union

Key: TypeAlias = Union[str, bytes, bytearray, memoryview, int,
                       IPv4Address, IPv6Address, IPv4Network, IPv6Network]
Path: TypeAlias = Union[str, os.PathLike[str]]
Kind: TypeAlias = Literal["growing", "bits", "slots"]
Hash: TypeAlias = Literal["nh", "jhash", "siphash"]


class Info(TypedDict):
    """A filter's definition and state, under the names of `bloomctl info --json`."""

    name: str
    id: int
    kind: Kind
    key: str
    hash: Hash
    capacity: int
    fp_rate: float
    window_ns: int
    refresh: bool
    bytes: int
    capacity_now: int
    estimated_keys: int
    estimated_fp_rate: float
    new: int
    seen: int
    removed: int
    overloads: int
    evictions: int
