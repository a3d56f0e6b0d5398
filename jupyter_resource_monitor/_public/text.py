"""Figures in words, for a terminal or a notebook."""

from __future__ import annotations

_ORIGINS = {
    "cgroup": "enforced by the container or job (cgroup)",
    "affinity": "enforced by CPU affinity",
    "host": "all that this machine has",
    "config": "declared in Jupyter's configuration",
    "environment": "declared by the hub",
    "slurm": "requested from Slurm",
}


def size(count: float | None) -> str:
    if count is None:
        return "unknown"
    for unit, name in ((2**50, "PiB"), (2**40, "TiB"), (2**30, "GiB")):
        if count >= unit * 1023.5 / 1024:
            return f"{round(count / unit, 2):g} {name}"
    return f"{count / 2**20:.0f} MiB"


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


def origin(source: str) -> str:
    return _ORIGINS[source]


def table(rows: list[list[str]]) -> str:
    widths = [max(len(row[n]) for row in rows if n < len(row)) for n in range(max(map(len, rows)))]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
