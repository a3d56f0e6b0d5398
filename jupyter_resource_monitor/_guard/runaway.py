"""Decides when a kill is moments away, and which kernel is bringing it on."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence

from .._common.units import MIB
from .._processes.kernels import Kernel
from .._resources.memory.limits import Headroom

# An interrupt needs about this long to take effect on a busy machine.
_LEAD_SECONDS = 0.2
# Over less than this, one large array in a gentle climb would look like a runaway.
_SPRINT_SECONDS = 0.3
_TREND_SECONDS = 5.0
_TREND_LEAD_SECONDS = 2.0
_NARROWEST_MARGIN, _WIDEST_MARGIN, _WIDEST_MARGIN_BYTES = 0.015, 0.05, 512 * MIB
_ROOM_FOR_A_TRACEBACK = 20 * MIB
_LEAST_GROWTH = 2 * MIB
_BLAME_SECONDS = 60


class Approach:
    """Predicts a kill from the last few seconds of headroom, the memory left under the limit."""

    def __init__(self) -> None:
        self._readings: deque[Headroom] = deque()

    def add(self, reading: Headroom) -> None:
        if self._readings and reading.clock < self._readings[-1].clock:
            return  # A whole sample takes a while, and quick readings have overtaken it.
        if self._readings and self._readings[-1].limit != reading.limit:
            self.forget()  # A resized limit is no growth.
        self._readings.append(reading)
        while len(self._readings) > 2 and reading.clock - self._readings[1].clock > _TREND_SECONDS:
            self._readings.popleft()

    def forget(self) -> None:
        self._readings.clear()

    def seconds_left(self) -> float:
        """Return the seconds until no headroom is left, at the latest rate of growth."""
        if not self._readings:
            return float("inf")
        now = self._readings[-1]
        then = next(
            (r for r in reversed(self._readings) if now.clock - r.clock >= _SPRINT_SECONDS),
            self._readings[0],
        )
        growth = then.left - now.left
        span = max(now.clock - then.clock, _SPRINT_SECONDS)
        return now.left * span / growth if growth >= _LEAST_GROWTH else float("inf")

    def is_about_to_be_killed(self) -> bool:
        if len(self._readings) < 2:
            return False
        if self.seconds_left() < _LEAD_SECONDS:
            return True
        # The slower the climb, the nearer to the limit it may go.
        previous, now = self._readings[-2], self._readings[-1]
        foot = max(reversed(self._readings), key=lambda reading: reading.left)
        growth = foot.left - now.left
        rate = growth / max(now.clock - foot.clock, _TREND_LEAD_SECONDS / 2)
        margin = min(
            max(rate * _TREND_LEAD_SECONDS, now.limit * _NARROWEST_MARGIN, _ROOM_FOR_A_TRACEBACK),
            now.limit * _WIDEST_MARGIN,
            _WIDEST_MARGIN_BYTES,
        )
        return growth >= _LEAST_GROWTH and now.left < min(previous.left, margin)


class Blame:
    """Finds the kernel that is growing, from a minute of kernel sizes and headroom."""

    def __init__(self) -> None:
        self._earlier: deque[tuple[Headroom, dict[str, int | None]]] = deque()

    def add(self, headroom: Headroom, kernels: Sequence[Kernel]) -> None:
        self._earlier.append((headroom, {kernel.id: kernel.memory for kernel in kernels}))
        while (
            len(self._earlier) > 2 and headroom.clock - self._earlier[0][0].clock > _BLAME_SECONDS
        ):
            self._earlier.popleft()

    def culprit(self) -> str | None:
        """Return the ID of the kernel that caused most of the latest growth, if one did."""
        now, sizes = self._earlier[-1]
        telling = max(16 * MIB, now.limit * 0.02)
        then, earlier_sizes = next(
            (each for each in reversed(self._earlier) if each[0].left - now.left >= telling),
            self._earlier[0],
        )
        # A kernel that did not exist had 0. One that could not be measured is not blamed.
        growths = {
            kernel: size - earlier
            for kernel, size in sizes.items()
            if size is not None and (earlier := earlier_sizes.get(kernel, 0)) is not None
        }
        fastest = max(growths, key=growths.__getitem__, default=None)
        total = then.left - now.left
        return fastest if fastest and total > 0 and growths[fastest] > total / 2 else None
