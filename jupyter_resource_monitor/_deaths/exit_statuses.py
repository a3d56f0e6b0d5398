"""What a kernel's exit status says about how it ended."""

from __future__ import annotations

import signal
import sys
from typing import NamedTuple

from .events import Cause

_CRASHES = {"SIGSEGV", "SIGABRT", "SIGBUS", "SIGILL", "SIGFPE", "SIGTRAP", "SIGSYS"}

# STATUS_NO_MEMORY and STATUS_COMMITMENT_LIMIT.
_WINDOWS_OUT_OF_MEMORY = {0xC0000017, 0xC000012D}
# Whoever ends a process chooses its code. These are what Task Manager and taskkill, os.kill and
# psutil, PowerShell, a closed console, and a shutdown choose.
_WINDOWS_KILLS = {1, 9, 15, 0xFFFFFFFF, 0xC000013A, 0x40010004}
_WINDOWS_ABORT, _WINDOWS_FIRST_ERROR = 3, 0xC0000000


class Ending(NamedTuple):
    cause: Cause
    signal: int | None = None
    signal_name: str | None = None


def read_status(status: int, *, has_children: bool, had_started: bool) -> Ending:
    if sys.platform == "win32":
        return Ending(_cause_on_windows(status, had_started))
    # A wrapper script exits with 128 plus the signal that ended the real kernel.
    is_passed_on = has_children and _name(status - 128) in (*_CRASHES, "SIGKILL", "SIGTERM")
    if status >= 0 and not is_passed_on:
        return Ending("exited")
    number = status - 128 if is_passed_on else -status
    return Ending("crashed" if _name(number) in _CRASHES else "killed", number, _name(number))


def _cause_on_windows(status: int, had_started: bool) -> Cause:
    if status in _WINDOWS_OUT_OF_MEMORY:
        return "out_of_memory"
    # A Python that cannot import the kernel exits with 1 too.
    if status in _WINDOWS_KILLS:
        return "killed" if had_started else "exited"
    return "crashed" if status == _WINDOWS_ABORT or status >= _WINDOWS_FIRST_ERROR else "exited"


def _name(number: int) -> str | None:
    try:
        return signal.Signals(number).name
    except ValueError:
        return None
