"""Adds to an event the cell and the line at which it happened."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ..._deaths.events import KernelDied
from ..._runs.crash_reports import Crash
from ..._runs.kernel_runs import KernelRuns
from ..._runs.stacks import Place, find_place
from ..._sampling.events import KernelEvent


class Death:
    """What is known of a kernel's last moments. The next process starts with none of it."""

    def __init__(self, runs: KernelRuns, crash: Crash | None) -> None:
        if crash:
            runs.follow_stack(crash.stacks[-1])
        self._crash, self._defined = crash, runs.defined
        self._asked = runs.recent.get(runs.asked_to_exit or "")
        self._run = runs.lose("unfinished" if self._asked else "died")

    def explain(self, event: KernelDied) -> KernelDied:
        run, fields, place = self._run, dict[str, Any](), None
        if event.cause == "unknown" and self._asked:
            event = replace(event, cause="exited", probably_out_of_memory=False)
        if event.cause == "exited":
            run = self._asked or run
            lines = run.source.exit_lines if run else ()
            place = Place(lines[0]) if len(lines) == 1 else None
        elif self._crash and (event.cause == "crashed" or event.allocation_refused):
            fields = {"crashed_in": self._crash.module, "deep_recursion": self._crash.is_recursion}
            if run:
                places = [
                    find_place(each, run.source, self._defined) for each in self._crash.stacks
                ]
                place = next((each for each in places if each.line), places[0])
        if run and not event.failed_to_start:
            fields |= run.event_fields(place)
        # A report has only the innermost frames, which may all be of another cell's function.
        if place and not place.line and (inside := place.inside) and "cell" in fields:
            cell = replace(fields["cell"], source_shape=inside.source_shape, line_age=0)
            fields |= {"execution_count": inside.execution_count, "cell_id": inside.cell_id}
            fields |= {"line": inside.line, "cell": cell}
        return replace(event, **fields)


def in_its_cell(event: KernelEvent, runs: KernelRuns) -> KernelEvent:
    """The cell is the one that was running when the event's figures were taken."""
    moment = event.last_memory_time or 0
    ended = [each for each in runs.recent.values() if each.start <= moment <= (each.end or 0)]
    run = next(iter(ended), runs.current)
    return replace(event, **run.event_fields(run.failed_at)) if run else event
