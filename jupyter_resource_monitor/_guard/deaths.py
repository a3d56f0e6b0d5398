"""Explains the deaths that the guard brought about, which would otherwise read as others."""

from __future__ import annotations

import time
from dataclasses import replace

from .._deaths.ended_processes import KILLED_STATUSES
from .._deaths.events import KernelDied, ProcessKilled
from .._sampling.events import Rule
from .events import AllocationRefused
from .suspect import Suspect

_KILLED_WITHIN_SECONDS, _ABORTED_WITHIN_SECONDS = 60, 10


def process_ended(suspect: Suspect, rule: Rule) -> ProcessKilled:
    return ProcessKilled(
        **suspect.event_fields(rule, last_memory=suspect.memory),
        pid=suspect.process.pid,
        name=suspect.process.name,
        program=suspect.program,
        worker=suspect.is_worker,
        certain=True,
        ended_by_guard=True,
    )


def explain(
    death: KernelDied,
    ended: tuple[float, Suspect, Rule] | None,
    refusal: AllocationRefused | None,
) -> KernelDied:
    """`ended` says when the guard killed it, and `refusal` is one that no error has followed."""
    as_memory = replace(death, cause="out_of_memory", probably_out_of_memory=False)
    was_killed = death.signal_name == "SIGKILL" or death.exit_code in KILLED_STATUSES
    if ended and was_killed and time.monotonic() - ended[0] < _KILLED_WITHIN_SECONDS:
        _, suspect, rule = ended
        peak = max(death.peak_memory or 0, suspect.tree_memory)
        fields = suspect.event_fields(rule)
        return replace(as_memory, **fields, peak_memory=peak, ended_by_guard=True)
    if refusal and death.signal_name == "SIGABRT" and refusal.age < _ABORTED_WITHIN_SECONDS:
        # The refusal was measured at the very end, and against the limit that caused it.
        names = ("rule", "memory", "limit", "limit_source", "last_memory", "last_memory_time")
        fields = {name: getattr(refusal, name) for name in names}
        peak = max(death.peak_memory or 0, refusal.last_memory or 0)
        return replace(as_memory, **fields, peak_memory=peak, allocation_refused=True)
    return death
