"""How long until memory is full. It says nothing unless growth is steady."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from itertools import pairwise
from statistics import linear_regression

from ..._common.units import MIB

Point = tuple[float, int]
"""Seconds, and bytes in use."""

_SPANS = (120, 60, 30, 15, 8, 5)
_FEWEST_POINTS = 5
_LEAST_RISE = 8 * MIB
_FURTHEST_IN_SPANS = 30
_SHORTEST_SPACING = 0.5


class Forecast:
    def __init__(self) -> None:
        self._points: deque[Point] = deque()

    def update(self, clock: float, used: int | None, available: int | None) -> float | None:
        if used is None or not available:
            return None
        if len(self._points) > 1 and self._points[-1][0] - self._points[-2][0] < _SHORTEST_SPACING:
            self._points.pop()
        self._points.append((clock, used))
        while clock - self._points[0][0] > _SPANS[0]:
            self._points.popleft()
        return seconds_to_limit(list(self._points), available)


def seconds_to_limit(points: Sequence[Point], available: int) -> float | None:
    now, used = points[-1]
    sizes = [size for _, size in points]
    if used - min(sizes) < _LEAST_RISE:
        return None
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
    """Return whether use has lately fallen from about this height, and so may fall again."""
    highest = fall = top_before_fall = 0
    for size in sizes:
        highest = max(highest, size)
        if highest - size > fall:
            fall, top_before_fall = highest - size, highest
    rise = recent[-1][1] - recent[0][1]
    return fall > rise / 2 and sizes[-1] < top_before_fall + fall / 2
