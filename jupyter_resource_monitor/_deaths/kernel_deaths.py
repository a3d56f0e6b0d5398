"""Turns the ends of kernels, and rises in the OOM killer's counter, into events."""

from __future__ import annotations

from collections.abc import Sequence

from .._processes.consumers import Consumer, biggest_in_memory
from .._processes.kernels import Kernel
from .._processes.roles import program_name, roles
from .._processes.workload import KernelExit
from .._resources.levels import is_short
from .._resources.memory.limits import (
    MemoryCandidate,
    memory_candidates,
    nearest_killer,
    tightest_memory,
)
from .._sampling.events import Event, MemoryAtTheTime
from .._sampling.snapshot import Observation
from .ended_processes import KILLED_STATUSES, Ended, find_ended
from .events import KernelDied, ProcessKilled
from .exit_statuses import read_status
from .oom_victims import Victim, find_victims

_LONGEST_RUN = 6
_MOST_PROCESSES_REPORTED = 10
# earlyoom acts when a tenth of the machine's memory is left.
_MACHINE_IS_SHORT = 0.12


class KernelDeaths:
    def __init__(self) -> None:
        self.last_oom_kill: tuple[float, Observation] | None = None
        """When one of our processes was last killed for memory, and the observation before."""
        self._run: list[Observation] = []
        """The latest observation, or all since the one before a rise that is yet to be judged."""
        self._exits: dict[int | None, KernelExit] = {}
        self._last_alive: dict[int | None, tuple[Kernel, Observation]] = {}
        self._victim_kernels: set[int | None] = set()

    def update(self, now: Observation) -> list[Event]:
        run = self._run = [*self._run, now]
        self._exits |= {each.kernel.pid: each for each in now.sample.workload.kernel_exits}
        self._last_alive |= {
            info.pid: (figures, now) for info, figures in now.kernels if figures.memory is not None
        }
        # A victim may still be in the scan that came with the rise, so one more is waited for.
        if len(run) > 1 and _kills_between(run[-2], now) and len(run) < _LONGEST_RUN:
            return []
        self._run = [now]
        exits, kills = list(self._exits.values()), _kills_between(run[0], now)
        victims = find_victims(run, find_ended(run, exits), kills) if kills else []
        if victims:
            self.last_oom_kill = (run[1].sample.clock, run[0])
        kernels = [victim for victim in victims if _is_kernel(victim.process)]
        self._victim_kernels |= {each.kernel.pid for each, _ in kernels if each.kernel}
        others = [victim for victim in victims if victim not in kernels]
        events: list[Event] = [
            *map(_process_killed, others[:_MOST_PROCESSES_REPORTED]),
            *(self._explain(each, run, kill_unexplained=kills > len(victims)) for each in exits),
        ]
        running = {kernel.pid for kernel in now.sample.workload.kernels}
        self._last_alive = {pid: last for pid, last in self._last_alive.items() if pid in running}
        self._victim_kernels &= running
        self._exits = {}
        return events

    def _explain(
        self, gone: KernelExit, run: Sequence[Observation], *, kill_unexplained: bool
    ) -> KernelDied:
        kernel, status, had_started = gone
        figures, when = self._last_alive.get(kernel.pid, (None, run[0]))
        has_children = bool(figures and figures.process_count != 1)
        cause, number, name = read_status(
            status, has_children=has_children, had_started=had_started
        )
        if status in KILLED_STATUSES and kernel.pid in self._victim_kernels:
            cause = "out_of_memory"
        ended = find_ended([when, run[-1]], [gone])
        growth = sum(e.growth or 0 for e in ended if e.kernel and e.kernel.id == kernel.id)
        size = (figures.memory or 0 if figures else 0) + growth
        rival, killer = _biggest_other(when, kernel.id), _limit_reached(when)
        # Whatever kills for lack of memory picks something big.
        was_big = rival is None or rival.kind == "other" or size >= (rival.memory or 0) / 2
        probably = was_big and (
            (name == "SIGKILL" and kill_unexplained)
            or (name in ("SIGKILL", "SIGTERM") and _was_short(when, growth))
        )
        return KernelDied(
            memory=MemoryAtTheTime.of(when.snapshot.memory),
            kernel_id=kernel.id,
            paths=kernel.paths,
            limit=killer.limit if killer else None,
            limit_source=killer.source if killer else None,
            last_memory=figures.memory if figures else None,
            last_memory_time=when.snapshot.processes_time if figures else None,
            peak_memory=figures.peak_memory if figures else None,
            cause=cause,
            probably_out_of_memory=probably and cause != "out_of_memory",
            signal=number,
            signal_name=name,
            exit_code=status if status >= 0 else None,
            failed_to_start=not had_started and cause in ("exited", "crashed"),
            full_disk=_full_disk(when, run[-1], growth) if name == "SIGBUS" else None,
            biggest_other=rival,
        )


