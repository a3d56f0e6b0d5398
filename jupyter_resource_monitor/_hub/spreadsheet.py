"""The table as CSV, with each server's use over the last 30 days."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Sequence
from datetime import datetime, timezone

from .._common.spreadsheet import as_text
from .rows import Row
from .storage import Interval

_OVER_30_DAYS = ("hours", "memory_peak", "memory_mean", "cpu_mean", "ran_out_at")


def as_csv(rows: Sequence[Row], totals: Iterable[Interval]) -> str:
    by_server, text = {(each.user, each.server): each for each in totals}, io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*Row._fields, *(f"{name}_30_days" for name in _OVER_30_DAYS)])
    for row in rows:
        user, server, status, time, *figures = row
        moment = datetime.fromtimestamp(time, timezone.utc).isoformat(timespec="seconds")
        past = _past(by_server.get((user, server)))
        writer.writerow([as_text(user), as_text(server), status, moment, *figures, *past])
    return text.getvalue()


def _past(use: Interval | None) -> list[float | None]:
    if use is None or use.memory_mean is None:
        return [None] * len(_OVER_30_DAYS)
    return [
        round(use.seconds / 3600, 2),
        use.memory_peak,
        round(use.memory_mean),
        use.cpu_mean and round(use.cpu_mean, 3),
        use.short_at,
    ]
