"""Remembers which ranges of addresses have been counted, so that shared ones count once."""

from __future__ import annotations

import bisect
from collections.abc import Iterator
from typing import Any, NamedTuple


class Range(NamedTuple):
    start: int
    end: int
    holder: Any


class Buffers:
    def __init__(self) -> None:
        self._starts: list[int] = []
        self._ranges: list[Range] = []

    def claim(self, start: int, size: int, holder: object) -> Iterator[tuple[Range, bool]]:
        """Give each range that this buffer touches, and whether it is new and so this holder's."""
        end = start + size
        index = max(bisect.bisect_left(self._starts, start) - 1, 0)
        while start < end:
            known = self._ranges[index] if index < len(self._ranges) else Range(end, end, None)
            if is_new := start < known.start:
                known = Range(start, min(known.start, end), holder)
                self._starts.insert(index, start)
                self._ranges.insert(index, known)
            if start < known.end:
                yield known, is_new
            start, index = max(start, known.end), index + 1
