"""The report's table, with a row for each notebook."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress

from rich.cells import cell_len, set_cell_size
from rich.table import Table

from ..._public import text
from ..terminal import safe
from .result import Result

OUTCOMES = {
    "ok": "OK",
    "failed": "Failed",
    "timed_out": "Timed out",
    "died": "Kernel died",
    "no_kernel": "No kernel",
    "not_a_notebook": "Not read",
}
_GAP = 2
_LEAST_FOR_A_CELL, _LEAST_FOR_A_PATH = 16, 12


def peak_in_words(result: Result) -> str:
    return "at least " * (result.status != "ok") + text.size(result.peak_memory)


def table(results: Sequence[Result], width: int) -> Table:
    """The figures keep their room. A cell's first line is cut short, and a long path wraps."""
    gpu = any(result.gpu_memory for result in results)
    head = ["Notebook", "Peak memory", "In code cell", "Cores", *["GPU"] * gpu, "Time", "Outcome"]
    rows = [_row(result, gpu) for result in results]
    widths = [max(map(cell_len, column)) for column in zip(head, *rows, strict=True)]
    room = width - _GAP * (len(head) - 1) - widths[1] - sum(widths[3:])
    title = None
    if widths[0] > room - _LEAST_FOR_A_CELL and (folder := _common_folder(results)):
        title = f"In {safe(folder)}"
        for row in rows:
            row[0] = row[0].removeprefix(safe(folder))
        widths[0] = max(cell_len(row[0]) for row in [head, *rows])
    widths[2] = min(widths[2], max(room - widths[0], _LEAST_FOR_A_CELL))
    widths[0] = min(widths[0], max(room - widths[2], _LEAST_FOR_A_PATH))
    grid = Table(
        title=title, title_justify="left", box=None, padding=(0, _GAP, 0, 0), pad_edge=False
    )
    for name, column_width in zip(head, widths, strict=True):
        grid.add_column(name, max_width=column_width, overflow="fold")
    for row in rows:
        if cell_len(row[2]) > widths[2]:
            row[2] = set_cell_size(row[2], widths[2] - 3) + "..."
        grid.add_row(*row)
    return grid


def _row(result: Result, gpu: bool) -> list[str]:
    figures = ["-"] * (4 + gpu)
    if result.seconds is not None and (cell := result.cell(result.peak_cell)):
        figures = [
            peak_in_words(result),
            safe(f"{cell.code_cell}: {cell.first_line}"),
            f"{result.cores_wanted or result.cores:.1f}",
            *[text.size(result.gpu_memory)] * gpu,
            text.duration(result.seconds),
        ]
    return [safe(result.path), *figures, OUTCOMES[result.status]]


def _common_folder(results: Sequence[Result]) -> str:
    with suppress(ValueError):  # Some paths may be absolute and others not.
        if folder := os.path.commonpath([os.path.dirname(result.path) for result in results]):
            return os.path.join(folder, "")
    return ""
