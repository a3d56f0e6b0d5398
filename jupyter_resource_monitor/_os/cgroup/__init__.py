"""The limits that this process's cgroups set, on v1, v2 or a mix of both."""

from __future__ import annotations

import os
import sys

from ..._common.problems import Problem
from ..files import KeptFile, read_file
from ..mountinfo import Mount, parse_mounts
from .cpu import CpuQuota, CpuV1, CpuV2
from .folder import Folder
from .hierarchy import UNIFIED, locate, parse_memberships
from .memory import Charge, MemoryLimit, MemoryV1, MemoryV2
from .pids import ThreadLimit, thread_limits
from .pressure import Pressure, PressureFiles


class Cgroups:
    """Each reading method adds what went wrong to `problems` and returns the rest."""

    def __init__(self, root: str = "") -> None:
        self._root = root
        self._membership_file = KeptFile(f"{root}/proc/self/cgroup")
        self._membership: bytes | None = None
        self._folders: list[Folder] = []
        self._memory: MemoryV1 | MemoryV2 | None = None
        self._cpu: CpuV1 | CpuV2 | None = None
        self._pids: list[Folder] = []
        self._pressure: PressureFiles | None = None
        self._unseen: list[Problem] = []

    def follow(self, problems: list[Problem]) -> None:
        """Call before reading: systemd and Slurm can move a running process to another cgroup."""
        membership = self._membership_file.read() if sys.platform == "linux" else None
        if membership is not None and membership != self._membership:
            mountinfo = read_file(f"{self._root}/proc/self/mountinfo")
            self._locate(
                parse_memberships(os.fsdecode(membership)),
                parse_mounts(os.fsdecode(mountinfo or b"")),
            )
            self._membership = None if mountinfo is None else membership
        problems += self._unseen

    def memory_limits(self, problems: list[Problem]) -> list[MemoryLimit]:
        return self._memory.limits(problems) if self._memory else []

    def memory_charge(self, where: str) -> Charge | None:
        """Return the present use under one of those limits, or None if it cannot be read."""
        return self._memory.charge(where) if self._memory else None

    def oom_kills(self) -> tuple[int, str] | None:
        """How many members of our cgroup any OOM killer has ended, and that cgroup's name."""
        return self._memory.oom_kills() if self._memory else None

    def kills_whole_group(self) -> bool:
        return self._memory is not None and self._memory.kills_whole_group()

    def swap_room(self) -> int | None:
        """How much more may be swapped out, or None if no cgroup limits that."""
        return self._memory.swap_room() if self._memory else None

    def swaps_at_limit(self) -> bool:
        """With a swappiness of 0, Linux swaps only when the whole machine is short of memory."""
        return self._memory is None or self._memory.swappiness() != 0

    def cpu_quotas(self, problems: list[Problem]) -> list[CpuQuota]:
        return self._cpu.quotas(problems) if self._cpu else []

    def thread_limits(self, problems: list[Problem]) -> list[ThreadLimit]:
        return thread_limits(self._pids, problems)

    def pressure(self) -> Pressure | None:
        return self._pressure.read() if self._pressure else None

    def close(self) -> None:
        self._membership_file.close()
        self._close_folders()

    def _locate(self, memberships: dict[str, str], mounts: list[Mount]) -> None:
        self._close_folders()
        unseen = []

        def open_levels(controller: str) -> tuple[int, list[Folder]]:
            hierarchy = locate(controller, memberships, mounts)
            if hierarchy is None:
                return 0, []
            folders = [Folder(name, self._root + path) for name, path in hierarchy.levels]
            if controller in ("memory", "cpu") and not (folders and os.path.isdir(folders[0].path)):
                unseen.append(controller)
            self._folders += folders
            return hierarchy.version, folders

        self._memory = self._cpu = None
        version, folders = open_levels("memory")
        if folders:
            self._memory = (MemoryV1 if version == 1 else MemoryV2)(folders, self._root)
        version, folders = open_levels("cpu")
        if folders:
            self._cpu = (
                CpuV1(folders, open_levels("cpuacct")[1]) if version == 1 else CpuV2(folders)
            )
        self._pids = open_levels("pids")[1]
        folders = open_levels(UNIFIED)[1]
        self._pressure = PressureFiles(folders[0].path) if folders else None
        self._unseen = [
            Problem(
                "cgroup",
                f"This process's {controller} cgroup is out of sight, so a limit may be missed.",
            )
            for controller in unseen
        ]

    def _close_folders(self) -> None:
        for folder in self._folders:
            folder.close()
        self._folders = []
        if self._pressure:
            self._pressure.close()
