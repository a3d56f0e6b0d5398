"""Turns a remote kernel's latest report into its figures now, or into the event of its death."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from ..._deaths.events import KernelDied
from ..._remote.report import Report
from ..._resources.levels import is_short
from ..._sampling.events import MemoryAtTheTime
from ..._sampling.remote_kernels import RemoteKernel, RemoteState

_STALE_AFTER_SECONDS = 12
"""A kernel that is at work reports at least every 5 s."""
_IMMINENT_SECONDS = 5
_UNMEASURED = MemoryAtTheTime(None, None, None, "host", None, "ok")


class Reported(NamedTuple):
    report: Report
    time: float
    """When it was made, on our clock."""
    peak: int | None
    """The most that this process of the kernel's has been seen to hold."""


def figures_of(kernel_id: str, last: Reported, now: float, *, is_cut_off: bool) -> RemoteKernel:
    report = last.report
    memory, cpu, gpus = report.memory, report.cpu, report.gpus
    state: RemoteState = "live" if now - last.time < _STALE_AFTER_SECONDS else "stale"
    if is_cut_off or report.waiting or not report.running:
        state = "unreachable" if is_cut_off else "resting"
    if state != "live":  # Memory is probably still held, but old rates say nothing of the present.
        memory = replace(memory, seconds_to_limit=None)
        cpu = replace(cpu, used=None, throttled=None, others=None, busy_threads=None, level="ok")
        gpus = tuple(replace(gpu, utilization=None, temperature=None, power=None) for gpu in gpus)
    return RemoteKernel(kernel_id, state, round(last.time, 3), memory, cpu, gpus, report.problems)


def death_of(
    kernel_id: str, paths: tuple[str, ...], last: Reported | None, *, was_heard: bool
) -> KernelDied:
    """A gateway tells at most that the kernel died, so the last report is all the evidence."""
    memory = last.report.memory if last else None
    was_short = memory is not None and (
        is_short(memory.used, memory.available, memory.level)
        or (memory.seconds_to_limit is not None and memory.seconds_to_limit < _IMMINENT_SECONDS)
    )
    return KernelDied(
        memory=MemoryAtTheTime.of(memory) if memory else _UNMEASURED,
        kernel_id=kernel_id,
        paths=paths,
        limit=memory.limit if memory else None,
        limit_source=memory.source if memory else None,
        last_memory=memory.own if memory else None,
        last_memory_time=round(last.time, 3) if last else None,
        peak_memory=last.peak if last else None,
        cause="unknown",
        probably_out_of_memory=was_short and was_heard,
        signal=None,
        signal_name=None,
        exit_code=None,
        failed_to_start=False,
        full_disk=None,
        biggest_other=None,
        remote=True,
    )
