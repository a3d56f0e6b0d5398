"""Follows the cells of one kernel, whichever clients send them."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from .._os.system import System
from .._processes.cell_runs import Cell, Run, Running, Status
from .cell_run import CellRun
from .meter import Rates, RunMeter
from .readings import Reading, read_again
from .source import Source, read_source
from .stacks import Stack

_Value = TypeVar("_Value")
_MOST_REMEMBERED = 2000
_RUNS_KEPT = 16
_READINGS_KEPT = 16
"""Word of a cell's start can be seconds late, and the reading from before it is still needed."""


class Request(NamedTuple):
    cell_id: str | None
    source: Source | None
    """None for code that is no cell of the user's, such as an extension runs after each cell."""
    sent: float


class KernelRuns:
    """Only the event loop's thread may call this. Any thread may read `shown` and `last_run`."""

    def __init__(self, kernel_id: str, system: System, on_run: Callable[[Run], None]) -> None:
        self._id, self._system, self._on_run = kernel_id, system, on_run
        self.current: CellRun | None = None
        self.last_run: Run | None = None
        self.asked_to_exit: str | None = None
        """The ID of that request. IPython goes on to other cells for a moment after `exit()`."""
        self.defined: dict[str, tuple[Cell, Source]] = {}
        self._readings: deque[Reading] = deque(maxlen=_READINGS_KEPT)
        self.recent: dict[str, CellRun] = {}
        """By the ID of its request, the last few runs. A reply can come after later cells began."""
        self._requests: dict[str, Request] = {}
        self._queued: dict[str, Request] = {}
        """Those that this process has been sent, and has not begun."""
        self._begun: dict[str, None] = {}
        self._unsettled: list[CellRun] = []
        self._last_times: dict[int, Run] = {}
        self._last_end, self._count = 0.0, 0

    @property
    def reading(self) -> Reading | None:
        return self._readings[-1] if self._readings else None

    @property
    def shown(self) -> Running | None:
        """A run counts as running until it becomes `last_run`, so that it is never missing."""
        run = self.current or next(iter(self._unsettled[-1:]), None)
        return run.shown if run else None

    @property
    def has_unsettled(self) -> bool:
        return bool(self._unsettled)

    @property
    def is_at_rest(self) -> bool:
        return not (self.is_working or self._unsettled)

    @property
    def is_working(self) -> bool:
        return bool(self.current or self._queued)

    def request(self, request_id: str, request: Request) -> None:
        if not (self.current or self._queued):
            self.read_now()  # The kernel has yet to hear of it, so this reading is exact.
        _remember(self._requests, request_id, request)
        _remember(self._queued, request_id, request)

    @property
    def awaited(self) -> tuple[str, float] | None:
        """The request that the kernel is at or should take next, and since when."""
        if self.current:
            return next(reversed(self.recent)), self.current.start
        first = next(iter(self._queued.items()), None)
        return first and (first[0], max(first[1].sent, self._last_end))

    def begin(self, request_id: str, count: int | None, code: str, moment: float) -> None:
        if request_id in self._begun or not code.strip():
            return
        # Some extensions send requests by a way of their own, which names no cell.
        request = self._requests.get(request_id) or Request(None, read_source(code), moment)
        self._take(request_id, request, count, moment)

    def follow_stack(self, stack: Stack, confirmed_at: float = 0) -> None:
        """Move on to the queued cell that the stack is in, if the kernel has not said so itself.

        Its messages wait while a cell holds the GIL, and are lost if it crashes meanwhile.
        `confirmed_at` is when the cell before was last known to be running.
        """
        # While a cell awaits, the stack can begin in a function that another cell defined.
        cells = (each.cell_file for each in stack if each.function == "<module>")
        file = next(filter(None, cells), None)
        if self.current and file in self.current.source.files:
            return
        queued = list(self._queued.items())
        for place, (_, request) in enumerate(queued):
            if request.source and file in request.source.files:
                self._skip_to(queued[: place + 1], confirmed_at)
                return

    def _skip_to(self, requests: list[tuple[str, Request]], confirmed_at: float) -> None:
        moment = max(confirmed_at, (self.awaited or ("", 0))[1], requests[-1][1].sent)
        for request_id, request in requests:
            if self.current:  # Its figures cannot be told from the next one's.
                self.current.meter = RunMeter(moment, None)
                self._close(moment)
                self._last_end = time.time()
            self._take(request_id, request, self._count + 1, moment)

    def _take(self, request_id: str, request: Request, count: int | None, moment: float) -> None:
        _remember(self._begun, request_id, None)
        self._queued.pop(request_id, None)
        self._requests.pop(request_id, None)
        if source := request.source:
            self._count = count or 0
            self._begin(request_id, Cell(count, request.cell_id, source.shape), source, moment)

    def end(self, request_id: str, moment: float) -> None:
        self._queued.pop(request_id, None)
        if self.current and self.recent.get(request_id) is self.current:
            self.read_now()
            self._close(moment)

    def lose(self, status: Status) -> CellRun | None:
        """The kernel's process has ended. Return the run that it was in."""
        if status == "died" and not self.current and self._queued:
            self._skip_to(list(self._queued.items())[:1], 0)
        lost = self.current
        self._close(time.time(), status)
        self._settle()
        self.defined, self.recent, self._queued, self._count = {}, {}, {}, 0
        self._readings.clear()
        self.asked_to_exit = None
        return lost

    def read_now(self) -> None:
        if self.reading and (now := read_again(self.reading, self._system)).processes:
            self.add_reading(now)

    def add_reading(self, now: Reading) -> None:
        if self.reading and now.time <= self.reading.time:
            return
        self._readings.append(now)
        if self.current:
            self.current.meter.add_reading(now)

    def add_sample(self, rates: Rates, reading: Reading | None, since: float, until: float) -> None:
        for run in filter(None, [*self._unsettled, self.current]):
            run.meter.add_rates(rates, since, until, run.end)
        last = self._unsettled[-1] if self._unsettled else None
        if reading:
            is_news = not self.reading or reading.time > self.reading.time
            # Only a sample finds the processes that a cell started in its last moments.
            if last and is_news and not (self.current or self._queued):
                last.meter.add_reading(reading)
            self.add_reading(reading)
        if last and until >= (last.end or 0):
            self._settle()
        else:
            self._settle(keep=1)

    def settle_before(self, moment: float) -> None:
        """Settle the runs that have been reported, or that had ended by then."""
        awaited = [(run.end or 0) > moment and not run.reported for run in self._unsettled]
        self._settle(keep=len(awaited) - [*awaited, True].index(True))

    def _begin(self, request_id: str, cell: Cell, source: Source, moment: float) -> None:
        self._close(moment, "unfinished")
        quiet = [each for each in self._readings if each.time >= self._last_end]
        before = next((each for each in quiet[::-1] if each.time <= moment), None)
        before = before or next(iter(quiet), None)
        if self._unsettled:
            self._unsettled[-1].next_start = moment
        self.current = run = CellRun(
            cell, source, moment, before, self._last_times.get(source.digest)
        )
        self.recent = dict(list(self.recent.items())[-max(_RUNS_KEPT, len(self._unsettled)) :])
        for reading in quiet:
            if before and reading.time > before.time:
                run.meter.add_reading(reading)
        self.recent[request_id] = run
        for file in source.files:
            _remember(self.defined, file, (cell, source))

    def _close(self, moment: float, status: Status | None = None) -> None:
        if run := self.current:
            run.end = self._last_end = max(moment, run.start)
            run.status, self.current = status or run.status, None
            self._unsettled.append(run)

    def _settle(self, keep: int = 0) -> None:
        while len(self._unsettled) > keep:
            ended = self._unsettled[0]
            run = self.last_run = ended.as_run(self._id, is_exiting=self.asked_to_exit is not None)
            del self._unsettled[0]
            self._on_run(run)
            if run.status == "ok":
                # A repeated spike does not raise the process's recorded peak, so it looks smaller.
                earlier = self._last_times.get(ended.source.digest, run)
                needed = max(run.memory_needed or 0, earlier.memory_needed or 0)
                kept = replace(run, memory_needed=needed, lines=())
                _remember(self._last_times, ended.source.digest, kept)


def _remember(recent: dict[Any, _Value], key: object, value: _Value) -> None:
    recent.pop(key, None)
    recent[key] = value
    if len(recent) > _MOST_REMEMBERED:
        del recent[next(iter(recent))]
