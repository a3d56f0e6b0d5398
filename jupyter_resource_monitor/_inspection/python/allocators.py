"""Estimates the memory that allocators keep after it was freed."""

from __future__ import annotations

import ctypes
import re
import sys

from .giving_back import cupy_pools, started_cuda
from .pages import LIBC, PAGE, Pages

_THREAD_HEAP_BYTES = 64 * 2**20
"""glibc's heaps for threads start at a multiple of this, and are no larger."""


def kept_memory(pages: Pages) -> int:
    return _kept_by_glibc(pages) + _kept_by_arrow(pages)


def kept_gpu_memory() -> int:
    kept = sum(pool.free_bytes() for pool in cupy_pools())
    if cuda := started_cuda():
        for device in range(cuda.device_count()):
            # The free part of a segment that is partly in use cannot be given back.
            split = cuda.memory_stats(device).get("inactive_split_bytes.all.current", 0)
            kept += cuda.memory_reserved(device) - cuda.memory_allocated(device) - split
    return int(kept)


def _kept_by_glibc(pages: Pages) -> int:
    """Its own count of free bytes stays the same after a trim, so we ask what is resident."""
    if not (LIBC and hasattr(LIBC, "malloc_info")):
        return 0
    text, length = ctypes.c_char_p(), ctypes.c_size_t()
    LIBC.open_memstream.restype = ctypes.c_void_p
    stream = ctypes.c_void_p(LIBC.open_memstream(ctypes.byref(text), ctypes.byref(length)))
    if not stream:
        return 0
    LIBC.malloc_info(0, stream)
    LIBC.fclose(stream)
    report = (text.value or b"").decode()
    LIBC.free(text)
    totals = report.rpartition("</heap>")[2]
    sizes = {name: int(size) for name, size in re.findall(r'type="(\w+)"[^>]*size="(\d+)"', totals)}
    # Only whole pages can be given back, so each free chunk keeps up to a page.
    bins = re.findall(r'total="(\d+)" count="(\d+)"', report)
    free = sizes["fast"] + sizes["rest"]
    returnable = free - sum(min(int(total), int(count) * PAGE) for total, count in bins)
    resident = sum(
        pages.held(start, end - start)
        for start, end, name in pages.regions
        if name == b"[heap]"
        or (not name and start % _THREAD_HEAP_BYTES == 0 and end - start <= _THREAD_HEAP_BYTES)
    )
    return max(min(resident - sizes["current"] + returnable, returnable), 0)


def _kept_by_arrow(pages: Pages) -> int:
    """Arrow does not say what it keeps, so we look at the region that its buffers come from."""
    arrow = sys.modules.get("pyarrow")
    if arrow is None or (pool := arrow.default_memory_pool()).backend_name == "system":
        return 0
    in_use = pool.bytes_allocated()
    # Each thread keeps its own, so together they can keep more than the peak, which is all
    # that an older Arrow tells.
    freed = (getattr(pool, "total_bytes_allocated", pool.max_memory)() or 0) - in_use
    if freed <= 0 or not (region := pages.region_of(arrow.allocate_buffer(1).address)):
        return 0
    return int(max(min(pages.held(region.start, region.end - region.start) - in_use, freed), 0))
