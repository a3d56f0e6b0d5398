"""Figures and causes as the pages show them."""

from __future__ import annotations

from datetime import datetime

from ..._common import wording
from ..rows import Row
from ..server import Incident

STATUSES = {
    "running": "Running",
    "stopped": "Stopped",
    "silent": "Stopped reporting",
    "probably_out_of_memory": "Probably killed for lack of memory",
}


def troubles(row: Row) -> list[str]:
    """Return one item for each kind of trouble, the worst first. It is empty if there is none."""
    deaths = f"{plural(row.deaths_today, 'death')} today" if row.deaths_today else ""
    return [
        "Server killed" if row.status == "probably_out_of_memory" else "",
        "Memory almost full" if row.memory_level == "critical" else "",
        "Remote memory almost full" if row.remote_level == "critical" else "",
        deaths if row.status == "running" else "",
        "Slowed down" if row.slowdown_cause else "",
        "Memory filling up" if row.memory_level == "warning" else "",
        deaths if row.status != "running" else "",
    ]


def wait(cause: str) -> str:
    return wording.WAITS.get(cause, wording.OTHER_WAIT).what


def incident(event: Incident) -> str:
    if event.type in ("kernel_died", "process_killed"):
        who = "A kernel" if event.type == "kernel_died" else "A worker or another process"
        return f"{who} {wording.DEATHS.get(event.cause or '', 'died')}."
    if event.type == "server_died":
        return "The server probably ran out of memory."
    return "The guard saved a kernel from running out of memory."


def plural(count: int, noun: str) -> str:
    return f"{f'{count:,}' if count else 'no'} {noun}{'' if count == 1 else 's'}"


def moment(time: float, pattern: str = "%d %b, %H:%M") -> str:
    return datetime.fromtimestamp(time).astimezone().strftime(pattern)
