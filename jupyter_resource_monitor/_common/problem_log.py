"""Writes each problem to the log once, however many samples repeat it."""

from __future__ import annotations

import logging
from collections.abc import Iterable

from .problems import Problem, printable

# A message can hold a value that changes in every sample.
_MOST_LINES_PER_SOURCE = 5


class ProblemLog:
    def __init__(self, log: logging.Logger) -> None:
        self._log = log
        self._written: dict[str, set[str]] = {}

    def note(self, problems: Iterable[Problem], *, traceback: bool = False) -> None:
        for problem in problems:
            written = self._written.setdefault(problem.source, set())
            if problem.message not in written and len(written) < _MOST_LINES_PER_SOURCE:
                written.add(problem.message)
                line = printable(f"{problem.source}: {problem.message}")
                self._log.warning("%s", line, exc_info=traceback)
