"""A table of figures over time: recent rows as they were sampled, older ones as maxima."""

from __future__ import annotations

import threading
import time
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Generic, TypeVar

_Key = TypeVar("_Key", bound=Hashable)

# Unknown is stored as minus infinity, which `max` passes over.
_UNKNOWN = float("-inf")
_STEPS_AND_ROWS = ((0, 1500), (10, 400), (60, 1460), (600, 1020))
_SLACK_ROWS = 50
# The sampler is never this slow by choice, so the machine slept or the server stalled.
_GAP_SECONDS = 25


@dataclass(frozen=True)
class Rows(Generic[_Key]):
    times: list[float]
    steps: list[float | None]
    """The seconds that each row covers, ending at its time: 0 for one sample, None for a gap."""
    columns: dict[_Key, Iterator[float | None]]
    """Each can be read once. As lists, a day's figures would take several times the memory."""


@dataclass(frozen=True)
class StoredTier(Generic[_Key]):
    step: int
    times: array[float]
    columns: dict[_Key, tuple[int, array[float]]]
    """Each column's first row, and its values from there to its last."""

    def since(self, oldest: float) -> StoredTier[_Key]:
        kept = _Tier[_Key](self.step, len(self.times))
        kept.take(self, bisect_left(self.times, oldest), len(self.times))
        return StoredTier(self.step, kept.times, kept.columns)


class _Tier(Generic[_Key]):
    def __init__(self, step: int, capacity: int) -> None:
        self.step, self._capacity = step, capacity
        self.times = array("d")
        self.has_lost_rows = False
        self.columns: dict[_Key, tuple[int, array[float]]] = {}

    def append(self, time: float, values: Mapping[_Key, float]) -> None:
        row = len(self.times)
        self.times.append(time)
        for key, value in values.items():
            first, column = self.columns.get(key) or self.columns.setdefault(key, (row, array("d")))
            if missed := row - first - len(column):
                column.extend(_unknowns(missed))
            column.append(value)
        if row >= self._capacity + _SLACK_ROWS:
            self._drop_oldest_rows()

    def take(self, other: StoredTier[_Key] | _Tier[_Key], start: int, stop: int) -> None:
        """Append these rows of another."""
        row = len(self.times)
        self.times += other.times[start:stop]
        for key, (first, values) in other.columns.items():
            if kept := values[max(start - first, 0) : max(stop - first, 0)]:
                at = row + max(first - start, 0)
                begins, column = self.columns.setdefault(key, (at, array("d")))
                column += _unknowns(at - begins - len(column)) + kept

    def _drop_oldest_rows(self) -> None:
        self.has_lost_rows = True
        del self.times[:_SLACK_ROWS]
        for first, column in self.columns.values():
            del column[: max(_SLACK_ROWS - first, 0)]
        self.columns = {
            key: (max(first - _SLACK_ROWS, 0), column)
            for key, (first, column) in self.columns.items()
            if column
        }

    def read(self, key: _Key, start: int, stop: int) -> array[float]:
        first, column = self.columns.get(key) or (stop, array("d"))
        values = _unknowns(min(first, stop) - start)
        values += column[max(start - first, 0) : max(stop - first, 0)]
        return values + _unknowns(stop - start - len(values))


