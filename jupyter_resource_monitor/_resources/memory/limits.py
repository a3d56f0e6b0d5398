"""Every limit on memory, which of them applies, and which would kill first."""

from __future__ import annotations

from typing import NamedTuple

from ..._common.figures import Source
from ..._common.units import KIB
from ..._os.cgroup.memory import Charge
from ..resource import Sample
from .reader import MemoryReader

_LARGEST_PAGE = 64 * KIB


class MemoryCandidate(NamedTuple):
    limit: int
    source: Source
    enforced: bool
    kills: bool
    headroom: int | None
    charge: Charge | None = None
    where: str | None = None


def memory_candidates(sample: Sample, own: int | None) -> list[MemoryCandidate]:
    candidates = []
    for limit, kills, charge, where in sample.reading(MemoryReader).limits:
        headroom = _headroom(limit, charge.used if charge else own)
        candidates.append(MemoryCandidate(limit, "cgroup", True, kills, headroom, charge, where))
    if declared := sample.declared_memory:
        limit = int(declared.amount)
        candidates.append(
            MemoryCandidate(limit, declared.source, False, False, _headroom(limit, own))
        )
    machine = sample.machine
    if commit := machine.commit:
        candidates.append(MemoryCandidate(commit.limit, "commit", True, False, commit.available))
    elif total := machine.memory_total:
        kills, headroom = machine.kills_when_full, machine.memory_available
        if not kills and own is not None:
            # macOS frees memory by compressing ours, so some is available however much we use.
            headroom = min(max(total - own, 0), total if headroom is None else headroom)
        candidates.append(MemoryCandidate(total, "host", True, kills, headroom))
    return candidates


def tightest_memory(candidates: list[MemoryCandidate]) -> MemoryCandidate | None:
    """Return the lowest limit. A tie goes to one that is enforced, then kills, then is fullest."""
    if not candidates:
        return None
    # Linux rounds a limit to whole pages, so limits within a page of each other are tied.
    lowest = min(candidate.limit for candidate in candidates)
    tied = [candidate for candidate in candidates if candidate.limit - lowest < _LARGEST_PAGE]
    return min(
        tied, key=lambda c: (not c.enforced, not c.kills, c.source == "host", c.headroom or 0)
    )


def nearest_killer(sample: Sample) -> MemoryCandidate | None:
    """Return, of the limits that end a process, the one with the least headroom."""
    killers = [c for c in memory_candidates(sample, None) if c.kills and c.headroom is not None]
    return min(killers, key=lambda candidate: candidate.headroom or 0, default=None)


def usable_swap(sample: Sample) -> int:
    room = sample.reading(MemoryReader).swap_room
    return sample.machine.swap_free if room is None else min(sample.machine.swap_free, room)


def headroom_before_kill(sample: Sample) -> int:
    """Return what is left under the limit that would kill first, usable swap included."""
    killer = nearest_killer(sample)
    return (killer.headroom or 0) + usable_swap(sample) if killer else 0


def _headroom(limit: int, used: int | None) -> int | None:
    return None if used is None else max(limit - used, 0)
