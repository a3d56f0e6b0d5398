"""History as JSON and as CSV."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Callable, Sequence
from datetime import datetime, timezone

from .._sampling.history import Column
from .._sampling.timeline import Rows

# A spreadsheet runs a cell that starts like a formula. Some also start a cell at a semicolon.
_FORMULA_START = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@])""")


def as_json(rows: Rows[Column]) -> str:
    columns = {column.name: _plain(values) for column, values in rows.columns.items()}
    return json.dumps(
        {"time": rows.times, "step": _plain(rows.steps), **columns}, separators=(",", ":")
    )


def as_csv(rows: Rows[Column], paths_of: Callable[[str], Sequence[str] | None]) -> str:
    def title(column: Column) -> str:
        text = column.name
        if column.kernel_id is not None:
            paths = paths_of(column.kernel_id)
            text = f"{paths[0] if paths else column.kernel_id} {text}"
        return _FORMULA_START.sub(r"\1'", text)

    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["time", "utc", "step", *map(title, rows.columns)])
    utc = [f"{datetime.fromtimestamp(time, timezone.utc):%Y-%m-%d %H:%M:%S}" for time in rows.times]
    figures = map(_plain, [rows.steps, *rows.columns.values()])
    writer.writerows(zip(rows.times, utc, *figures, strict=True))
    # A file's name can hold bytes that are no text.
    return text.getvalue().encode(errors="replace").decode()


def _plain(values: Sequence[float | None]) -> list[float | None]:
    """Bytes without a decimal point."""
    return [int(value) if value is not None and value % 1 == 0 else value for value in values]
