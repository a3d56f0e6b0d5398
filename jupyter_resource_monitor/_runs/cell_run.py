"""One run of a cell, from its start until its figures are known."""

from __future__ import annotations

import math
import time
from dataclasses import replace
from typing import Any

from .._processes.cell_runs import Cell, Run, Running, Status
from .._sampling.events import CellAtTheTime
from .meter import RunMeter
from .readings import Reading
from .source import Source
from .stacks import Place
from .waits import Wait


class CellRun:
    def __init__(
        self,
        cell: Cell,
        source: Source,
        start: float,
        before: Reading | None,
        last_time: Run | None,
    ) -> None:
        self.cell, self.source, self.start = cell, source, start
        self.meter = RunMeter(start, before)
        self.shown = Running(
            **vars(cell),
            since=round(start, 3),
            memory_before=before.memory if before else None,
            last_time=last_time,
        )
        """It is replaced whole, so any thread may read it."""
        self.end: float | None = None
        self.next_start = math.inf
        self.status: Status = "ok"
        self.printed = 0
        self.seen_at, self._last_seen = start, Place()
        self.failed_at: Place | None = None
        """Where its error was raised, once it has one."""
        self.reported: dict[str, Any] = {}
        """The figures that a remote kernel gave for it."""
        self._pool_seemed_idle = False

    def note_place(self, place: Place, moment: float) -> None:
        shown, latest = self.shown, self.meter.latest
        is_its_own = place.line not in self.source.looped_lines
        self.meter.add_line(place.line, moment, latest.memory if latest and is_its_own else None)
        since = shown.line_since if place.line == shown.line else round(moment, 3)
        self.seen_at, self._last_seen = moment, place
        self.shown = replace(shown, **place._asdict(), line_since=since if place.line else None)

    def lose_place(self) -> None:
        """The line could not be read, so the cell may have left it."""
        self.shown = replace(self.shown, **Place()._asdict(), line_since=None)

    def note_wait(self, wait: Wait) -> None:
        """A result can be on its way at one look, so a worker counts as lost only at the second."""
        is_lost, self._pool_seemed_idle = self._pool_seemed_idle, wait.lost_worker
        self.shown = replace(
            self.shown, **wait._replace(lost_worker=is_lost and wait.lost_worker)._asdict()
        )

    def event_fields(self, certain: Place | None) -> dict[str, Any]:
        """With no `certain` place, the line is the last that was read."""
        now, shown = time.time(), self.shown
        line, call, age = *self._last_seen[:2], round(max(now - self.seen_at, 0.1), 1)
        if certain and certain.line:
            line, call, age = certain.line, certain.call, 0
        held, count = self.meter.workers
        return {
            "execution_count": self.cell.execution_count,
            "cell_id": self.cell.cell_id,
            "line": line,
            "cell": CellAtTheTime(
                source_shape=self.cell.source_shape,
                seconds=round(max((self.end or now) - self.start, 0), 3),
                has_stopped=bool(self.end or self.failed_at),
                call=call,
                line_age=age if line else None,
                memory_before=shown.memory_before,
                worker_count=count,
                worker_memory=held,
                printed=self.printed,
            ),
        }

    def as_run(self, kernel_id: str, *, is_exiting: bool) -> Run:
        end, alive = (
            self.end or self.start,
            not is_exiting and self.status not in ("died", "unfinished"),
        )
        return Run(
            **vars(self.cell),
            kernel_id=kernel_id,
            start=round(self.start, 3),
            end=round(end, 3),
            status=self.status,
            **self.meter.figures(end, self.next_start, ended_alive=alive) | self.reported,
        )
