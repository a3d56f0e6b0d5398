"""Works out what one run of a cell took."""

from __future__ import annotations

from typing import Any, NamedTuple

from .._common.units import GIB, MIB
from .._processes.cell_runs import LineCost
from .._processes.measuring.spikes import find_spikes
from .readings import Reading

_NEGLIGIBLE = 4 * MIB
_BYTES_PER_SECOND = 2 * GIB
"""One core can fill new memory about this fast."""
_LARGEST_ERROR = 0.15
_LEAST_SECONDS = {"cpu": 1, "core_wait": 5, "storage_wait": 5}
"""A shorter cell has too few samples to give the mean of this figure."""
_MOST_LINES = 10


class Rates(NamedTuple):
    """These fields of `Kernel`."""

    cpu: float | None
    core_wait: float | None = None
    storage_wait: float | None = None


class RunMeter:
    """It is given the reading from before the run, and then each reading up to one from after."""

    def __init__(self, start: float, before: Reading | None) -> None:
        self._start, self.before, self.latest = start, before, before
        self._peak = self._ceiling = 0
        self.workers = (0, 0)
        """Their memory and their number, when they held the most."""
        self._sums, self._seconds = (dict.fromkeys(_LEAST_SECONDS, 0.0) for _ in range(2))
        self._lines: dict[int, LineCost] = {}
        self._last_line: tuple[int | None, float, int | None] = (None, start, None)

    def add_reading(self, now: Reading) -> None:
        then, self.latest = self.latest or now, now
        huge_page_bytes = now.huge_page_bytes - then.huge_page_bytes
        spikes = find_spikes(then.processes, now.processes, huge_page_bytes).values()
        self._peak = max(self._peak, now.memory + max((each.known for each in spikes), default=0))
        self._ceiling = max(self._ceiling, now.memory + sum(each.possible for each in spikes))
        sizes = [size for pid, size in now.sizes.items() if now.roles[pid] == "worker"]
        self.workers = max(self.workers, (sum(sizes), len(sizes)))

    def add_rates(self, rates: Rates, since: float, until: float, end: float | None) -> None:
        """A sample's rates are means since the one before, so most of that time must be ours."""
        overlap = min(until, end or until) - max(since, self._start)
        for name in _LEAST_SECONDS:
            if (rate := getattr(rates, name)) is not None and overlap >= (until - since) / 2:
                self._sums[name] += rate * overlap
                self._seconds[name] += overlap

    def add_line(self, line: int | None, time: float, memory: int | None) -> None:
        (last, then, held), self._last_line = self._last_line, (line, time, memory)
        if line is not None:
            cost = self._lines.get(line, LineCost(line, 0, 0, None))
            change = cost.memory_change
            if line == last and memory is not None and held is not None:
                change = (change or 0) + memory - held
            seconds = round(cost.seconds + max(time - then, 0), 2)
            self._lines[line] = LineCost(line, seconds, cost.readings + 1, change)

    def figures(self, end: float, next_start: float, *, ended_alive: bool) -> dict[str, Any]:
        """Return the fields of `Run`."""
        seconds, before, after = end - self._start, self.before, self.latest
        figures: dict[str, Any] = {
            name: round(self._sums[name] / self._seconds[name], 3)
            for name, least in _LEAST_SECONDS.items()
            if seconds >= least and self._seconds[name] >= seconds / 2
        }
        slowest = sorted(self._lines.values(), key=lambda each: -each.seconds)
        figures["lines"] = tuple(slowest[:_MOST_LINES])
        if after is None or after is before:
            return figures
        # A reading that came after the next cell had begun may include some of that cell's work.
        late_end = _moved_in(after.time - next_start)
        late_start = _moved_in(before.time - self._start) if before else 0
        peak = max(self._peak - late_end, before.memory - late_start if before else 0, 0)
        is_whole = before is not None and ended_alive and after.time >= end
        figures["peak_memory"] = peak
        sees_spikes = after.processes and self._ceiling - peak <= max(_NEGLIGIBLE, peak / 20)
        figures["peak_is_exact"] = bool(is_whole and sees_spikes)
        if before:
            figures["memory_needed"] = max(peak - before.memory - late_start, 0)
            change, error = after.memory - before.memory, late_start + late_end
            if is_whole and error <= max(_NEGLIGIBLE, abs(change) * _LARGEST_ERROR):
                figures |= {"memory_change": change, "change_is_exact": error == 0}
        return figures


def _moved_in(seconds: float) -> int:
    return int(max(seconds, 0) * _BYTES_PER_SECOND)
