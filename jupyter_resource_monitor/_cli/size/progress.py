"""Shows which notebook and cell are running: in place on a terminal, and as lines in a log."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.live import Live
from rich.text import Text

from ..._common import text
from ..terminal import safe
from .notebooks import Cell
from .result import Result
from .table import outcome, peak_in_words

if TYPE_CHECKING:
    from .run import Run

# A log gets a line for a new cell at most this often, and one for the same cell this often.
_NEW_CELL_SECONDS, _SAME_CELL_SECONDS = 2, 30


@dataclass
class _Shown:
    started: float
    logged_at: float
    cell: Cell | None = None


class Progress:
    def __init__(
        self,
        console: Console,
        paths: list[Path],
        live: Live | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._console, self._live, self._clock = console, live, clock
        self._labels = {path: f"[{n}/{len(paths)}] {path}" for n, path in enumerate(paths, 1)}
        self._shown: dict[Path, _Shown] = {}

    def started(self, run: Run) -> None:
        self._shown[run.path] = _Shown(self._clock(), self._clock())
        if not self._live:
            self._log(run, "starting its kernel")

    def update(self, running: Collection[Run]) -> None:
        if self._live:
            lines = (safe(f"{self._labels[run.path]}: {self._state(run)}") for run in running)
            self._live.update(Text("\n".join(lines), no_wrap=True, overflow="crop"), refresh=True)
            return
        for run in running:
            shown, cell = self._shown[run.path], run.cell
            pause = _SAME_CELL_SECONDS if cell is shown.cell else _NEW_CELL_SECONDS
            if (cell and not shown.cell) or self._clock() - shown.logged_at >= pause:
                shown.cell, shown.logged_at = cell, self._clock()
                self._log(run, self._state(run))

    def finished(self, run: Run, result: Result) -> None:
        peak = f", peak {peak_in_words(result)}" if result.peak_memory else ""
        self._log(run, outcome(result) + peak)

    def put_back(self, run: Run) -> None:
        self._log(run, "killed while others ran, so it will run again alone")

    def _state(self, run: Run) -> str:
        seconds = round(self._clock() - self._shown[run.path].started)
        elapsed = f"{seconds // 60}:{seconds % 60:02}"
        if not (cell := run.cell):
            return f"{elapsed}, starting its kernel"
        place = f"code cell {cell.code_cell} of {len(run.notebook.cells)}"
        return f"{elapsed}, {text.size(run.memory or run.peak_memory)}, {place} ({cell.first_line})"

    def _log(self, run: Run, words: str) -> None:
        self._console.print(safe(f"{self._labels[run.path]}: {words}"), soft_wrap=True)


@contextmanager
def show_progress(console: Console, paths: list[Path]) -> Iterator[Progress]:
    # CI services set FORCE_COLOR, which rich takes for a terminal, though nothing can be redrawn.
    if console.is_interactive and console.file.isatty():
        with Live(console=console, auto_refresh=False, transient=True) as live:
            yield Progress(console, paths, live)
    else:
        yield Progress(console, paths)
