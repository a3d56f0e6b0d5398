"""Each process's memory, with the pages that several processes share counted once.

Linux calls that figure PSS. Reading it costs about 13 ms for each GiB that a process maps, so it is
read as seldom as can be. A process that shares nothing needs no reading: its resident size is the
answer. The others are read in groups, on another thread and within the budget. Between readings,
growth in resident size is taken to be private.

A reading can be wrong with no sign of it. A fork that is ending, or that lives too briefly to be
seen, takes its part of every common page. So a group is read until two readings agree.
"""

from __future__ import annotations

import mmap
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from ..._common.slow_calls import SlowCall
from ..._common.units import MIB
from ..._os.system import Process, Pss, System
from .budget import Budget

_NEGLIGIBLE_SHMEM = MIB
_TOLERATED_BYTES, _TOLERATED_FRACTION = 4 * MIB, 0.01
_DISTRUST_AFTER_SECONDS = 60
_CONFIRM_AFTER_SECONDS = 2
_SHMEM_GROUP = -1

_Members = dict[int, tuple[Process, Pss | None]]
"""By PID, each process as it was when its PSS was read, and that PSS."""


class _Reading(NamedTuple):
    clock: float
    unshared_elsewhere: int | None
    """The machine's anonymous memory, less our resident sizes. Private growth leaves this as it
    is, while copying a shared page raises it."""
    members: _Members
    is_confirmed: bool = False
    """Whether the reading before it, taken a while earlier, gave the same result."""


class ProcessMemory:
    def __init__(self, system: System, clock: Callable[[], float], budget: Budget) -> None:
        self._system, self._clock, self._budget = system, clock, budget
        self._readings = SlowCall[dict[int, _Reading]]("pss", {})

    def estimate(
        self, processes: Collection[Process], machine_anonymous: int | None, patience: float
    ) -> Mapping[int, Pss]:
        """Return it by PID. A process whose memory cannot be read is left out."""
        families: dict[int, list[Process]] = {}
        resident = 0
        for process in processes:
            if process.anonymous is not None:
                families.setdefault(process.address_space, []).append(process)
                resident += process.anonymous
        groups = _groups(families)
        elsewhere = None if machine_anonymous is None else machine_anonymous - resident
        self._read_if_due(groups, elsewhere, patience)

        readings = self._readings.value
        known = {
            pid: member
            for key in groups.keys() & readings.keys()
            for pid, member in readings[key].members.items()
        }
        sizes: dict[int, Pss] = {}
        for family in families.values():
            if len(family) == 1 and family[0].pid not in known:
                sizes[family[0].pid] = Pss(family[0].anonymous or 0, 0, family[0].swap)
            else:
                sizes |= _estimate_family(family, known)
        # Shared memory that no reading covers yet goes to the process that maps the most of it.
        if holders := groups.get(_SHMEM_GROUP):
            largest = max(holders, key=lambda process: process.shmem)
            missing = largest.shmem - sum(sizes[process.pid].shmem for process in holders)
            size = sizes[largest.pid]
            sizes[largest.pid] = size._replace(shmem=size.shmem + max(missing, 0))
        return sizes

    def close(self) -> None:
        self._readings.close()

    def _read_if_due(
        self, groups: Mapping[int, list[Process]], elsewhere: int | None, patience: float
    ) -> None:
        self._readings.wait(patience)  # One that is under way would hold up the next.
        if self._readings.is_running:
            return
        now = self._clock()
        kept = {key: reading for key, reading in self._readings.value.items() if key in groups}
        due = {
            key: members
            for key, members in groups.items()
            if _is_due(members, kept.get(key), elsewhere, now)
        }

        def read() -> dict[int, _Reading]:
            started = time.thread_time()
            new = {
                key: _confirm(_Reading(now, elsewhere, self._read(members)), kept.get(key))
                for key, members in due.items()
            }
            self._budget.spend(time.thread_time() - started)
            return kept | new

        if due and self._budget.allows():
            self._readings.start(read, patience)
        else:
            self._readings.value = kept

    def _read(self, members: Sequence[Process]) -> _Members:
        read: _Members = {}
        for member in members:
            pss = self._system.pss(member.pid)
            # It is read again, or what it gained while it waited its turn would count twice.
            if process := self._system.process(member.pid):
                read[member.pid] = (process, pss)
        return read


