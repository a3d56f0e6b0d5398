"""Lays a server's history out as bars, which the template draws as SVG."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..._common import text
from ..storage import DAY, Interval
from .words import moment

_TIME_LABELS, _LEAST_BARS = 5, 12


class Bar(NamedTuple):
    """Positions and heights are percentages of the chart."""

    left: float
    height: float
    inner: float
    limit: float | None
    description: str


class Chart(NamedTuple):
    title: str
    legend: str
    summary: str
    top: str
    bar_width: float
    bars: list[Bar]
    times: list[str]


def charts(intervals: Sequence[Interval], step: int, now: float) -> list[Chart]:
    measured = [each for each in intervals if each.memory_peak]
    if not measured:
        return []
    end = (now // step + 1) * step
    start = min(measured[0].time, end - _LEAST_BARS * step)
    span, pattern = end - start, "%d %b" if step == DAY else "%a %H:%M"
    times = [moment(start + span * n / (_TIME_LABELS - 1), pattern) for n in range(_TIME_LABELS)]

    def chart(
        title: str,
        legend: str,
        words: Callable[[float], str],
        least_top: float,
        figures: Sequence[tuple[float | None, float | None, float | None]],
    ) -> Chart:
        """Each interval that has a figure has a bar, a solid part of it, and perhaps a limit."""
        highest = max((outer for outer, _, _ in figures if outer is not None), default=None)
        top = max(least_top, highest or 0, *(limit or 0 for _, _, limit in figures))
        bars = [
            Bar(
                (each.time - start) / span * 100,
                outer / top * 100,
                (inner or 0) / top * 100,
                limit and limit / top * 100,
                f"{moment(each.time)}: {words(outer)}",
            )
            for each, (outer, inner, limit) in zip(measured, figures, strict=True)
            if outer is not None
        ]
        summary = "unknown" if highest is None else f"at most {words(highest)}"
        return Chart(title, legend, summary, words(top), step / span * 100, bars, times)

    memory = [(i.memory_peak, i.memory_mean, i.memory_limit) for i in measured]
    cpu = [each.cpu_mean for each in measured]
    waiting = [each.waiting_mean for each in measured]
    legend = "A bar is the peak, and its solid part the mean. The line is the limit."
    return [
        chart("Memory", legend, text.size, 1, memory),
        chart("CPU", "A bar is the mean.", text.cores, 1, [(c, c, None) for c in cpu]),
        chart("Waiting", "A bar is the mean.", "{:.0%}".format, 1, [(w, w, None) for w in waiting]),
    ]
