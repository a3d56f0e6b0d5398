"""Figures in few characters, for columns."""

from __future__ import annotations


def cores(count: float | None) -> str:
    return "unknown" if count is None else f"{count:.2f}"


def number(count: int | None) -> str:
    return "unknown" if count is None else str(count)


def percent(fraction: float | None) -> str:
    return "unknown" if fraction is None else f"{fraction:.0%}"


def age(seconds: float) -> str:
    for unit, name in ((86400, "days"), (3600, "h"), (60, "min")):
        if seconds >= 2 * unit:
            return f"{seconds // unit:.0f} {name}"
    return f"{max(seconds, 0):.0f} s"
