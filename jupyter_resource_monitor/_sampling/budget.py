"""An allowance of CPU time, for work whose cost has no bound of its own."""

from __future__ import annotations

from collections.abc import Callable


class Budget:
    def __init__(
        self, share_of_core: float, burst_seconds: float, clock: Callable[[], float]
    ) -> None:
        """What is not spent is saved, up to `burst_seconds`."""
        self._share_of_core, self._burst_seconds, self._clock = share_of_core, burst_seconds, clock
        self._seconds, self._counted_at = burst_seconds, clock()

    def has_any_left(self) -> bool:
        earlier, self._counted_at = self._counted_at, self._clock()
        earned = (self._counted_at - earlier) * self._share_of_core
        self._seconds = min(self._seconds + earned, self._burst_seconds)
        return self._seconds > 0

    def spend(self, seconds: float) -> None:
        # Work that could not wait must not put off the rest for long.
        self._seconds = max(self._seconds - seconds, -max(seconds, self._burst_seconds / 4))
