"""Decides how long the guard waits between two looks at the headroom."""

from __future__ import annotations

import math

from .._common.units import KIB
from .headroom import Headroom

_LONGEST_SECONDS = 2.0
# The shortest waits. Near the limit they trade the cost of looking against the chance of a miss.
_WHILE_RISING, _WHILE_BUSY, _WHILE_IDLE = 0.0005, 0.01, 0.1
_RISE, _RISING_FOR_SECONDS, _BUSY_FOR_SECONDS = 256 * KIB, 0.1, 2.5


class Pace:
    def __init__(self) -> None:
        self._busy_until = self._rising_until = -math.inf
        self._left = 0

    def note_work(self, clock: float) -> None:
        """Any thread may call this."""
        self._busy_until = clock + _BUSY_FOR_SECONDS

    def is_busy(self, clock: float) -> bool:
        return clock < self._busy_until

    def seconds_to_wait(self, headroom: Headroom | None, clock: float) -> float:
        if headroom is None:
            return _LONGEST_SECONDS
        if abs(headroom.left - self._left) >= _RISE:
            if headroom.left < self._left:
                self._rising_until = clock + _RISING_FOR_SECONDS
            self._left = headroom.left
        to_margin = headroom.seconds_to_margin
        if clock < self._rising_until:
            shortest = _WHILE_RISING
        elif self.is_busy(clock):
            shortest = _WHILE_BUSY if to_margin > 0 else 2 * _WHILE_RISING
        else:
            shortest = _WHILE_IDLE if to_margin > 0 else _WHILE_BUSY / 2
        return min(max(to_margin, shortest), _LONGEST_SECONDS)
