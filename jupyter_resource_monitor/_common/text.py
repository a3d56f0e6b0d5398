"""Figures in words, for a terminal or a notebook."""

from __future__ import annotations

_ORIGINS = {
    "cgroup": "the most that this container or job may use",
    "affinity": "the cores that you may run on (CPU affinity)",
    "host": "all that this machine has",
    "commit": "this machine's memory, plus disk space used as memory (the page file)",
    "config": "what Jupyter's settings ask you to stay under",
    "environment": "what your hub asks you to stay under",
    "slurm": "what your job asked Slurm for",
    "pbs": "what your job asked PBS for",
    "lsf": "what your job asked LSF for",
    "grid_engine": "what your job asked Grid Engine for",
}
_PROCESS_LIMITS = {
    "address_space": ("Reserved memory", "for each process (ulimit -v)"),
    "data": ("Reserved data", "for each process (ulimit -d)"),
    "processes": ("Processes", "threads for this user (ulimit -u)"),
    "open_files": ("Open files", "for each process (ulimit -n)"),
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


def process_limit(resource: str) -> tuple[str, str]:
    """Return its title, and what it applies to."""
    return _PROCESS_LIMITS[resource]


def process_amount(resource: str, amount: int | None) -> str:
    is_count = resource in ("processes", "open_files") and amount is not None
    return str(amount) if is_count else size(amount)


def table(rows: list[list[str]]) -> str:
    widths = [max(len(row[n]) for row in rows if n < len(row)) for n in range(max(map(len, rows)))]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
