"""Asks the operating system which of this process's memory is in use."""

from __future__ import annotations

import bisect
import ctypes
import os
import sys
from collections.abc import Iterator
from typing import NamedTuple

LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None
PAGE = os.sysconf("SC_PAGE_SIZE") if LIBC else 4096
_PAGES_AT_A_TIME = 2**16
_LEAST_PAGES_CHECKED = 16
_FILES_IN_MEMORY = (b"/dev/shm/", b"/dev/zero", b"/memfd:")


class Region(NamedTuple):
    start: int
    end: int
    name: bytes


class Pages:
    """Only Linux tells. Elsewhere, all that was allocated is taken to be in use."""

    def __init__(self) -> None:
        self.regions = list(_regions())
        self._starts = [region.start for region in self.regions]

    def region_of(self, address: int) -> Region | None:
        index = bisect.bisect_right(self._starts, address) - 1
        return self.regions[index] if index >= 0 and address < self.regions[index].end else None

    def held(self, start: int, size: int) -> int:
        """Return how much of it is memory: not a mapped file, or pages that were never used."""
        region = self.region_of(start)
        if region and region.name.startswith(b"/") and not region.name.startswith(_FILES_IN_MEMORY):
            return 0
        if LIBC is None or size < _LEAST_PAGES_CHECKED * PAGE:
            return size
        first, end, resident = start // PAGE, (start + size - 1) // PAGE + 1, 0
        for page in range(first, end, _PAGES_AT_A_TIME):
            flags = ctypes.create_string_buffer(min(end - page, _PAGES_AT_A_TIME))
            length = ctypes.c_size_t(len(flags) * PAGE)
            if LIBC.mincore(ctypes.c_void_p(page * PAGE), length, flags):
                return size
            resident += len(flags) - flags.raw.count(0)
        return min(resident * PAGE, size)


def process_memory(pid: int) -> int | None:
    """Return a process's memory, without the libraries that it shares with others."""
    if LIBC is None:
        psutil = sys.modules.get("psutil")  # ipykernel imports it.
        return psutil.Process(pid).memory_info().rss if psutil else None
    try:
        with open(f"/proc/{pid}/status", "rb") as status:
            lines = [line for line in status if line.startswith((b"RssAnon:", b"RssShmem:"))]
    except OSError:
        return None
    return sum(int(line.split()[1]) * 1024 for line in lines) if lines else None


def _regions() -> Iterator[Region]:
    if LIBC is None:
        return
    with open("/proc/self/maps", "rb") as maps:
        for line in maps:
            addresses, _, _, _, _, *name = line.rstrip().split(maxsplit=5)
            start, end = addresses.split(b"-")
            yield Region(int(start, 16), int(end, 16), b"".join(name))
