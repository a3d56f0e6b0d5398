"""Reads how much memory is left before a kill, quickly enough to do it every millisecond."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from .._common.figures import Source
from .._common.units import GIB
from .._os.cgroup import Cgroups
from .._os.system import Process, System
from .._processes.scan import Scan
from .._resources.memory.limits import (
    MemoryCandidate,
    nearest_killer,
    something_acts_first,
    usable_swap,
)
from .._resources.memory.reader import MemoryReader
from .._resources.resource import Sample
from .._sampling.snapshot import Observation
from .rules import MARGIN, UNCHECKED_MARGIN
from .sizes import present_sizes

_SEARCH_SECONDS = 1.0
FASTEST_GROWTH = 12 * GIB
"""In bytes a second."""


class Headroom(NamedTuple):
    """What is left under the limit that would be reached first, usable swap included."""

    left: int
    """Negative where a declared limit has been passed."""
    limit: int
    source: Source
    shared: int | None = None
    """What /dev/shm and other tmpfs hold, where that counts against this limit."""

    @property
    def is_real(self) -> bool:
        return self.source in ("cgroup", "host")

    def seconds_to_margin(self, bytes_a_second: int = FASTEST_GROWTH) -> float:
        return (self.left - UNCHECKED_MARGIN) / bytes_a_second


def nearer_of(declared: Headroom, real: Headroom | None) -> Headroom:
    """A declared limit can be passed, so a real one comes first once it is near."""
    return real if real and real.left < max(declared.left, MARGIN) else declared


def can_protect(now: Observation, enforce_declared_limit: bool) -> bool:
    """Return whether the guard can act on the limit that the snapshot shows."""
    memory = now.snapshot.memory
    has_unseen = any(gpu.shares_system_memory and gpu.memory_own for gpu in now.snapshot.gpus)
    if has_unseen or something_acts_first(now.sample):
        return False
    if memory.limit is None or not memory.enforced:
        return memory.limit is not None and enforce_declared_limit
    # Without the cgroup's own use, as under gVisor, its headroom cannot be read quickly.
    is_readable = memory.source != "cgroup" or memory.scope == "cgroup"
    return memory.kills and is_readable and usable_swap(now.sample) < MARGIN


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
        declared = latest.declared_memory
        if declared and not (declared.kills or self._enforce_declared_limit):
            declared = None
        # A near declared limit brings many looks, of which a far real limit needs few.
        if searches or declared is None or clock >= self._reread_due:
            self._real = self._search(latest) if searches else self._reread(latest)
            self._reread_due = clock + (self._real.seconds_to_margin() if self._real else 0)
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

    def _search(self, latest: Sample) -> Headroom | None:
        """Read every limit, and remember which is nearest."""
        self._cgroups.follow([])
        machine, limits = self._system.machine(), self._cgroups.memory_limits([])
        swap_room = self._cgroups.swap_room() if machine.swap_free else None
        reading = latest.reading(MemoryReader)._replace(limits=limits, swap_room=swap_room)
        readings: dict[Any, Any] = {MemoryReader: reading}
        sample = Sample(0, 0, Scan(0), machine=machine, readings=readings)
        nearest = self._nearest = nearest_killer(sample)
        swap = usable_swap(sample)
        # Where swap is in use, the next read has to ask for it too.
        self._search_due = time.monotonic() + (0 if swap else _SEARCH_SECONDS)
        if nearest is None:
            return None
        shared = nearest.charge.shared if nearest.charge else machine.shared
        return Headroom((nearest.headroom or 0) + swap, nearest.limit, nearest.source, shared)

    def _reread(self, latest: Sample) -> Headroom | None:
        """Read only the use under the nearest cgroup's limit, which costs a fifth as much."""
        nearest = self._nearest
        if nearest and nearest.where and (charge := self._cgroups.memory_charge(nearest.where)):
            return Headroom(nearest.limit - charge.used, nearest.limit, "cgroup", charge.shared)
        return self._search(latest)
