"""How much of the memory that Linux itself uses for a v1 cgroup is cache.

v1 gives only the sum. Cached names and inodes, which `du` or `git status` leave behind, can be
reclaimed. Page tables and the stacks of threads cannot, so those are counted and taken off.
"""

from __future__ import annotations

import os
import time
from itertools import islice

from ..._common.units import KIB, MIB
from ..files import find_count, find_kibibytes, parse_count, read_file
from .folder import Folder

_FOR_EACH_THREAD = 28 * KIB
_FOR_THE_REST = 2 * MIB
"""Open files, pipes and the records of mappings."""
_MOST_PROCESSES = 1000
_CORES = 0.002


class DirectoryCache:
    def __init__(self, folder: Folder, root: str) -> None:
        self._folder, self._root = folder, root
        self._total = self._pinned = 0
        """As they were at the last count."""
        self._count_due = 0.0

    def size(self) -> int:
        """Return 0 where it is unknown, so that the whole sum counts as used."""
        total = parse_count(self._folder.read("memory.kmem.usage_in_bytes")) or 0
        if abs(total - self._total) > MIB and time.monotonic() >= self._count_due:
            started = time.thread_time()
            self._total, self._pinned = total, self._count_pinned() or total
            self._count_due = time.monotonic() + (time.thread_time() - started) / _CORES
        # Growth since the count may be the page tables of new forks, so it is not yet cache.
        return max(min(total, self._total) - self._pinned, 0)

    def _count_pinned(self) -> int | None:
        """Return None if the processes are so many that reading them would delay the guard."""
        members = (
            pid
            for path, _, _ in os.walk(self._folder.path)
            for pid in (read_file(f"{path}/cgroup.procs") or b"").decode().split()
        )
        pids = list(islice(members, _MOST_PROCESSES + 1))
        if len(pids) > _MOST_PROCESSES:
            return None
        statuses = (read_file(f"{self._root}/proc/{pid}/status") for pid in pids)
        return _FOR_THE_REST + sum(
            (find_kibibytes(status, b"VmPTE:") or 0)
            + (find_count(status, b"Threads:") or 0) * _FOR_EACH_THREAD
            for status in statuses
        )
