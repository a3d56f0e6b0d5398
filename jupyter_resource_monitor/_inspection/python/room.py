"""Fits the work to the memory that is left, since it is asked for when that is nearly gone."""

from __future__ import annotations

import sys

_AMPLE_BYTES = 64 * 2**20
"""Measuring takes up to about a quarter of this, however much there is to measure."""
_LEAST_SHARE = 1 / 16
_LEAST_BYTES = 2**20
_BYTES_FOR_ITEM = 32
"""A list takes 8 for each item, is copied as it grows, and must leave room for the rest."""


class Room:
    def __init__(self, free_bytes: int) -> None:
        self._bytes = max(free_bytes, _LEAST_BYTES)
        self._share = min(max(free_bytes / _AMPLE_BYTES, _LEAST_SHARE), 1)

    def scaled(self, most: int) -> int:
        """Lower a bound that was chosen for ample memory."""
        return int(most * self._share)

    def can_list(self, count: int) -> bool:
        return count * _BYTES_FOR_ITEM <= self._bytes

    def can_list_all_objects(self) -> bool:
        """Each object is at least one block. Under PYTHONMALLOC=malloc, nothing counts them."""
        blocks = sys.getallocatedblocks()
        return blocks > 0 and self.can_list(blocks)