class Timeline(Generic[_Key]):
    """One thread writes, and any may read."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._tiers = [_Tier[_Key](step, rows) for step, rows in _STEPS_AND_ROWS]

    def append(self, time: float, values: Mapping[_Key, float | None]) -> None:
        """`time` must not fall: see `shift`."""
        fine, *coarse = self._tiers
        with self._lock:
            for tier in coarse:
                if fine.times and time // tier.step != fine.times[-1] // tier.step:
                    self._close_step(tier)
            fine.append(time, {key: value for key, value in values.items() if value is not None})

    def shift(self, seconds: float) -> None:
        """Moves the past along with a wall clock that was set back."""
        with self._lock:
            for tier in self._tiers:
                tier.times = array("d", (time + seconds for time in tier.times))

    def export(self) -> list[StoredTier[_Key]]:
        """Return copies of its tiers, the finest first."""
        with self._lock:
            return [
                StoredTier(
                    tier.step, tier.times[:], {k: (n, v[:]) for k, (n, v) in tier.columns.items()}
                )
                for tier in self._tiers
            ]

    def restore(self, stored: Sequence[StoredTier[_Key]]) -> None:
        """Put an earlier server's rows before the ones that are here."""
        with self._lock:
            present = self._tiers
            until = present[0].times[0] if present[0].times else time.time()
            self._tiers = [_Tier[_Key](step, rows) for step, rows in _STEPS_AND_ROWS]
            for tier, earlier, later in zip(self._tiers, stored, present, strict=True):
                tier.take(earlier, 0, bisect_left(earlier.times, until))
                tier.take(later, 0, len(later.times))
            for finer, tier in pairwise(self._tiers):
                finer.has_lost_rows = bool(tier.times) and tier.times[:1] < finer.times[:1]

    def drop(self, keys: Collection[_Key]) -> None:
        with self._lock:
            for tier in self._tiers:
                for key in keys:
                    tier.columns.pop(key, None)

    def selection(self, since: float) -> Hashable:
        """Return a value that is the same whenever `read` would give the same rows."""
        with self._lock:
            return tuple(
                (tier.times[-1], tier.times[0] > since, bisect_left(tier.times, since))
                for tier in self._tiers
                if tier.times
            )

    def read(self, keys: Sequence[_Key], since: float, most_rows: int) -> Rows[_Key]:
        times: list[float] = []
        steps: list[float] = []
        columns = {key: array("d") for key in keys}
        with self._lock:
            for tier, finer in zip(self._tiers[::-1], [*self._tiers[-2::-1], None], strict=True):
                start = (
                    bisect_right(tier.times, times[-1]) if times else bisect_left(tier.times, since)
                )
                stop = len(tier.times)
                if finer and finer.times:
                    stop = bisect_left(tier.times, finer.times[0])
                    # The step in which the finer tier begins holds samples that it has lost.
                    if finer.has_lost_rows and finer.times[0] > since:
                        stop = min(stop + 1, len(tier.times))
                stop = max(start, stop)
                times += tier.times[start:stop]
                steps += [tier.step] * (stop - start)
                for key, values in columns.items():
                    values += tier.read(key, start, stop)
        return _thin(times, steps, columns, most_rows)

    def _close_step(self, tier: _Tier[_Key]) -> None:
        fine = self._tiers[0]
        start = bisect_right(fine.times, tier.times[-1]) if tier.times else 0
        stop = len(fine.times)
        maxima = {key: max(fine.read(key, start, stop), default=_UNKNOWN) for key in fine.columns}
        tier.append(fine.times[-1], {k: value for k, value in maxima.items() if value != _UNKNOWN})


def _unknowns(count: int) -> array[float]:
    return array("d", [_UNKNOWN]) * count


def _thin(
    times: list[float], steps: list[float], columns: dict[_Key, array[float]], most_rows: int
) -> Rows[_Key]:
    """Marks each gap with a row of unknowns, and merges neighbours until few enough are left."""
    gaps = {
        row
        for row in range(1, len(times))
        if times[row] - times[row - 1] > steps[row] + _GAP_SECONDS
    }
    starts: Sequence[int] = range(len(times))
    if len(times) + len(gaps) > most_rows:
        width = (times[-1] - times[0]) / most_rows or 1
        slots = [min(int((time - times[0]) / width), most_rows - 1) for time in times]
        starts = [row for row in starts if row == 0 or slots[row] != slots[row - 1]]
        gaps = {row for row in gaps if slots[row] - slots[row - 1] > 1}
    spans: list[slice | None] = []
    rows: Rows[_Key] = Rows([], [], {})
    for start, stop in zip(starts, [*starts[1:], len(times)], strict=False):
        if start in gaps:
            spans.append(None)
            rows.times.append(round((times[start - 1] + times[start]) / 2, 3))
            rows.steps.append(None)
        spans.append(slice(start, stop))
        rows.times.append(round(times[stop - 1], 3))
        rows.steps.append(round(times[stop - 1] - times[start] + steps[start], 3))
    for key, values in columns.items():
        rows.columns[key] = _maxima(values, spans)
    return rows


def _maxima(values: array[float], spans: list[slice | None]) -> Iterator[float | None]:
    for span in spans:
        largest = max(values[span]) if span else _UNKNOWN
        yield None if largest == _UNKNOWN else largest
