"""Reads reference counts.

How many references the reading itself adds differs between versions of Python. So each count is
compared with that of an object that nothing else holds, read in the same way.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping
from typing import Any


def is_held_elsewhere(mapping: Mapping[Any, object], key: object) -> bool:
    """Return whether anything but this entry refers to its value. A caller's local name counts."""
    return _count_in(mapping, key) > _ALONE_IN_MAPPING


def holders_of(items: Iterable[object]) -> list[int]:
    """Return how many references each item has, apart from that of `items`."""
    return [count - _ALONE_IN_LIST for count in map(sys.getrefcount, items)]


def _count_in(mapping: Mapping[Any, object], key: object) -> int:
    return sys.getrefcount(mapping.get(key))


_ALONE_IN_MAPPING = _count_in({0: object()}, 0)
_ALONE_IN_LIST = next(map(sys.getrefcount, [object()]))