def _kills_between(before: Observation, after: Observation) -> int:
    then, now = before.oom_kills, after.oom_kills
    if then is None or now is None or then.cgroup != now.cgroup:
        return 0
    return max(now.total - then.total, 0)


def _role(ended: Ended) -> str | None:
    sample = ended.seen_in.sample
    return roles(sample.scan.processes, sample.scan.programs).get(ended.pid or 0)


def _is_kernel(ended: Ended) -> bool:
    """Return whether it was a kernel, or the real kernel behind a wrapper script."""
    kernel = ended.kernel
    if kernel is None or ended.pid == kernel.pid:
        return kernel is not None
    head = ended.seen_in.sample.scan.programs.get(kernel.pid or 0)
    return _role(ended) == "kernel" and head is not None and head.kind != "kernel"


def _process_killed(victim: Victim) -> ProcessKilled:
    ended, certain = victim
    when, kernel, use = ended.seen_in, ended.kernel, ended.use
    killer = _limit_reached(when)
    return ProcessKilled(
        memory=MemoryAtTheTime.of(when.snapshot.memory),
        kernel_id=kernel.id if kernel else None,
        paths=kernel.paths if kernel else (),
        limit=killer.limit if killer else None,
        limit_source=killer.source if killer else None,
        last_memory=use.memory if use else None,
        last_memory_time=when.snapshot.processes_time if use else None,
        pid=ended.pid,
        name=use.process.name if use else None,
        program=program_name(use, when.sample.scan.programs) if use else None,
        worker=_role(ended) == "worker",
        certain=certain,
    )


def _biggest_other(when: Observation, kernel_id: str) -> Consumer | None:
    others = [
        tree
        for tree in when.work.trees.values()
        if not (tree.kind == "kernel" and tree.kernel and tree.kernel.id == kernel_id)
    ]
    chosen = tightest_memory(memory_candidates(when.sample, when.work.totals.memory))
    return biggest_in_memory(others, chosen.charge if chosen else None, when.work.totals)


def _was_short(when: Observation, growth: int) -> bool:
    """Return whether memory was short, or the kernel's last growth can have left the machine so."""
    total, available = when.sample.machine.memory_total, when.sample.machine.memory_available
    memory = when.snapshot.memory
    if memory.pressure is not None and memory.pressure != "ok":
        return memory.level != "ok"
    return is_short(memory.used, memory.available, memory.level) or (
        total is not None
        and available is not None
        and available - growth < total * _MACHINE_IS_SHORT
    )


def _full_disk(before: Observation, after: Observation, growth: int) -> str | None:
    """Return the full disk that can explain a SIGBUS, which a write to a mapped file raises."""
    # A disk is read only every few seconds, in which a small /dev/shm can fill.
    written = growth + (before.work.totals.shared or 0)
    for disk in (*before.snapshot.disks, *after.snapshot.disks):
        if "/dev/shm" in disk.paths and disk.available is not None and disk.available <= written:
            return "/dev/shm"
        if disk.available == 0 and disk.level != "ok":  # A read-only disk has no level.
            return disk.path
    return None


def _limit_reached(when: Observation) -> MemoryCandidate | None:
    killer, memory = nearest_killer(when.sample), when.snapshot.memory
    # A declared limit may be enforced where we cannot see, as under gVisor or by a watchdog.
    far_from_killer = killer is None or (killer.headroom or 0) > killer.limit * 0.3
    if far_from_killer and is_short(memory.used, memory.available, memory.level):
        return tightest_memory(memory_candidates(when.sample, memory.own))
    return killer
