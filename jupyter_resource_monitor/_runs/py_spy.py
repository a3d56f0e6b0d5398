"""Reads a Python process's stacks from outside, without stopping it."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import time
from typing import Any

from .stacks import Frame, Stack

_SCRIPTS = sysconfig.get_path("scripts")
_WAIT_SECONDS = 10
_OUTERMOST = ("_run_module_as_main", "<module>")


class UnreadableError(Exception):
    """Its text is for the user."""


def read_stacks(pid: int) -> list[Stack]:
    """Return each thread's, the main thread's first. This blocks for tens of milliseconds."""
    program = shutil.which("py-spy", path=_SCRIPTS) or shutil.which("py-spy")
    if program is None:
        raise UnreadableError("py-spy is not installed")
    if sys.platform == "darwin" and os.geteuid() != 0:
        raise UnreadableError("macOS lets only root read another process")
    command = [program, "dump", "--nonblocking", "--json", "--pid", str(pid)]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_WAIT_SECONDS
        )
        if done.returncode:
            raise UnreadableError(_reason(done.stderr))
        threads = sorted(json.loads(done.stdout), key=lambda t: t["thread_name"] != "MainThread")
    except (OSError, ValueError, subprocess.TimeoutExpired):
        raise UnreadableError("py-spy could not be run") from None
    stacks: list[Stack] = [[_frame(each) for each in thread["frames"][::-1]] for thread in threads]
    # A stack that changes as it is read can lose its outer frames.
    if not (stacks and stacks[0] and stacks[0][0].function in _OUTERMOST):
        raise UnreadableError(_reason(b""))
    return stacks


def _frame(fields: Any) -> Frame:
    return Frame(fields["filename"], fields["line"], fields["name"].rpartition(".")[2])


def cpu_seconds() -> float:
    """A clock for what reading costs: this thread's CPU time, and that of the children."""
    if sys.platform == "win32":
        return time.monotonic()
    import resource

    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return children.ru_utime + children.ru_stime + time.thread_time()


def _reason(error: bytes) -> str:
    """py-spy's own words are not passed on, since they can quote the process's memory."""
    if b"ermission" in error or b"not permitted" in error:
        return "the system does not let py-spy read the kernel"
    return "py-spy cannot read this version of Python"
