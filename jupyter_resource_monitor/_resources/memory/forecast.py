"""How long until memory is full. It says nothing unless growth is steady."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import linear_regression

from ..._common.units import MIB

Point = tuple[float, int]
"""Seconds, and bytes in use."""

_SPANS = (120, 60, 30, 15, 8, 5)
_FEWEST_POINTS = 5
_LEAST_RISE = 8 * MIB
_FURTHEST_IN_SPANS = 30
_SHORTEST_SPACING = 0.5
_FALLS_IN_A_PATTERN = 2


class Forecast:
    def __init__(self) -> None:
        self._points: deque[Point] = deque()
        self._work_began = -math.inf

    def note_new_work(self, clock: float) -> None:
        """How memory rose and fell under earlier work says nothing about this."""
        self._work_began = clock

    def update(self, clock: float, used: int | None, available: int | None) -> float | None:
        if used is None or not available:
            return None
        if len(self._points) > 1 and self._points[-1][0] - self._points[-2][0] < _SHORTEST_SPACING:
            self._points.pop()
        self._points.append((clock, used))
        while clock - self._points[0][0] > _SPANS[0]:
            self._points.popleft()
        return _seconds_to_limit(list(self._points), available, self._work_began)


def _seconds_to_limit(points: Sequence[Point], available: int, work_began: float) -> float | None:
    now, used = points[-1]
    # With plenty available, a smaller rise would give a forecast too far off to be trusted.
    least_rise = max(_LEAST_RISE, available / _FURTHEST_IN_SPANS / 2)
    if used - min(size for _, size in points) < least_rise:
        return None
    sizes = [size for time, size in points if time >= work_began]
    # The longest stretch that is straight gives the best slope.
    for span in _SPANS:
        recent = [point for point in points if now - point[0] <= span]
        if (rate := _steady_rate(recent)) is not None:
            seconds = available / rate
            trusted = seconds <= _FURTHEST_IN_SPANS * (now - recent[0][0])
            return round(seconds, 1) if trusted and not _may_fall_again(sizes, recent) else None
    return None


def _steady_rate(points: Sequence[Point]) -> float | None:
    if len(points) < _FEWEST_POINTS:
        return None
    times, sizes = zip(*points, strict=True)
    rise, span = sizes[-1] - sizes[0], times[-1] - times[0]
    if rise < _LEAST_RISE or span < 3.5:
        return None
    rate, offset = linear_regression(times, sizes)
    if rate <= 0 or any(abs(size - rate * time - offset) > rise * 0.12 for time, size in points):
        return None
    # Growth in steps has pauses. A pause longer than any before it is the start of a plateau.
    rose_at = [
        time
        for (_, before), (time, size) in pairwise(points)
        if size - before > rise / len(points) / 4
    ]
    if len(rose_at) < 4 or times[-1] - rose_at[-1] > max(b - a for a, b in pairwise(rose_at)) * 0.9:
        return None
    # A change of pace must show before it has bent the whole line.
    steps = [point for point in points if point[0] in rose_at[-6:]]
    latest_rate = (steps[-1][1] - steps[0][1]) / (steps[-1][0] - steps[0][0])
    return rate if abs(latest_rate - rate) <= rate * 0.18 else None


def _may_fall_again(sizes: Sequence[int], recent: Sequence[Point]) -> bool:
    """Return whether use keeps falling from about this height. One fall is no pattern."""
    rise, used = recent[-1][1] - recent[0][1], recent[-1][1]
    # A fall can take several samples, so each run of falling sizes counts as one.
    runs = (list(run) for falls, run in groupby(pairwise(sizes), lambda p: p[1] < p[0]) if falls)
    falls = [(run[0][0], run[0][0] - run[-1][1]) for run in runs]
    alike = sum(fall > rise / 2 and used < top + fall / 2 for top, fall in falls)
    return alike >= _FALLS_IN_A_PATTERN
