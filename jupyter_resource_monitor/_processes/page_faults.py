"""Estimates from page faults how much memory a process took between two scans."""

import mmap

from .._common.units import MIB

_HUGE_PAGE = 2 * MIB


def most_bytes_touched(faults: int, huge_page_bytes: int) -> int:
    """Return the most memory that this many page faults can have brought in.

    A huge page takes one fault like any other, and only the whole machine's are counted.
    `huge_page_bytes` is that count over the same time.
    """
    faults = max(faults, 0)
    return faults * mmap.PAGESIZE + min(faults * _HUGE_PAGE, max(huge_page_bytes, 0))
