"""The table of notebooks, terminals and background jobs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from rich.cells import cell_len, set_cell_size
from rich.console import Console, ConsoleOptions, RenderResult
from rich.table import Table
from rich.text import Text

from ..._common import text, wording
from ..._processes.kernels import ACTIVE_CORES
from ..terminal import safe
from . import amounts, names
from .report import Figures, Json

Order = Literal["memory", "cpu"]

_NOTABLE_WAIT = 0.15
_ROOM_FOR_NAMES = 40
_GAP = 2
_ESSENTIAL_COLUMNS = 2
_NOT_PROCESSES = ("other", "shared_files")


@dataclass(frozen=True)
class _Name:
    """Loses its middle if it is too long, since both ends tell files apart."""

    text: str

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        name, room = safe(self.text), max(options.max_width - 3, 0)
        if cell_len(name) > options.max_width:
            end = set_cell_size(name[::-1], room * 2 // 3).rstrip()[::-1]
            name = f"{set_cell_size(name, room - cell_len(end)).rstrip()}...{end}"
        yield Text(name, no_wrap=True, overflow="crop")


def rows_of(figures: Figures) -> list[Json]:
    """Return the consumers, each with its kernel's figures. Without them, return the kernels."""
    kernels = {each["id"]: each for each in (figures.usage or {}).get("kernels", ())}
    consumers = figures.consumers
    if consumers is None:
        consumers = [
            each | {"kind": "kernel", "kernel_id": each["id"]} for each in kernels.values()
        ]
    return [
        each | {"kernel": kernels.get(each["kernel_id"]) if each["kind"] == "kernel" else None}
        for each in consumers
    ]


def draw(rows: list[Json], now: float, width: int, order: Order, most: int) -> Table:
    """Draw at most `most` rows. The last of them sums those that do not fit."""
    rows = sorted(rows, key=lambda row: (row["kind"] == "other", -(row[order] or 0)))
    if len(rows) > most:
        # A small job that keeps a core busy is worth more of the room than an idle one.
        kept = sorted(range(len(rows)), key=lambda n: (n > 0 and not _is_working(rows[n]), n))
        rest = _sum_of([rows[n] for n in kept[most - 1 :]])
        rows = [*(rows[n] for n in sorted(kept[: most - 1])), rest]
    table = Table(box=None, padding=(0, _GAP, 0, 0), pad_edge=False, header_style="bold")
    titles = [row.get("title") or names.of_consumer(row) for row in rows]
    longest = max(cell_len(safe(name)) for name in ["NAME", *titles])
    columns = _columns(rows, now, width - min(longest, _ROOM_FOR_NAMES, width * 2 // 5))
    table.add_column("NAME", width=max(min(longest, width - _width_of(columns)), 4), no_wrap=True)
    for title in columns:
        table.add_column(
            title, justify="left" if title in ("STATE", "RUNNING") else "right", no_wrap=True
        )
    for name, *cells in zip(titles, *columns.values(), strict=True):
        table.add_row(_Name(name), *cells)
    return table


def _columns(rows: list[Json], now: float, width: int) -> dict[str, list[str]]:
    """Return the cells of those that say something and fit. The last listed are dropped first."""

    def of_kernel(name: str) -> Callable[[Json], str]:
        return lambda row: text.size(n) if (n := (row["kernel"] or {}).get(name)) else ""

    def optional(name: str) -> Callable[[Json], str]:
        return lambda row: text.size(row[name]) if row.get(name) else ""

    cell_of: dict[str, Callable[[Json], str]] = {
        "MEMORY": lambda row: "remote" if _is_remote(row) else text.size(row["memory"]),
        "CORES": lambda row: "" if row["kind"] in _NOT_PROCESSES else amounts.cores(row["cpu"]),
        "STATE": lambda row: safe(_state(row, now)),
        "RUNNING": lambda row: safe(_running(row, now)),
        "GPU": optional("gpu_memory"),
        "WAITS": _wait,
        "PID": lambda row: str(row.get("pid") or ""),
        "SWAP": optional("swap"),
        "PEAK": of_kernel("peak_memory"),
        "PROCS": lambda row: str(row.get("process_count") or ""),
    }
    columns = {title: cells for title, cell in cell_of.items() if any(cells := [*map(cell, rows)])}
    while len(columns) > _ESSENTIAL_COLUMNS and _width_of(columns) > width:
        columns.popitem()
    shown_order = (
        "STATE",
        "MEMORY",
        "PEAK",
        "SWAP",
        "GPU",
        "CORES",
        "WAITS",
        "PROCS",
        "PID",
        "RUNNING",
    )
    return {title: columns[title] for title in shown_order if title in columns}


def _width_of(columns: dict[str, list[str]]) -> int:
    return sum(max(map(cell_len, [title, *cells])) + _GAP for title, cells in columns.items())


def _state(row: Json, now: float) -> str:
    if not (kernel := row["kernel"]):
        return "background" if row["kind"] == "background" else ""
    if kernel["paused"]:
        return "PAUSED"
    if kernel["state"] == "unknown":  # Only its client knows whether a cell is running.
        return "active" if kernel["active"] else "quiet"
    if kernel["state"] != "idle":
        return str(kernel["state"])
    if kernel["active"]:
        return "active"
    return f"idle {amounts.age(now - kernel['idle_since'])}" if kernel["idle_since"] else "idle"


def _running(row: Json, now: float) -> str:
    if not (running := (row["kernel"] or {}).get("running")):
        return ""
    line = f" line {running['line']}" if running["line"] else ""
    wait = wording.CELL_WAITS.get(running["waiting_for"]) or running["call"]
    cell = f"[{running['execution_count'] or '*'}]{line}"
    return ", ".join(filter(None, [cell, amounts.age(now - running["since"]), wait]))


def _wait(row: Json) -> str:
    wait = (row["kernel"] or {}).get("core_wait") or 0
    return amounts.percent(wait) if wait >= _NOTABLE_WAIT else ""


def _is_remote(row: Json) -> bool:
    return row["memory"] is None and bool((row["kernel"] or {}).get("remote"))


def _is_working(row: Json) -> bool:
    return bool((row["cpu"] or 0) >= ACTIVE_CORES or (row["kernel"] or {}).get("active"))


def _sum_of(rows: list[Json]) -> Json:
    def total(name: str) -> float | None:
        known = [row[name] for row in rows if row.get(name) is not None]
        return sum(known) if known else None

    totals = {name: total(name) for name in ("memory", "cpu", "gpu_memory", "process_count")}
    return {"kind": "sum", "title": f"{len(rows)} more", "kernel": None, **totals}
