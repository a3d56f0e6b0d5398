"""The report's table, with a row for each notebook."""

from __future__ import annotations

import os
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size
from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from ..._common import text
from ..terminal import safe
from .result import Result

OUTCOMES = {
    "ok": "OK",
    "incomplete": "Incomplete",
    "failed": "Failed",
    "timed_out": "Timed out",
    "died": "Kernel died",
    "no_kernel": "No kernel",
    "not_a_notebook": "Not read",
}
_GAP = 2
_LEAST_FOR_A_CELL, _LEAST_FOR_A_PATH = 16, 12


def outcome(result: Result) -> str:
    count = result.failed_cells if result.status == "ok" else 0
    return f"{count} error{'s' * (count > 1)}" if count else OUTCOMES[result.status]


def peak_in_words(result: Result) -> str:
    return "at least " * (result.status != "ok") + text.size(result.peak_memory)


def table(results: Sequence[Result], width: int) -> Group:
    """The figures keep their room. Long paths go under their folders, and first lines are cut."""
    gpu = any(result.gpu_memory for result in results)
    head = ["Notebook", "Peak memory", "In code cell", "Cores", *["GPU"] * gpu, "Time", "Outcome"]
    rows = [_row(result, gpu) for result in results]
    widths = [max(map(cell_len, column)) for column in zip(head, *rows, strict=True)]
    room = width - _GAP * (len(head) - 1) - widths[1] - sum(widths[3:])
    folders = [""] * len(rows)
    if widths[0] + min(widths[2], _LEAST_FOR_A_CELL) > room:
        for n, result in enumerate(results):
            folders[n], name = map(safe, os.path.split(result.path))
            rows[n][0] = "  " * bool(folders[n]) + name
        widths[0] = max(cell_len(row[0]) for row in [head, *rows])
    widths[2] = min(widths[2], max(room - widths[0], _LEAST_FOR_A_CELL))
    widths[0] = min(widths[0], max(room - widths[2], _LEAST_FOR_A_PATH))
    parts: list[RenderableType] = [_line(head, widths)]
    for row, folder, previous in zip(rows, folders, ["", *folders], strict=False):
        if folder and folder != previous:
            parts.append(Text(os.path.join(folder, "")))
        if cell_len(row[0]) > widths[0]:  # A name stays whole, on a line above its figures.
            parts.append(Text(row[0], overflow="fold"))
            row[0] = ""
        if cell_len(row[2]) > widths[2]:
            row[2] = set_cell_size(row[2], widths[2] - 3) + "..."
        parts.append(_line(row, widths))
    return Group(*parts)


def _line(row: list[str], widths: list[int]) -> Table:
    columns = (Column(width=width, overflow="fold") for width in widths)
    grid = Table.grid(*columns, padding=(0, _GAP, 0, 0))
    grid.add_row(*map(Text, row))
    return grid


def _row(result: Result, gpu: bool) -> list[str]:
    figures = ["-"] * (4 + gpu)
    if result.seconds is not None and (cell := result.cell(result.peak_cell)):
        quoted = f", line {cell.line}: {cell.line_text}" if cell.line else f": {cell.first_line}"
        figures = [
            peak_in_words(result),
            safe(f"{cell.code_cell}{quoted}"),
            f"{result.own_cores:.1f}",
            *[text.size(result.gpu_memory)] * gpu,
            text.duration(result.seconds),
        ]
    return [safe(result.path), *figures, outcome(result)]
