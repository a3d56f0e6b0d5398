"""Explains why a kernel or one of its workers ended.

The OOM killer leaves only a counter. Each rise of it is claimed by one process that ended then.
"""

from __future__ import annotations

import signal
from typing import NamedTuple

from .._sources.quantities import MIB
from .builder import Observation
from .events import Cause, Event, KernelDied, MemoryAtTheTime, ProcessKilled
from .kernels import ACTIVE_CORES
from .memory import Candidate, list_candidates, nearest_killer, tightest
from .sample import KernelExit, KernelInfo, OomKills, ProcessUse, Sample
from .snapshot import Kernel

_SIGKILL = 9  # Windows has no signal.SIGKILL.
_SHELLS_SIGKILL = 128 + _SIGKILL
_CRASHES = {"SIGSEGV", "SIGABRT", "SIGBUS", "SIGILL", "SIGFPE", "SIGTRAP", "SIGSYS"}
_WINDOWS_CRASH = 0xC0000000
# Long enough to learn whether the kernel outlived its worker.
_SETTLE_SECONDS = 0.5
_MOST_WORKERS_REPORTED = 10
_SMALLEST_SUSPECT = 8 * MIB


class _Ended(NamedTuple):
    """A process that has gone, with what was known in the last sample that had it."""

    use: ProcessUse
    kernel: KernelInfo | None
    before: Observation

    @property
    def is_kernel(self) -> bool:
        return self.kernel is not None and self.kernel.pid == self.use.process.pid

    @property
    def resident(self) -> int:
        return self.use.process.resident

    def could_have_outgrown(self, size: int) -> bool:
        killer = nearest_killer(self.before.sample)
        room = killer.headroom if killer and killer.headroom is not None else size
        at_work = (self.use.cpu or 0) >= ACTIVE_CORES and self.resident >= _SMALLEST_SUSPECT
        return self.resident + room >= size and (at_work or self.resident >= size / 2)


class _Claim(NamedTuple):
    clock: float
    event: ProcessKilled


class Deaths:
    def __init__(self) -> None:
        self._before: Observation | None = None
        self._last_alive: dict[str, tuple[int | None, Kernel, Observation]] = {}
        self._unexplained: list[_Ended] = []
        self._killed_kernels: set[int] = set()
        self._worker_claims: list[_Claim] = []

    def update(self, now: Observation) -> list[Event]:
        before, self._before = self._before or now, now
        sample = now.sample
        ended = _ended_between(before, now)
        kills = _rise(before.sample.oom_kills, sample.oom_kills)
        if kills:
            self._claim(kills, ended, before, now)
        # A kill just after the counter was read shows in it only next time.
        self._unexplained = [] if kills else [each for each in ended if not each.is_kernel]

        deaths: list[Event] = [self._explain(gone, before) for gone in sample.kernel_exits]
        settled = [
            c for c in self._worker_claims if deaths or sample.clock - c.clock >= _SETTLE_SECONDS
        ]
        self._worker_claims = self._worker_claims[len(settled) :]
        self._remember(now)
        return [*(claim.event for claim in settled), *deaths]

    def _claim(
        self, kills: int, ended: list[_Ended], before: Observation, now: Observation
    ) -> None:
        kernel_pids, kernel_size = _suspected_kernels(ended, now.sample)
        workers = sorted((e for e in ended if not e.is_kernel), key=lambda e: -e.resident)

        # Workers claim first. But a kernel's helpers end along with it, and must not rob it.
        first = [worker for worker in workers if worker.could_have_outgrown(kernel_size)][:kills]
        claiming_kernels = kernel_pids[: kills - len(first)]
        self._killed_kernels.update(claiming_kernels)
        left = kills - len(first) - len(claiming_kernels)
        rest = [worker for worker in workers if not worker.could_have_outgrown(kernel_size)]
        victims = first + [*rest, *self._unexplained][:left]

        events = [
            _process_killed(v.before, v.kernel, v.use) for v in victims[:_MOST_WORKERS_REPORTED]
        ]
        if len(victims) + len(claiming_kernels) < kills:
            events += _unseen_victim(before, now)
        self._worker_claims += [_Claim(now.sample.clock, event) for event in events]

    def _explain(self, gone: KernelExit, before: Observation) -> KernelDied:
        kernel, status = gone
        pid, figures, when = self._last_alive.pop(kernel.id, (None, None, before))
        if pid != kernel.pid:
            figures, when = None, before
        own_claims = [claim for claim in self._worker_claims if claim.event.kernel_id == kernel.id]
        out_of_memory = status == -_SIGKILL and kernel.pid in self._killed_kernels
        if status == _SHELLS_SIGKILL and own_claims:
            # The "worker" was the real kernel, and its wrapper script passed the news on.
            self._worker_claims.remove(own_claims[0])
            out_of_memory = True
        number = _signal_behind(status, has_children=bool(figures and figures.process_count != 1))
        cause = "out_of_memory" if out_of_memory else _cause(status, number)
        memory, killer = when.snapshot.memory, _limit_reached(when)
        return KernelDied(
            memory=MemoryAtTheTime.of(memory),
            kernel_id=kernel.id,
            paths=kernel.paths,
            limit=killer.limit if killer else None,
            limit_source=killer.source if killer else None,
            last_memory=figures.memory if figures else None,
            peak_memory=figures.peak_memory if figures else None,
            cause=cause,
            probably_out_of_memory=not out_of_memory
            and number == _SIGKILL
            and (memory.level != "ok" or bool(self._worker_claims)),
            signal=number,
            signal_name=_signal_name(number),
            exit_code=status if status >= 0 else None,
        )

    def _remember(self, now: Observation) -> None:
        remembered, self._last_alive = self._last_alive, {}
        for info, figures in now.kernels:
            if figures.memory is not None:
                self._last_alive[info.id] = (info.pid, figures, now)
            elif info.id in remembered:
                self._last_alive[info.id] = remembered[info.id]
        self._killed_kernels &= {kernel.pid for kernel in now.sample.kernels}


