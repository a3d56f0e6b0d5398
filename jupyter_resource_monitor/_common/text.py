"""Figures in words, for a terminal or a notebook."""

from __future__ import annotations

from .units import GIB, MIB

_TIB = 1024 * GIB


def size(count: float | None) -> str:
    """The page gives the same text. TiB begin at 4, since a tenth of one is too coarse."""
    if count is None:
        return "unknown"
    for least, unit, name in ((4 * _TIB, _TIB, "TiB"), (1023.5 * MIB, GIB, "GiB")):
        if count >= least:
            return f"{int(count / unit * 10 + 0.5) / 10:.1f}".removesuffix(".0") + f" {name}"
    return "<1 MiB" if 0 < count < MIB / 2 else f"{int(count / MIB + 0.5)} MiB"


def cores(count: float | None) -> str:
    return (
        "unknown"
        if count is None
        else f"{round(count, 2):g} core{'' if round(count, 2) == 1 else 's'}"
    )


def duration(seconds: float) -> str:
    if seconds < 59.5:
        return f"{seconds:.2f} s" if seconds < 10 else f"{seconds:.0f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def process_amount(resource: str, amount: int | None) -> str:
    is_count = resource in ("processes", "open_files") and amount is not None
    return str(amount) if is_count else size(amount)


def table(rows: list[list[str]]) -> str:
    widths = [max(len(row[n]) for row in rows if n < len(row)) for n in range(max(map(len, rows)))]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
