"""History as JSON and as CSV."""

from __future__ import annotations

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timezone

from .._common.json_encoding import json_object, to_json
from .._common.spreadsheet import as_text
from .history import Column
from .timeline import Rows


def as_json(rows: Rows[Column]) -> bytes:
    columns = {column.name: _plain(values) for column, values in rows.columns.items()}
    fields = {"time": rows.times, "step": _plain(rows.steps), **columns}
    # A column at a time, since the encoder holds a string for every number until it is done.
    return json_object((name, to_json(list(values))) for name, values in fields.items())


def as_csv(rows: Rows[Column], paths_of: Callable[[str], Sequence[str] | None]) -> bytes:
    names = {
        column.kernel_id: (paths_of(column.kernel_id) or [column.kernel_id])[0]
        for column in rows.columns
        if column.kernel_id is not None
    }
    kernel_counts = Counter(names.values())

    def title(column: Column) -> str:
        if column.kernel_id is None:
            return column.name
        name = names[column.kernel_id]
        which = f" (kernel {column.kernel_id[:8]})" if kernel_counts[name] > 1 else ""
        return as_text(f"{name}{which} {column.name}")

    body = io.BytesIO()
    text = io.TextIOWrapper(body, "utf-8", newline="", write_through=True)
    writer = csv.writer(text)
    writer.writerow(["time", "utc", "step", *map(title, rows.columns)])
    utc = (f"{datetime.fromtimestamp(time, timezone.utc):%Y-%m-%d %H:%M:%S}" for time in rows.times)
    figures = map(_plain, [rows.steps, *rows.columns.values()])
    writer.writerows(zip(rows.times, utc, *figures, strict=True))
    return body.getvalue()


def _plain(values: Iterable[float | None]) -> Iterator[float | None]:
    """Turn whole floats into integers, so that byte counts have no decimal point."""
    return (int(value) if value is not None and value % 1 == 0 else value for value in values)
