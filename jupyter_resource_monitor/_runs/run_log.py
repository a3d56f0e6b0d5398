"""Keeps the runs that have ended, with the notebooks of their kernels."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable

from .._processes.cell_runs import Run

_MOST_RUNS = 5000


class RunLog:
    """Only the event loop's thread may use this."""

    def __init__(self) -> None:
        self.runs: deque[Run] = deque(maxlen=_MOST_RUNS)
        self.paths: dict[str, tuple[str, ...]] = {}
        """By kernel, as they last were."""

    def add(self, run: Run) -> None:
        self.runs.append(run)
        if len(self.paths) > _MOST_RUNS:
            self.paths = {each.kernel_id: self.paths.get(each.kernel_id, ()) for each in self.runs}

    def restore(self, runs: Iterable[Run], paths: dict[str, tuple[str, ...]]) -> None:
        self.runs, self.paths = deque([*runs, *self.runs], _MOST_RUNS), paths | self.paths

    def select(self, since: float, kernel_id: str | None, path: str | None) -> list[Run]:
        return [
            run
            for run in self.runs
            if run.end >= since
            and kernel_id in (None, run.kernel_id)
            and (path is None or path in self.paths.get(run.kernel_id, ()))
        ]
