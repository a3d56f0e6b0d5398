"""Figures and causes as the pages show them."""

from __future__ import annotations

from datetime import datetime

from ..._common import wording
from ..server import Incident

STATUSES = {
    "running": "Running",
    "stopped": "Stopped",
    "silent": "Stopped reporting",
    "probably_out_of_memory": "Probably killed for lack of memory",
}
LEVELS = {"warning": "Filling up", "critical": "Almost full"}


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
