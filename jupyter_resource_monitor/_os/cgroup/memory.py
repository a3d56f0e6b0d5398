"""The memory controller: each limit, paired with the use of the level that sets it."""

from __future__ import annotations

import os
from typing import NamedTuple

from ..._common.problems import Problem
from ..files import find_count, parse_count, read_file
from .folder import UNLIMITED, Folder, UnreadableError
from .kernel_memory import DirectoryCache

_HIDDEN_ANCESTOR = Problem(
    "cgroup",
    "The memory limit is set on a cgroup that cannot be seen from here. Other programs may share "
    "it, so less memory may be available than shown.",
)


class Charge(NamedTuple):
    used: int
    """What reclaim cannot free, and so what the OOM killer counts."""
    cache: int
    shared: int | None
    swap: int | None


class MemoryLimit(NamedTuple):
    limit: int
    kills: bool
    charge: Charge | None
    where: str | None = None
    inherited: bool = False
    """Whether it is set on an ancestor that cannot be seen."""


class MemoryV2:
    def __init__(self, folders: list[Folder], root: str) -> None:
        self._folders, self._root = folders, root

    def limits(self, problems: list[Problem]) -> list[MemoryLimit]:
        limits = []
        for folder in self._folders:
            for name, kills in (("memory.max", True), ("memory.high", False)):
                try:
                    limit = folder.limit(name)
                except UnreadableError as error:
                    problems.append(error.problem)
                    continue
                if limit is not None:
                    charge = self._charge(folder, problems)
                    limits.append(MemoryLimit(limit, kills, charge, f"{folder.path}/{name}"))
        return limits

    def charge(self, where: str) -> Charge | None:
        path = where.rpartition("/")[0]
        return next((self._charge(each, []) for each in self._folders if each.path == path), None)

    def _charge(self, folder: Folder, problems: list[Problem]) -> Charge | None:
        try:
            total, stat = folder.count("memory.current"), folder.read("memory.stat")
            if stat is None:  # gVisor has none, so our processes' memory stands in for the charge.
                return None
            cache = _file_cache(folder, stat, b"") + (find_count(stat, b"slab_reclaimable ") or 0)
            swap = parse_count(folder.read("memory.swap.current"))
        except UnreadableError as error:
            problems.append(error.problem)
            return None
        cache, swap = _with_swap_cache(cache, swap, stat, b"", b"anon ")
        return Charge(max(total - cache, 0), cache, find_count(stat, b"shmem "), swap)

    def oom_kills(self) -> tuple[int, str] | None:
        # The nearest level that has the controller. Higher ones count strangers too.
        for folder in self._folders:
            if (total := find_count(folder.read("memory.events"), b"oom_kill ")) is not None:
                return total, folder.name
        return None

    def kills_whole_group(self) -> bool:
        # The kernel looks from the victim's cgroup up to the one that ran out.
        for folder in self._folders:
            if parse_count(folder.read("memory.oom.group")):
                return True
            if parse_count(folder.read("memory.max")):
                break
        return False

    def swap_room(self) -> int | None:
        rooms = [
            max(limit - folder.count("memory.swap.current"), 0)
            for folder in self._folders
            if (limit := folder.limit("memory.swap.max")) is not None
        ]
        return min(rooms, default=None)

    def swappiness(self) -> int | None:
        return parse_count(read_file(f"{self._root}/proc/sys/vm/swappiness"))


class MemoryV1:
    def __init__(self, folders: list[Folder], root: str) -> None:
        self._folders = folders
        self._directory_caches = {folder: DirectoryCache(folder, root) for folder in folders}
        # Only the true root has this file, and it has no ancestor to hide.
        self._sees_root = os.path.exists(f"{folders[-1].path}/release_agent")

    def limits(self, problems: list[Problem]) -> list[MemoryLimit]:
        limits: list[MemoryLimit] = []
        for folder in self._folders:
            is_inherited = False
            try:
                limit = folder.limit("memory.limit_in_bytes")
                if folder is self._folders[-1] and not self._sees_root:
                    inherited = find_count(
                        folder.read("memory.stat"), b"hierarchical_memory_limit "
                    )
                    visible = [UNLIMITED, limit or UNLIMITED, *(found.limit for found in limits)]
                    if inherited is not None and inherited < min(visible):
                        limit, is_inherited = inherited, True
                        problems.append(_HIDDEN_ANCESTOR)
            except UnreadableError as error:
                problems.append(error.problem)
                continue
            if limit is not None:
                charge = self._charge(folder, problems)
                limits.append(MemoryLimit(limit, True, charge, folder.path, is_inherited))
        return limits

    def charge(self, where: str) -> Charge | None:
        return next((self._charge(each, []) for each in self._folders if each.path == where), None)

    def _charge(self, folder: Folder, problems: list[Problem]) -> Charge | None:
        try:
            total, stat = folder.count("memory.usage_in_bytes"), folder.read("memory.stat")
            if stat is None:  # As under gVisor.
                return None
            cache = _file_cache(folder, stat, b"total_") + self._directory_caches[folder].size()
        except UnreadableError as error:
            problems.append(error.problem)
            return None
        shared, swap = find_count(stat, b"total_shmem "), find_count(stat, b"total_swap ")
        cache, swap = _with_swap_cache(cache, swap, stat, b"total_", b"rss ")
        return Charge(max(total - cache, 0), cache, shared, swap)

    def oom_kills(self) -> tuple[int, str] | None:
        # Only the victim's own cgroup counts the kill, whichever level ran out.
        leaf = self._folders[0]
        total = find_count(leaf.read("memory.oom_control"), b"oom_kill ")
        return None if total is None else (total, leaf.name)

    def kills_whole_group(self) -> bool:
        return False

    def swap_room(self) -> int | None:
        stat = self._folders[0].read("memory.stat")
        with_swap = find_count(stat, b"hierarchical_memsw_limit ")
        if with_swap is None or with_swap >= UNLIMITED:
            return None
        ram = find_count(stat, b"hierarchical_memory_limit ") or with_swap
        return max(with_swap - ram - (find_count(stat, b"total_swap ") or 0), 0)

    def swappiness(self) -> int | None:
        return parse_count(self._folders[0].read("memory.swappiness"))


def _file_cache(folder: Folder, stat: bytes | None, prefix: bytes) -> int:
    # Not the `file` or `cache` line: those include /dev/shm, which cannot be dropped.
    active = find_count(stat, prefix + b"active_file ")
    inactive = find_count(stat, prefix + b"inactive_file ")
    if active is None or inactive is None:
        raise folder.unreadable("memory.stat")
    return active + inactive


def _with_swap_cache(
    cache: int, swap: int | None, stat: bytes | None, prefix: bytes, mapped_key: bytes
) -> tuple[int, int | None]:
    """Return the cache and the swap, corrected for the pages that are in both memory and swap.

    Linux charges such a page to both. If no process maps it, it can be dropped like any cache. If
    one does, it has been read back, and is no longer swapped out.
    """
    if not swap:
        return cache, swap

    def size(key: bytes) -> int:
        return find_count(stat, prefix + key) or 0

    in_memory = size(b"active_anon ") + size(b"inactive_anon ")
    unmapped = min(max(in_memory - size(mapped_key) - size(b"shmem "), 0), swap)
    return cache + unmapped, max(swap - max(size(b"swapcached ") - unmapped, 0), 0)
