"""Figures and causes as the pages show them."""

from __future__ import annotations

from datetime import datetime

from ..server import Incident

STATUSES = {
    "running": "Running",
    "stopped": "Stopped",
    "silent": "Stopped reporting",
    "probably_out_of_memory": "Probably killed for lack of memory",
}
LEVELS = {"warning": "Filling up", "critical": "Almost full"}
SLOWDOWNS = {
    "throttled": "at its CPU limit",
    "machine_busy": "for a core",
    "swapping": "for swap",
    "thrashing": "rereading a file",
    "disk": "for the disk",
    "other": "for another reason",
}
_KERNEL_DEATHS = {
    "out_of_memory": "A kernel ran out of memory.",
    "probably_out_of_memory": "A kernel was killed, probably for lack of memory.",
    "killed": "A kernel was killed from outside.",
    "crashed": "A kernel crashed.",
    "exited": "A kernel exited by itself.",
}


def incident(event: Incident) -> str:
    if event.type == "kernel_died":
        return _KERNEL_DEATHS.get(event.cause or "", "A kernel died.")
    if event.type == "process_killed":
        probably = "" if event.cause == "out_of_memory" else "probably "
        return f"A worker or another process was {probably}killed for lack of memory."
    if event.type == "server_died":
        return "The server probably ran out of memory."
    return "The guard saved a kernel from running out of memory."


def plural(count: int, noun: str) -> str:
    return f"{f'{count:,}' if count else 'no'} {noun}{'' if count == 1 else 's'}"


def moment(time: float, pattern: str = "%d %b, %H:%M") -> str:
    return datetime.fromtimestamp(time).astimezone().strftime(pattern)
