"""History as JSON and as CSV."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timezone

from .._common.json_encoding import json_object, to_json
from .._common.problems import printable
from .history import Column
from .timeline import Rows

# A spreadsheet runs a cell that starts like a formula. Some also start a cell at a semicolon.
_FORMULA_START = re.compile(r"""(^|;)(?=[\s"]*[=+\-@])""")


def as_json(rows: Rows[Column]) -> bytes:
    columns = {column.name: _plain(values) for column, values in rows.columns.items()}
    fields = {"time": rows.times, "step": _plain(rows.steps), **columns}
    # A column at a time, since the encoder holds a string for every number until it is done.
    return json_object((name, to_json(list(values))) for name, values in fields.items())


def as_csv(rows: Rows[Column], paths_of: Callable[[str], Sequence[str] | None]) -> bytes:
    def title(column: Column) -> str:
        text = column.name
        if column.kernel_id is not None:
            paths = paths_of(column.kernel_id)
            text = f"{paths[0] if paths else column.kernel_id} {text}"
        # A file's name can hold bytes that are no text.
        return _FORMULA_START.sub(r"\1'", printable(text.encode(errors="replace").decode()))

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
