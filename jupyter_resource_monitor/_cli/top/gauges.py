"""One line for each resource: its use against its limit."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from rich.table import Table
from rich.text import Text

from ..._common import text, wording
from ..terminal import safe
from . import amounts
from .report import Json

LEVEL_STYLES = {"ok": "green", "warning": "bold yellow", "critical": "bold red"}
_BAR_CELLS = 10
_NARROWEST_WITH_BARS, _NARROWEST_UNWRAPPED = 70, 50


class _Gauge(NamedTuple):
    title: str
    fraction: float | None
    figures: str
    level: str
    remarks: list[str | None]


def draw(usage: Json, now: float, width: int) -> Table:
    """`usage` is a server's, or a remote kernel's."""
    grid = Table.grid(padding=(0, 2))
    has_bars = width >= _NARROWEST_WITH_BARS
    for _ in range(3 if has_bars else 2):
        grid.add_column(no_wrap=width >= _NARROWEST_UNWRAPPED, overflow="fold")
    grid.add_column(overflow="fold")
    others = _others(usage, now) if "disks" in usage else ()
    for gauge in (_memory(usage["memory"]), _cpu(usage["cpu"]), *_gpus(usage), *others):
        style = LEVEL_STYLES.get(gauge.level, "")
        words = [Text(safe(remark)) for remark in gauge.remarks if remark]
        if gauge.level != "ok":
            words.insert(0, Text(safe(gauge.level.upper()), style))
        bar = [_bar(gauge.fraction, style)] if has_bars else []
        grid.add_row(Text(safe(gauge.title), "bold"), *bar, gauge.figures, Text(", ").join(words))
    return grid


def _bar(fraction: float | None, style: str) -> Text:
    if fraction is None:
        return Text()
    filled = min(round(fraction * _BAR_CELLS), _BAR_CELLS)
    return Text.assemble("[", ("#" * filled, style), "." * (_BAR_CELLS - filled), "]")


def _memory(memory: Json) -> _Gauge:
    forecast, swap, guarantee = memory["seconds_to_limit"], memory["swap"], memory["guarantee"]
    remarks = [
        None if forecast is None else f"full in about {amounts.age(forecast)}",
        _left(memory["available"]),
        f"{text.size(swap)} on disk (swap)" if swap else None,
        f"{text.size(guarantee)} guaranteed" if guarantee else None,
        _source(memory),
    ]
    return _of_bytes("Memory", memory["used"], memory["limit"], memory["level"], remarks)


def _cpu(cpu: Json) -> _Gauge:
    others = cpu["others"] or 0
    remarks = [_source(cpu), f"others use {others:.1f}" if others >= 0.5 else None]
    figures = f"{amounts.cores(cpu['used'])} of {text.cores(cpu['limit'])}"
    return _Gauge("CPU", _fraction(cpu["used"], cpu["limit"]), figures, cpu["level"], remarks)


def _gpus(usage: Json) -> Iterator[_Gauge]:
    for gpu in usage["gpus"]:
        busy = None if gpu["utilization"] is None else f"{gpu['utilization']:.0%} busy"
        used, total = gpu["memory_used"], gpu["memory_total"]
        shares = wording.SHARED_GPU_MEMORY if gpu.get("shares_system_memory") else None
        yield _of_bytes(
            f"GPU {gpu['label']}", used, total, gpu["level"], [busy, shares, gpu["name"]]
        )


def _others(usage: Json, now: float) -> Iterator[_Gauge]:
    for index, disk in enumerate(usage["disks"]):
        if index == 0 or disk["level"] != "ok":  # The first holds the notebooks.
            remarks = [_left(disk["available"]), disk["path"] if index else None]
            yield _of_bytes("Disk", disk["used"], disk["limit"], disk["level"], remarks)
    if (pids := usage["pids"])["level"] != "ok":
        figures = f"{amounts.number(pids['used'])} of {amounts.number(pids['limit'])}"
        yield _Gauge("Threads", _fraction(pids["used"], pids["limit"]), figures, pids["level"], [])
    for each in usage["process_limits"]:
        if each["level"] != "ok":
            title, scope = wording.PROCESS_LIMITS[each["resource"]]
            used, limit = each["used"], each["limit"]
            figures = " of ".join(text.process_amount(each["resource"], n) for n in (used, limit))
            remarks = [each["program"], scope]
            yield _Gauge(title, _fraction(used, limit), figures, each["level"], remarks)
    if deadline := usage["deadline"]:
        left = text.duration(max(deadline["time"] - now, 0))
        yield _Gauge("Time left", None, left, deadline["level"], [_source(deadline)])


def _of_bytes(
    title: str, used: int | None, limit: int | None, level: str, remarks: list[str | None]
) -> _Gauge:
    figures = f"{text.size(used)} of {text.size(limit)}"
    return _Gauge(title, _fraction(used, limit), figures, level, remarks)


def _fraction(used: float | None, limit: float | None) -> float | None:
    return used / limit if used is not None and limit else None


def _left(available: int | None) -> str | None:
    return None if available is None else f"{text.size(available)} left"


def _source(figures: Json) -> str:
    origin = wording.ORIGINS.get(figures["source"])
    return origin.brief if origin else str(figures["source"])
