"""Stops, continues and kills processes, and sees to it that none stays stopped without us."""

from __future__ import annotations

import os
import signal
import subprocess
from collections.abc import Iterable, Sequence
from contextlib import suppress

from .._config.child_environment import DISOWNED, MARKER_VARIABLE
from .._os.system import Process, System

CAN_PAUSE = hasattr(signal, "SIGSTOP")
KILL = getattr(signal, "SIGKILL", signal.SIGTERM)
"""On Windows, SIGTERM ends a process at once."""
# Each line replaces the list. The input ends when the server does, however that happens.
_CONTINUE_AT_END_OF_INPUT = "while read -r line; do pids=$line; done; kill -CONT $pids"


class Signals:
    """For one thread."""

    def __init__(self, system: System) -> None:
        self._system = system
        self._stopped: dict[int, Process] = {}
        self._watchdog: subprocess.Popen[bytes] | None = None

    def stop(self, processes: Sequence[Process]) -> None:
        """Stop them in this order. They were read just now, so their PIDs are not checked."""
        for process in processes:
            self._stopped[process.pid] = process
            _send(process.pid, signal.SIGSTOP)
        self._tell_watchdog()

    def resume(self, processes: Iterable[Process]) -> None:
        """Continue them, the last that was stopped first, so that no shell sees its job stopped."""
        wanted = {process.pid for process in processes}
        for pid in reversed([pid for pid in self._stopped if pid in wanted]):
            del self._stopped[pid]
            _send(pid, signal.SIGCONT)
        self._tell_watchdog()
        if not self._stopped:
            self._end_watchdog()

    def present(self, process: Process) -> Process | None:
        """Read it again. Return None if it has ended, even if another process has its PID."""
        now = self._system.process(process.pid)
        return now if now and now.alive and now.start_time == process.start_time else None

    def send(self, process: Process, number: int) -> None:
        if self.present(process):
            _send(process.pid, number)

    def close(self) -> None:
        self.resume(self._stopped.values())

    def _tell_watchdog(self) -> None:
        line = " ".join(map(str, reversed(self._stopped))).encode() + b"\n"
        try:
            if self._stopped and self._watchdog is None:
                # A shell needs a hundredth of the memory that another Python would.
                self._watchdog = subprocess.Popen(
                    ["/bin/sh", "-c", _CONTINUE_AT_END_OF_INPUT],
                    bufsize=0,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    env={MARKER_VARIABLE: DISOWNED},
                    start_new_session=True,
                )
            if self._watchdog and self._watchdog.stdin:
                self._watchdog.stdin.write(line)
        except OSError:  # It cannot start at the limit on processes, or something has killed it.
            self._end_watchdog()

    def _end_watchdog(self) -> None:
        if self._watchdog:
            with self._watchdog as watchdog:
                watchdog.kill()
            self._watchdog = None


def _send(pid: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.kill(pid, number)
