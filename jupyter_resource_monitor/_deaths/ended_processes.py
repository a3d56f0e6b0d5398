"""Finds the processes that ended during a run of samples, and how big each can have become.

A process can grow and die between two scans. But its page faults can still be read afterwards: in
its own counters while it is a zombie, and in its parent's once the parent has waited for it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .._common.units import MIB
from .._os.system import Process
from .._processes.page_faults import most_bytes_touched
from .._processes.scan import ProcessUse
from .._processes.walks import ancestry
from .._processes.workload import KernelExit, KernelInfo
from .._sampling.snapshot import Observation

KILLED_STATUSES = (-9, 128 + 9)
"""SIGKILL as an exit status. The second is how a wrapper script passes it on."""
# An interpreter that has only just started is bigger than this, while `sleep` and `sh` are not.
_SMALLEST_THAT_MAY_GROW = 2 * MIB


@dataclass
class Ended:
    seen_in: Observation
    """The last observation that had it alive, or else the first of the run."""
    use: ProcessUse | None
    """None if no scan found it alive."""
    pid: int | None
    kernel: KernelInfo | None
    """The kernel that it was, or that it ran under."""
    growth: int | None = None
    """The most that it can have taken since it was last seen. None if its counters are lost."""
    had_sigkill: bool | None = None
    """None where only its parent knows how it ended."""

    @property
    def last_size(self) -> int:
        """Its size as the OOM killer counts it, with shared pages in full."""
        return self.use.process.resident if self.use else 0

    @property
    def size(self) -> int:
        return self.last_size + (self.growth or 0)


def find_ended(run: Sequence[Observation], exits: Sequence[KernelExit]) -> list[Ended]:
    """Return the processes that ended between the first and last observations of `run`."""
    first, last = run[0].sample, run[-1].sample
    huge_page_bytes = last.scan.huge_page_bytes - first.scan.huge_page_bytes
    living = {use.process.pid: use.process for use in last.scan.processes}
    ended, kernels = _last_sightings(run, living)
    counters = {pid: each.use.process for pid, each in ended.items() if each.use}

    old_zombies = {zombie.pid: zombie for zombie in first.scan.zombies}
    for zombie in (zombie for now in run[1:] for zombie in now.sample.scan.zombies):
        if zombie.pid not in old_zombies:
            unseen = Ended(run[0], None, zombie.pid, kernels.get(zombie.parent))
            each = ended.setdefault(zombie.pid, unseen)
            faults = zombie.faults - (each.use.process.faults if each.use else 0)
            each.growth = most_bytes_touched(faults, huge_page_bytes)
            each.had_sigkill, counters[zombie.pid] = zombie.killed, zombie
    for kernel, status, _ in exits:
        if kernel.pid:
            each = ended.setdefault(kernel.pid, Ended(run[0], None, kernel.pid, kernel))
            each.had_sigkill = status in KILLED_STATUSES

    # The children of a process that a signal ended go to init, which keeps their counters.
    orphaning = {pid for pid, process in counters.items() if process.killed}
    orphaning |= {kernel.pid for kernel, status, _ in exits if kernel.pid and status < 0}
    counters |= old_zombies
    still_zombies = {zombie.pid for zombie in last.scan.zombies}
    reaped: dict[int, list[int]] = defaultdict(list)
    for pid in (counters.keys() | ended.keys()) - still_zombies:
        reaper = last.scan.root_pid
        if pid in counters:  # Its page faults passed up through those that ended after it.
            reaper = counters[ancestry(pid, counters, below=orphaning)[0]].parent
        reaped[reaper].append(pid)

    found = list(ended.values())
    before = {use.process.pid: use.process.reaped_faults for use in first.scan.processes}
    for pid, parent in living.items():
        known = [counters[child] for child in reaped.get(pid, ()) if child in counters]
        faults = parent.reaped_faults - before.get(pid, 0)
        faults -= sum(child.faults + child.reaped_faults for child in known)
        growth = most_bytes_touched(faults, huge_page_bytes)
        children = [ended[child] for child in reaped.get(pid, ()) if child in ended]
        if not _give_to_biggest(children, growth) and growth:
            found.append(Ended(run[0], None, None, kernels.get(pid), growth))
    return found


def _last_sightings(
    run: Sequence[Observation], living: Mapping[int, Process]
) -> tuple[dict[int, Ended], dict[int, KernelInfo]]:
    """Return those that have ended, and the kernel of each process that is in one, by PID."""
    ended: dict[int, Ended] = {}
    kernels: dict[int, KernelInfo] = {}
    for now in run:
        for tree in now.work.trees.values():
            if tree.kind == "kernel" and tree.kernel:
                kernels |= {use.process.pid: tree.kernel for use in tree.processes}
        for use in now.sample.scan.processes:
            if (pid := use.process.pid) not in living:
                ended[pid] = Ended(now, use, pid, kernels.get(pid))
    return ended, kernels


def _give_to_biggest(children: Sequence[Ended], growth: int) -> bool:
    """Credit `growth` to the child that most likely caused it. Return whether one was found."""
    unmeasured = [child for child in children if child.growth is None]
    for child in unmeasured:
        child.growth = 0
    likely = [
        child
        for child in unmeasured
        if child.had_sigkill or child.last_size >= _SMALLEST_THAT_MAY_GROW
    ]
    if likely:
        max(likely, key=lambda child: (child.had_sigkill is not False, child.size)).growth = growth
    return bool(likely)
