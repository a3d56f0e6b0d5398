"""Works out each cell's memory inside the kernel, as the server does for a local one."""

from __future__ import annotations

import math
import threading
import time

from .._os.native import native_system
from .._runs.meter import RunMeter
from .._runs.readings import Reading, from_sample, read_again
from .._sampling.snapshot import Observation
from .report import MOST_CELLS, ReportedCell


class CellMeter:
    """Any thread may call this. No call takes more than a millisecond or so."""

    def __init__(self) -> None:
        self._system, self._lock = native_system(), threading.Lock()
        self._latest: Reading | None = None
        self._cell: tuple[str, RunMeter] | None = None
        self._ended: dict[str, ReportedCell] = {}

    def add_sample(self, now: Observation) -> None:
        with self._lock:
            self._add(from_sample(now, now.sample.scan.processes))

    def growth(self) -> int:
        """Return how much the kernel's known processes have grown since the latest reading."""
        with self._lock:
            latest = self._latest
            return read_again(latest, self._system).memory - latest.memory if latest else 0

    def begin(self, request_id: str) -> None:
        with self._lock:
            # A cell can run others inside it, as `%%capture` does.
            if self._latest and not (self._cell and self._cell[0] == request_id):
                before = self._latest = read_again(self._latest, self._system)
                self._cell = (request_id, RunMeter(before.time, before))

    def end(self) -> None:
        with self._lock:
            if self._latest and self._cell:
                (request_id, meter), end = self._cell, time.time()
                self._add(read_again(self._latest, self._system))
                figures = meter.figures(end, math.inf, ended_alive=True)
                self._ended[request_id] = ReportedCell.of(request_id, figures)

    def take_ended(self) -> list[ReportedCell]:
        with self._lock:
            ended, self._ended = list(self._ended.values()), {}
        return ended[:MOST_CELLS]

    def close(self) -> None:
        self._system.close()

    def _add(self, now: Reading) -> None:
        if not self._latest or now.time >= self._latest.time:
            self._latest = now
            if self._cell:
                self._cell[1].add_reading(now)