def _groups(families: Mapping[int, list[Process]]) -> dict[int, list[Process]]:
    """Return the sets that must be read together, since a change to one member moves the others."""
    groups: dict[int, list[Process]] = {}
    for key, family in families.items():
        if any(process.shmem > _NEGLIGIBLE_SHMEM for process in family):
            groups.setdefault(_SHMEM_GROUP, []).extend(family)
        elif len(family) > 1:
            groups[key] = family
    return groups


def _is_due(
    members: Sequence[Process], last: _Reading | None, elsewhere: int | None, now: float
) -> bool:
    """Return whether the last reading needs confirming, or the group has changed since."""
    if last is None or {process.pid for process in members} != last.members.keys():
        return True
    if not last.is_confirmed and now - last.clock >= _CONFIRM_AFTER_SECONDS:
        return True
    touched = shmem_moved = swap_moved = 0
    for process in members:
        then = last.members[process.pid][0]
        touched += (process.faults - then.faults) * mmap.PAGESIZE
        touched += abs((process.anonymous or 0) - (then.anonymous or 0))
        shmem_moved += abs(process.shmem - then.shmem)
        swap_moved += abs((process.swap or 0) - (then.swap or 0))
    tolerated = _tolerated(members)
    is_old = now - last.clock > _DISTRUST_AFTER_SECONDS
    if max(shmem_moved, swap_moved) > tolerated:
        return True
    if elsewhere is None or last.unshared_elsewhere is None:
        return touched > tolerated or is_old
    return touched > tolerated and (is_old or abs(elsewhere - last.unshared_elsewhere) > tolerated)


def _confirm(reading: _Reading, last: _Reading | None) -> _Reading:
    """Return the reading, marked as confirmed if the last one agrees with it."""
    if last is None or last.members.keys() != reading.members.keys():
        return reading
    difference = abs(_overlap(reading.members) - _overlap(last.members))
    agrees = difference <= _tolerated(process for process, _ in reading.members.values())
    is_apart = reading.clock - last.clock >= _CONFIRM_AFTER_SECONDS
    return reading._replace(is_confirmed=agrees and is_apart)


def _overlap(members: _Members) -> int:
    """Return how much the resident sizes count more than once, which private growth leaves alone.

    Growth during a reading does blur it, so a very busy group is read as the budget allows.
    """
    return sum(
        process.resident - pss.anonymous - pss.shmem for process, pss in members.values() if pss
    )


def _tolerated(members: Iterable[Process]) -> float:
    largest = max((process.anonymous or 0 for process in members), default=0)
    return max(_TOLERATED_BYTES, largest * _TOLERATED_FRACTION)


def _estimate_family(family: Sequence[Process], known: _Members) -> dict[int, Pss]:
    """Return the present PSS of a process and its forks, from their last readings."""
    residents = {process.pid: process.anonymous or 0 for process in family}
    eldest = min(family, key=lambda process: (process.start_time, process.parent in residents))
    sizes = {}
    for process in family:
        resident = residents[process.pid]
        then, pss = known.get(process.pid, (process, None))
        if pss is not None and then.start_time == process.start_time:
            anonymous = min(max(pss.anonymous + resident - (then.anonymous or 0), 0), resident)
            swap = process.swap
            if swap and pss.swap is not None:
                swap = min(max(pss.swap + swap - (then.swap or 0), 0), swap)
            sizes[process.pid] = Pss(anonymous, min(pss.shmem, process.shmem), swap)
        else:
            # A new fork has cost only what it holds beyond the process that it copied.
            copied = (
                0 if process is eldest else residents.get(process.parent, residents[eldest.pid])
            )
            swap = process.swap
            if swap and process is not eldest:
                swap = max(swap - (eldest.swap or 0), 0)
            sizes[process.pid] = Pss(max(resident - copied, 0), 0, swap)
    # A member that has ended, or is not read yet, counts no part of the common pages. They remain.
    largest = max(residents, key=residents.__getitem__)
    missing = residents[largest] - sum(size.anonymous for size in sizes.values())
    if missing > 0:
        sizes[largest] = sizes[largest]._replace(anonymous=sizes[largest].anonymous + missing)
    most_swapped = max(family, key=lambda process: process.swap or 0)
    missing = (most_swapped.swap or 0) - sum(size.swap or 0 for size in sizes.values())
    if missing > 0:
        size = sizes[most_swapped.pid]
        sizes[most_swapped.pid] = size._replace(swap=(size.swap or 0) + missing)
    return sizes
