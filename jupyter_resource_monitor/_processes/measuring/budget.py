"""The CPU time that measuring processes may take, since its cost has no bound of its own."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable

_MOST_SAVED_SECONDS = 1.5
# The rest is left for reading PSS, which would otherwise never get its turn among many processes.
_PART_FOR_SCANS = 0.75


class Budget:
    def __init__(self, cores: float, clock: Callable[[], float]) -> None:
        """It allows `cores` on average. What is not spent is saved, for a burst of work."""
        self._cores, self._clock, self._lock = cores, clock, threading.Lock()
        self._saved, self._counted_at = _MOST_SAVED_SECONDS, clock()

    def allows(self, cost: float = math.inf, seconds_since_last: float = 0) -> bool:
        """Return whether there are savings, or the time since it last ran pays for this work.

        The second keeps a costly reading of PSS from holding up the cheap scans after it.
        """
        with self._lock:
            earlier, self._counted_at = self._counted_at, self._clock()
            earned = (self._counted_at - earlier) * self._cores
            self._saved = min(self._saved + earned, _MOST_SAVED_SECONDS)
            return self._saved > 0 or cost <= seconds_since_last * self._cores * _PART_FOR_SCANS

    def spend(self, seconds: float) -> None:
        """The debt is bounded, so that urgent work does not put off the rest for long."""
        with self._lock:
            deepest = min(self._saved, -seconds, -_MOST_SAVED_SECONDS / 4)
            self._saved = max(self._saved - seconds, deepest)
