"""The CPU controller: each quota, paired with the counters of the level that sets it.

cpu.max (v2) is `50000 100000`: microseconds allowed in each period, and the period.
"""

from __future__ import annotations

from typing import NamedTuple

from ..._common.problems import Problem
from ..files import find_count, parse_count
from .folder import Folder, UnreadableError


class CpuQuota(NamedTuple):
    cgroup: str
    cores: float
    cpu_seconds: float | None
    periods: int | None
    throttled_periods: int | None
    throttled_seconds: float | None


class _Cpu:
    def __init__(self, folders: list[Folder]) -> None:
        self._folders = folders

    def quotas(self, problems: list[Problem]) -> list[CpuQuota]:
        quotas = []
        for folder in self._folders:
            try:
                if quota := self._quota(folder):
                    quotas.append(quota)
            except UnreadableError as error:
                problems.append(error.problem)
        return quotas

    def _quota(self, folder: Folder) -> CpuQuota | None:
        raise NotImplementedError


class CpuV2(_Cpu):
    def _quota(self, folder: Folder) -> CpuQuota | None:
        text = folder.read("cpu.max")
        if text is None:
            return None
        quota_text, _, period_text = text.partition(b" ")
        quota = folder.parse_limit("cpu.max", quota_text)
        if quota is None:
            return None
        period = parse_count(period_text)
        if not quota or not period:
            raise folder.unreadable("cpu.max")
        stat = folder.read("cpu.stat")
        return CpuQuota(
            folder.name,
            quota / period,
            _seconds(find_count(stat, b"usage_usec "), 1e6),
            find_count(stat, b"nr_periods "),
            find_count(stat, b"nr_throttled "),
            _seconds(find_count(stat, b"throttled_usec "), 1e6),
        )


class CpuV1(_Cpu):
    def __init__(self, folders: list[Folder], accounting: list[Folder]) -> None:
        super().__init__(folders)
        # cpuacct can be a hierarchy of its own. Only a level of the same name holds the same tasks.
        self._accounting = {folder.name: folder for folder in accounting}

    def _quota(self, folder: Folder) -> CpuQuota | None:
        quota = folder.limit("cpu.cfs_quota_us")
        if quota is None:
            return None
        period = folder.count("cpu.cfs_period_us")
        if not quota or not period:
            raise folder.unreadable("cpu.cfs_period_us" if quota else "cpu.cfs_quota_us")
        stat = folder.read("cpu.stat")
        accounting = self._accounting.get(folder.name)
        return CpuQuota(
            folder.name,
            quota / period,
            _seconds(parse_count(accounting.read("cpuacct.usage")), 1e9) if accounting else None,
            find_count(stat, b"nr_periods "),
            find_count(stat, b"nr_throttled "),
            _seconds(find_count(stat, b"throttled_time "), 1e9),
        )


def _seconds(count: int | None, per_second: float) -> float | None:
    return None if count is None else count / per_second
