"""Reads how much memory is left before a kill, quickly enough to do it every millisecond."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from .._common.figures import Source
from .._common.units import GIB, MIB
from .._os.cgroup import Cgroups
from .._os.system import Process, System
from .._processes.scan import Scan
from .._resources.memory.limits import MemoryCandidate, nearest_killer, usable_swap
from .._resources.memory.reader import MemoryReader, MemoryReading
from .._resources.resource import Sample
from .._sampling.snapshot import Observation
from .sizes import present_sizes

_SEARCH_SECONDS = 1.0
_FASTEST_BYTES_A_SECOND = 12 * GIB


class Headroom(NamedTuple):
    """What is left under the limit that would be reached first, usable swap included."""

    left: int
    """Negative where a declared limit has been passed."""
    limit: int
    source: Source
    shared: int | None = None
    """What /dev/shm and other tmpfs hold, where that counts against this limit."""

    @property
    def margin(self) -> int:
        """The guard acts only when less than this is left. Work that stays under 96% never is."""
        return int(max(min(32 * MIB, self.limit * 0.038), self.limit * 0.01))

    @property
    def seconds_to_margin(self) -> float:
        """How long the fastest growth that we allow for would take to reach the margin."""
        return (self.left - self.margin) / _FASTEST_BYTES_A_SECOND

    @property
    def pause_below(self) -> int:
        """Down to here, an interrupted cell may finish the step that it is in."""
        return self.margin // 4

    @property
    def allowed_excess(self) -> int:
        """How far the limit may be passed during a pause. Passing a declared one kills nothing."""
        return 0 if self.source in ("cgroup", "host") else self.margin

    @property
    def last_resort(self) -> int:
        """Down to here, an interrupted kernel may go on if it is being refused more memory."""
        return self.margin // 8

    @property
    def end_below(self) -> int:
        """Below this, a paused process is ended without waiting if memory goes on filling."""
        return self.last_resort - self.allowed_excess

    @property
    def last_resort_while_freeing(self) -> int:
        """To free memory, a kernel first takes a little."""
        return MIB - self.allowed_excess


def nearer_of(declared: Headroom, real: Headroom | None) -> Headroom:
    """Return the one under which a paused process would have to be ended first."""
    return min(real or declared, declared, key=lambda each: each.left - each.end_below)


def can_protect(now: Observation, enforce_declared_limit: bool) -> bool:
    """Return whether the guard can act on the limit that the snapshot shows."""
    memory = now.snapshot.memory
    if memory.limit is None or not memory.enforced:
        return memory.limit is not None and enforce_declared_limit
    # Without the cgroup's own use, as under gVisor, its headroom cannot be read quickly.
    is_readable = memory.source != "cgroup" or memory.scope == "cgroup"
    return (
        memory.kills
        and is_readable
        and usable_swap(now.sample) < Headroom(0, memory.limit, "host").margin
    )


class HeadroomReader:
    """It has open files of its own, so that it never waits for the sampler."""

    def __init__(
        self,
        system: System,
        read_processes: Callable[[], Mapping[int, Process]],
        enforce_declared_limit: bool,
    ) -> None:
        self._system, self._cgroups = system, Cgroups()
        self._read_processes = read_processes
        self._enforce_declared_limit = enforce_declared_limit
        self._nearest: MemoryCandidate | None = None
        self._real: Headroom | None = None
        self._search_due = self._reread_due = -math.inf
        self._sizes: Mapping[int, int] = {}
        self._size_stamp: object | None = None

    def read(self, latest: Sample) -> Headroom | None:
        clock = time.monotonic()
        searches = clock >= self._search_due
        declared = latest.declared_memory if self._enforce_declared_limit else None
        # A near declared limit brings many looks, of which a far real limit needs few.
        if searches or declared is None or clock >= self._reread_due:
            self._real = self._search() if searches else self._reread()
            self._reread_due = clock + (self._real.seconds_to_margin if self._real else 0)
        if declared is None:
            return self._real
        stamp = self._system.size_stamp(self._sizes.keys())
        if searches or stamp is None or stamp != self._size_stamp:
            self._size_stamp = stamp
            self._sizes = present_sizes(latest.scan, self._read_processes())
        limit = int(declared.amount)
        headroom = Headroom(limit - sum(self._sizes.values()), limit, declared.source)
        return nearer_of(headroom, self._real)

    def close(self) -> None:
        self._cgroups.close()

    def _search(self) -> Headroom | None:
        """Read every limit, and remember which is nearest."""
        self._cgroups.follow([])
        machine, limits = self._system.machine(), self._cgroups.memory_limits([])
        swap_room = self._cgroups.swap_room() if machine.swap_free else None
        readings: dict[Any, Any] = {MemoryReader: MemoryReading(limits, swap_room)}
        sample = Sample(0, 0, Scan(0), machine=machine, readings=readings)
        nearest = self._nearest = nearest_killer(sample)
        swap = usable_swap(sample)
        # Where swap is in use, the next read has to ask for it too.
        self._search_due = time.monotonic() + (0 if swap else _SEARCH_SECONDS)
        if nearest is None:
            return None
        shared = nearest.charge.shared if nearest.charge else machine.shared
        return Headroom((nearest.headroom or 0) + swap, nearest.limit, nearest.source, shared)

    def _reread(self) -> Headroom | None:
        """Read only the use under the nearest limit, which costs a fifth as much."""
        nearest = self._nearest
        if nearest and nearest.where:
            if charge := self._cgroups.memory_charge(nearest.where):
                return Headroom(nearest.limit - charge.used, nearest.limit, "cgroup", charge.shared)
        elif nearest and (machine := self._system.machine()).memory_available is not None:
            return Headroom(machine.memory_available, nearest.limit, "host", machine.shared)
        return self._search()
