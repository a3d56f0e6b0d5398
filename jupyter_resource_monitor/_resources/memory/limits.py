"""Every limit on memory, which of them applies, and which would kill first."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..._common.figures import Source
from ..._common.units import KIB
from ..._os.cgroup.memory import Charge
from ..resource import Sample
from .reader import MemoryReader

_LARGEST_PAGE = 64 * KIB
# The kubelet limits all pods together to what the node can give them. A pod's cgroup is below that.
_ALL_PODS = re.compile(r"kubepods(?!.*[/-]pod)")


class MemoryCandidate(NamedTuple):
    limit: int
    source: Source
    enforced: bool
    kills: bool
    headroom: int | None
    charge: Charge | None = None
    where: str | None = None
    inherited: bool = False


def memory_candidates(sample: Sample, own: int | None) -> list[MemoryCandidate]:
    candidates, reading = [], sample.reading(MemoryReader)
    for limit, kills, charge, where, inherited in reading.limits:
        headroom = _headroom(limit, charge.used if charge else own)
        candidates.append(
            MemoryCandidate(limit, "cgroup", True, kills, headroom, charge, where, inherited)
        )
    if declared := sample.declared_memory:
        limit, kills = int(declared.amount), declared.kills
        candidates.append(
            MemoryCandidate(limit, declared.source, kills, kills, _headroom(limit, own))
        )
    machine = sample.machine
    if commit := machine.commit:
        candidates.append(MemoryCandidate(commit.limit, "commit", True, False, commit.available))
    elif total := machine.memory_total:
        kills, headroom = machine.kills_when_full, machine.memory_available
        if headroom is not None:
            headroom = max(headroom - reading.daemons.memory_floor, 0)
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
        tied, key=lambda c: (not c.enforced, not c.kills, c.source != "cgroup", c.headroom or 0)
    )


def nearest_killer(sample: Sample) -> MemoryCandidate | None:
    """Return, of the limits that end a process, the one with the least headroom."""
    return min(_killers(sample), key=lambda candidate: candidate.headroom or 0, default=None)


def usable_swap(sample: Sample) -> int:
    """Return how much can be taken beyond the nearest killer's headroom, by swapping."""
    killers = _killers(sample)
    if not killers:
        return _swap_before_kill(sample, "host")
    first_kill = min((c.headroom or 0) + _swap_before_kill(sample, c.source) for c in killers)
    return first_kill - min(c.headroom or 0 for c in killers)


def headroom_before_kill(sample: Sample) -> int:
    """Return what is left under the limit that would kill first, usable swap included."""
    killer = nearest_killer(sample)
    return (killer.headroom or 0) + usable_swap(sample) if killer else 0


def something_acts_first(sample: Sample) -> bool:
    """Return whether the limit is the machine's, and the kubelet or systemd-oomd acts before it."""
    reading, shown = sample.reading(MemoryReader), tightest_memory(memory_candidates(sample, None))
    if shown is None:
        return False
    if shown.source == "host":
        return reading.in_pod or reading.daemons.oomd_watches_us
    # A pod's own limit is repeated on its containers, so one that is only inherited is the node's.
    return reading.in_pod and (shown.inherited or bool(_ALL_PODS.search(shown.where or "")))


def _killers(sample: Sample) -> list[MemoryCandidate]:
    return [c for c in memory_candidates(sample, None) if c.kills and c.headroom is not None]


def _swap_before_kill(sample: Sample, source: Source) -> int:
    reading, swap = sample.reading(MemoryReader), sample.machine.swap_free
    if source == "host":
        swap = max(swap - reading.daemons.swap_floor, 0)
    elif not reading.swaps_at_limit:
        return 0
    return swap if reading.swap_room is None else min(swap, reading.swap_room)


def _headroom(limit: int, used: int | None) -> int | None:
    return None if used is None else max(limit - used, 0)