def _ended_between(before: Observation, now: Observation) -> list[_Ended]:
    if now.sample.processes is before.sample.processes:
        return []
    living = {use.process.pid for use in now.sample.processes}
    in_trees = [
        _Ended(use, tree.kernel if tree.kind == "kernel" else None, before)
        for tree in before.trees.values()
        for use in tree.processes
        if use.process.pid not in living
    ]
    crowd = before.crowd.processes
    return in_trees + [_Ended(use, None, before) for use in crowd if use.process.pid not in living]


def _suspected_kernels(ended: list[_Ended], sample: Sample) -> tuple[list[int], int]:
    """Their PIDs, the likeliest first, and the size of that one."""
    sizes = {each.use.process.pid: each.resident for each in ended if each.is_kernel}
    pids = [
        kernel.pid for kernel, status in sample.kernel_exits if kernel.pid and status == -_SIGKILL
    ]
    # A kernel's status may come a sample later than its end, or without its ever being seen.
    pids += [kernel.pid for kernel in sample.kernels if kernel.pid in sizes]
    pids.sort(key=lambda pid: -sizes.get(pid, 0))  # The OOM killer takes the biggest.
    return pids, sizes.get(pids[0], 0) if pids else 0


def _rise(before: OomKills | None, after: OomKills | None) -> int:
    if before is None or after is None or before.cgroup != after.cgroup:
        return 0
    return max(after.total - before.total, 0)


def _unseen_victim(before: Observation, now: Observation) -> list[ProcessKilled]:
    """For a process that started, grew and was killed between two samples."""
    kills = now.sample.oom_kills
    if kills is None or kills.cgroup is None:  # On the whole machine it could be anyone's.
        return []
    biggest = before.snapshot.memory.biggest_consumer
    if biggest and biggest.kind == "other":
        return []
    active = [info for info, figures in now.kernels if figures.active]
    if not active and now.snapshot.memory.scope != "cgroup":
        return []
    return [_process_killed(before, active[0] if len(active) == 1 else None, None)]


def _process_killed(
    when: Observation, kernel: KernelInfo | None, use: ProcessUse | None
) -> ProcessKilled:
    killer = _limit_reached(when)
    return ProcessKilled(
        memory=MemoryAtTheTime.of(when.snapshot.memory),
        kernel_id=kernel.id if kernel else None,
        paths=kernel.paths if kernel else (),
        limit=killer.limit if killer else None,
        limit_source=killer.source if killer else None,
        last_memory=use.memory if use else None,
        pid=use.process.pid if use else None,
        name=use.process.name if use else None,
    )


def _limit_reached(when: Observation) -> Candidate | None:
    killer, memory = nearest_killer(when.sample), when.snapshot.memory
    # A declared limit may be enforced where we cannot see, as under gVisor or by a watchdog.
    far_from_killer = killer is None or (killer.headroom or 0) > killer.limit * 0.3
    if far_from_killer and memory.level != "ok":
        return tightest(list_candidates(when.sample, memory.own))
    return killer


def _signal_behind(status: int, *, has_children: bool) -> int | None:
    if status < 0:
        return -status
    # A wrapper script exits with 128 plus the signal that ended the real kernel.
    passed_on = _signal_name(status - 128) in (*_CRASHES, "SIGKILL", "SIGTERM")
    return status - 128 if has_children and passed_on else None


def _cause(status: int, signal_number: int | None) -> Cause:
    if signal_number is not None:
        return "crashed" if _signal_name(signal_number) in _CRASHES else "killed"
    return "crashed" if status >= _WINDOWS_CRASH else "exited"


def _signal_name(number: int | None) -> str | None:
    try:
        return signal.Signals(number or 0).name
    except ValueError:
        return None
