"""Each process's memory with shared pages counted once, reading PSS as seldom as it can.

PSS costs about 13 ms for each GiB that each process maps. A process that shares nothing needs
none: its resident size is the answer. The others are measured in groups, on another thread and
within a budget. Between measurements, growth in resident size counts as private.
"""

from __future__ import annotations

import mmap
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import Future
from typing import NamedTuple

from .._sources.quantities import MIB
from .._sources.system import Process, Share, System
from .background import Worker, wait_briefly
from .budget import Budget
from .estimates import Settled, estimate_family

USUAL_SHARE_OF_CORE = 0.007
_BUDGET_BURST_SECONDS = 1.5
_NEGLIGIBLE_SHMEM = MIB
_TOLERATED_BYTES, _TOLERATED_SHARE = 4 * MIB, 0.01
_DISTRUST_AFTER_SECONDS = 60
_SETTLED_SECONDS = _LONGEST_REST_SECONDS = 30
_MOST_NOISE = 10
"""As a multiple of what is tolerated."""
_SHMEM_GROUP = -1


class _Measurement(NamedTuple):
    clock: float
    sharing: int | None
    members: dict[int, tuple[Process, Share | None]]
    rest: float = 0
    """Seconds in which a small change is put down to noise, since readings found nothing new."""

    @property
    def counted_twice(self) -> int:
        """By resident sizes. The estimate between readings takes this to stay as it is."""
        return sum(
            process.resident - sum(share) for process, share in self.members.values() if share
        )


class Shares:
    def __init__(
        self, system: System, clock: Callable[[], float], share_of_core: float = USUAL_SHARE_OF_CORE
    ) -> None:
        self._system, self._clock = system, clock
        self._worker = Worker("pss")
        self._pending: Future[tuple[dict[int, _Measurement], float]] | None = None
        self._measured: dict[int, _Measurement] = {}
        self._budget = Budget(share_of_core, _BUDGET_BURST_SECONDS, clock)
        self._settled: Settled | None = None

    def estimate(
        self, processes: Collection[Process], machine_anonymous: int | None, patience: float
    ) -> Mapping[int, Share]:
        """By PID. A process whose memory cannot be read is left out."""
        settled, now = self._settled, self._clock()
        if settled and now < settled.until and settled.follow(processes):
            return settled.shares
        families: dict[int, list[Process]] = {}
        resident = 0
        for process in processes:
            if process.anonymous is not None:
                families.setdefault(process.address_space, []).append(process)
                resident += process.anonymous
        groups = _group(families)
        # Private growth leaves this as it is. Copying a shared page raises it.
        sharing = None if machine_anonymous is None else machine_anonymous - resident
        is_up_to_date = self._keep_measured(groups, sharing, patience)
        shares = self._combine(families, groups)
        self._settled = None
        if is_up_to_date:
            self._settled = Settled(processes, groups, shares, now + _SETTLED_SECONDS)
        return shares

    def close(self) -> None:
        self._worker.close()

    def _combine(
        self, families: Mapping[int, list[Process]], groups: Mapping[int, list[Process]]
    ) -> dict[int, Share]:
        known = {
            pid: entry
            for measured in self._measured.values()
            for pid, entry in measured.members.items()
        }
        shares: dict[int, Share] = {}
        for family in families.values():
            if len(family) == 1 and family[0].pid not in known:
                shares[family[0].pid] = Share(family[0].anonymous or 0, 0)
            else:
                shares.update(estimate_family(family, known))
        if holders := groups.get(_SHMEM_GROUP):
            largest = max(holders, key=lambda process: process.shmem)
            missing = largest.shmem - sum(shares[process.pid].shmem for process in holders)
            anonymous, shmem = shares[largest.pid]
            shares[largest.pid] = Share(anonymous, shmem + max(missing, 0))
        return shares

    def _keep_measured(
        self, groups: Mapping[int, list[Process]], sharing: int | None, patience: float
    ) -> bool:
        """Returns whether no measurement is due or under way."""
        if self._pending is not None:  # It may be out of date, and would hold up the next.
            wait_briefly(self._pending, patience)
        self._collect()
        now = self._clock()
        due = {
            key: members
            for key, members in groups.items()
            if _is_due(members, self._measured.get(key), sharing, now)
        }
        if due and self._pending is None and self._budget.has_any_left():
            self._pending = self._worker.submit(lambda: self._measure(due, sharing, now))
            wait_briefly(self._pending, patience)
            self._collect()
        for key in self._measured.keys() - groups.keys():
            del self._measured[key]
        return not due and self._pending is None

    def _collect(self) -> None:
        if self._pending is not None and self._pending.done():
            pending, self._pending = self._pending, None
            measurements, cost = pending.result()
            for key, measured in measurements.items():
                self._measured[key] = measured._replace(
                    rest=_rest(self._measured.get(key), measured)
                )
            self._budget.spend(cost)

    def _measure(
        self, groups: Mapping[int, list[Process]], sharing: int | None, clock: float
    ) -> tuple[dict[int, _Measurement], float]:
        started = time.thread_time()
        measurements = {}
        for key, members in groups.items():
            entries = {}
            for member in members:
                share = self._system.share(member.pid)
                # Read again, or what it gained while it waited its turn would count twice.
                if process := self._system.process(member.pid):
                    entries[member.pid] = (process, share)
            measurements[key] = _Measurement(clock, sharing, entries)
        return measurements, time.thread_time() - started


def _group(families: Mapping[int, list[Process]]) -> dict[int, list[Process]]:
    """The sets that must be measured together, since a change to one member moves the others."""
    groups: dict[int, list[Process]] = {}
    for key, family in families.items():
        if max(process.shmem for process in family) > _NEGLIGIBLE_SHMEM:
            groups.setdefault(_SHMEM_GROUP, []).extend(family)
        elif len(family) > 1:
            groups[key] = family
    return groups


def _is_due(
    members: Sequence[Process], measured: _Measurement | None, sharing: int | None, now: float
) -> bool:
    if measured is None or len(members) != len(measured.members):
        return True
    touched = shmem_moved = 0
    for process in members:
        if process.pid not in measured.members:
            return True
        then = measured.members[process.pid][0]
        resident = process.anonymous or 0
        touched += (process.faults - then.faults) * mmap.PAGESIZE
        touched += abs(resident - (then.anonymous or 0))
        shmem_moved += abs(process.shmem - then.shmem)
    tolerated = _tolerated(members)
    if shmem_moved > tolerated:
        return True
    if sharing is None or measured.sharing is None:
        return touched > tolerated or now - measured.clock > _DISTRUST_AFTER_SECONDS
    noise = tolerated * (_MOST_NOISE if now - measured.clock < measured.rest else 1)
    return touched > tolerated and (
        abs(sharing - measured.sharing) > noise or now - measured.clock > _DISTRUST_AFTER_SECONDS
    )


def _rest(before: _Measurement | None, after: _Measurement) -> float:
    """`sharing` is the whole machine's, so other programs' work can call for readings in vain."""
    if before is None or before.members.keys() != after.members.keys():
        return 0
    members = [process for process, _ in after.members.values()]
    if abs(after.counted_twice - before.counted_twice) > _tolerated(members):
        return 0
    return min(max(before.rest * 2, 4), _LONGEST_REST_SECONDS)


def _tolerated(members: Sequence[Process]) -> float:
    largest = max((process.anonymous or 0 for process in members), default=0)
    return max(_TOLERATED_BYTES, largest * _TOLERATED_SHARE)
