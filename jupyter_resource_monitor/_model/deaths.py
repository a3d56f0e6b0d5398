"""Explains why a kernel or one of its workers ended.

The OOM killer leaves only a counter. Each rise of it is claimed by one process that ended then.
"""

from __future__ import annotations

import signal
from typing import NamedTuple

from .._sources.quantities import MIB
from .builder import Observation
from .endings import Ended, Endings, Gone
from .events import Cause, Event, KernelDied, MemoryAtTheTime, ProcessKilled
from .kernels import ACTIVE_CORES
from .memory import Candidate, list_candidates, nearest_killer, tightest
from .sample import KernelExit, KernelInfo, OomKills, ProcessUse, Sample
from .snapshot import Kernel

_SIGKILL = 9  # Windows has no signal.SIGKILL.
_SHELLS_SIGKILL = 128 + _SIGKILL
_KILLED_STATUSES = (-_SIGKILL, _SHELLS_SIGKILL)
_CRASHES = {"SIGSEGV", "SIGABRT", "SIGBUS", "SIGILL", "SIGFPE", "SIGTRAP", "SIGSYS"}
_WINDOWS_CRASH = 0xC0000000
# Long enough to learn whether the kernel outlived its worker.
_SETTLE_SECONDS = 0.5
_MOST_WORKERS_REPORTED = 10
_SMALLEST_SUSPECT = 8 * MIB
# A worker last seen longer ago than this may simply have finished since.
_RECENT_SECONDS = 2


class _Claim(NamedTuple):
    clock: float
    event: ProcessKilled


class Deaths:
    def __init__(self) -> None:
        self._before: Observation | None = None
        self._last_alive: dict[str, tuple[int | None, Kernel, Observation]] = {}
        self._endings = Endings()
        self._unexplained = Gone([], {})
        self._killed_kernels: set[int] = set()
        self._worker_claims: list[_Claim] = []

    def update(self, now: Observation) -> list[Event]:
        before, self._before = self._before or now, now
        sample = now.sample
        ended = self._endings.between(before, now)
        kills = _rise(before.sample.oom_kills, sample.oom_kills)
        if kills:
            self._claim(kills, ended, before, now)
        # A kill just after the counter was read shows in it only next time.
        self._unexplained = Gone([], {}) if kills else ended

        deaths: list[Event] = [self._explain(gone, before) for gone in sample.kernel_exits]
        settled = [
            c for c in self._worker_claims if deaths or sample.clock - c.clock >= _SETTLE_SECONDS
        ]
        self._worker_claims = self._worker_claims[len(settled) :]
        self._remember(now)
        return [*(claim.event for claim in settled), *deaths]

    def _claim(self, kills: int, ended: Gone, before: Observation, now: Observation) -> None:
        sizes = self._unexplained.kernel_sizes | ended.kernel_sizes
        kernel_pids, kernel_size = _suspected_kernels(sizes, now.sample)
        workers = sorted(ended.workers, key=lambda worker: -worker.resident)

        # Workers claim first. But a kernel's helpers end along with it, and must not rob it.
        kernel_ended_first = not self._unexplained.kernel_sizes.keys().isdisjoint(kernel_pids)
        first: list[Ended] = []
        rest: list[Ended] = []
        for worker in workers:
            ahead = not kernel_ended_first and _is_likelier_victim(worker, kernel_size)
            (first if ahead and len(first) < kills else rest).append(worker)
        claiming_kernels = kernel_pids[: kills - len(first)]
        self._killed_kernels.update(claiming_kernels)
        left = kills - len(first) - len(claiming_kernels)
        victims = first + [*rest, *self._unexplained.workers][:left]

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
        out_of_memory = status in _KILLED_STATUSES and kernel.pid in self._killed_kernels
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


def _is_likelier_victim(worker: Ended, kernel_size: int) -> bool:
    """Than a kernel that ended with it: it was just seen, and could have outgrown the kernel."""
    sample, size = worker.before.sample, worker.resident
    if sample.processes_age > _RECENT_SECONDS:
        return False
    killer = nearest_killer(sample)
    room = killer.headroom if killer and killer.headroom is not None else kernel_size
    at_work = (worker.use.cpu or 0) >= ACTIVE_CORES and size >= _SMALLEST_SUSPECT
    return size + room >= kernel_size and (at_work or size >= kernel_size / 2)


def _suspected_kernels(sizes: dict[int, int], sample: Sample) -> tuple[list[int], int]:
    """Their PIDs, the likeliest first, and the size of that one."""
    exits = sample.kernel_exits
    pids = [kernel.pid for kernel, status in exits if kernel.pid and status in _KILLED_STATUSES]
    # A kernel's status may come some samples later than its end.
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
