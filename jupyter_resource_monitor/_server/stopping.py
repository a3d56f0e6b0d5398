"""Signals one of our processes, and never another that has taken its PID."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tornado.web import HTTPError

from .._model.builder import Observation
from .._sources.system import Process, System

# Start times move in clock ticks, and clients may round them.
_SAME_START_SECONDS = 0.015


def stop_process(
    now: Observation, system: System, pid: int, start_time: float, *, force: bool
) -> None:
    gone = HTTPError(404, "No process has this pid and start_time.")
    # The descriptor pins the process first, so the one that is checked is the one signalled.
    with _pinned(pid) as descriptor:
        process = system.process(pid)
        if not (
            process and process.alive and abs(process.start_time - start_time) < _SAME_START_SECONDS
        ):
            raise gone
        if pid == now.sample.server_pid:
            raise HTTPError(403, "This is the server itself.")
        if _is_kernel(now, system, process):
            raise HTTPError(403, "This is a kernel. Shut it down through api/kernels.")
        ours = {(use.process.pid, use.process.start_time) for use in now.sample.processes}
        if (pid, process.start_time) not in ours:
            raise HTTPError(403, "This process does not belong to this server.")
        number = getattr(signal, "SIGKILL", signal.SIGTERM) if force else signal.SIGTERM
        try:
            if descriptor is not None and sys.platform == "linux":
                signal.pidfd_send_signal(descriptor, number)
            else:
                os.kill(pid, number)
        except ProcessLookupError:
            raise gone from None
        except PermissionError:
            raise HTTPError(403, "The operating system does not allow it.") from None


def _is_kernel(now: Observation, system: System, process: Process) -> bool:
    for tree in now.trees.values():
        members = {use.process.pid: use.process for use in tree.processes}
        if tree.kind == "kernel" and tree.kernel and process.pid in members:
            parent = members.get(process.parent)
            # Behind a wrapper script, it is the program that was given the connection file.
            return parent is None or (
                parent.address_space != process.address_space
                and f"kernel-{tree.kernel.id}.json" in (system.command(process.pid) or "")
            )
    return False


@contextmanager
def _pinned(pid: int) -> Iterator[int | None]:
    """A pidfd, or None where the system, the sandbox or this build of Python has none."""
    descriptor = None
    if hasattr(os, "pidfd_open") and hasattr(signal, "pidfd_send_signal"):
        with suppress(OSError):
            descriptor = os.pidfd_open(pid)
    try:
        yield descriptor
    finally:
        if descriptor is not None:
            os.close(descriptor)
