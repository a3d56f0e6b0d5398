"""A kernel's memory at one moment: from a sample, or read afresh as a cell begins or ends."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .._os.system import Process, System
from .._processes.command_lines import Kind
from .._processes.roles import roles
from .._processes.scan import ProcessUse
from .._sampling.snapshot import Observation

_MOST_READ_AFRESH = 32


class Reading(NamedTuple):
    time: float
    processes: Mapping[int, Process]
    sizes: Mapping[int, int]
    """By PID, with shared pages counted once."""
    roles: Mapping[int, Kind]
    huge_page_bytes: int

    @property
    def memory(self) -> int:
        return sum(self.sizes.values())

    @property
    def kernel_pid(self) -> int:
        """Behind a launcher such as `conda run`, it is the last that looks like a kernel."""
        kernels = [pid for pid, role in self.roles.items() if role == "kernel"]
        parents = {each.parent for pid, each in self.processes.items() if pid in kernels}
        return next((pid for pid in kernels if pid not in parents), next(iter(self.roles)))


def from_sample(now: Observation, processes: Sequence[ProcessUse]) -> Reading:
    scan = now.sample.scan
    return Reading(
        now.snapshot.processes_time,
        {use.process.pid: use.process for use in processes},
        {use.process.pid: use.memory or 0 for use in processes},
        roles(processes, scan.programs),
        scan.huge_page_bytes,
    )


def from_report(time: float, memory: int) -> Reading:
    """A remote kernel's has no process that could be read again."""
    return Reading(time, {}, {0: memory}, {0: "kernel"}, 0)


def read_again(earlier: Reading, system: System) -> Reading:
    """This takes well under a millisecond, since it does not look for new processes."""
    processes, sizes = dict(earlier.processes), dict(earlier.sizes)
    for pid, then in list(processes.items())[:_MOST_READ_AFRESH]:
        now = system.process(pid)
        if now and now.alive and now.start_time == then.start_time:
            processes[pid], sizes[pid] = now, max(sizes[pid] + now.resident - then.resident, 0)
        else:
            del processes[pid], sizes[pid]
    return Reading(time.time(), processes, sizes, earlier.roles, system.huge_page_bytes_faulted())
