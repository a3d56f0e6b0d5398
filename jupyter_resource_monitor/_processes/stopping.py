"""Signals a process with all its descendants, so that none of them takes another step.

A parent that sees its child end goes on to its next command, or starts a new worker. So the whole
tree is first held still with SIGSTOP, and no child is signalled while its parent can still run.
"""

from __future__ import annotations

import signal
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from .command_lines import identify

_LONGEST_HOLD_SECONDS = 1
_MASKS = (b"SigBlk", b"SigIgn", b"SigCgt")
_STILL = (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP, psutil.STATUS_ZOMBIE)


class Remainder(NamedTuple):
    """A process that got SIGTERM and handles it, so that it ends in its own time."""

    process: psutil.Process
    descendants: list[psutil.Process]
    """They have not been signalled. Their turn comes once it has ended."""
    is_shell: bool


def kill_trees(roots: Sequence[psutil.Process]) -> None:
    with _held(roots) as members:
        _each(members, psutil.Process.kill)


def terminate_trees(roots: Sequence[psutil.Process]) -> list[Remainder]:
    """Send SIGTERM to every member, except to the descendants of one that may outlive it."""
    with _held(roots) as members:
        children: dict[int | None, list[psutil.Process]] = {each.pid: [] for each in members}
        signalled: list[psutil.Process] = []
        for member in members:
            children.get(_parent_of(member), signalled).append(member)
        remainders = []
        for member in signalled:  # The list grows as it is walked.
            below = children[member.pid]
            answer = _answer_to_sigterm(member) if below else "ends"
            if answer == "ends":
                signalled += below
            elif answer == "handles":
                for descendant in below:
                    below += children[descendant.pid]
                remainders.append(Remainder(member, below, _is_shell(member)))
        _each(signalled, psutil.Process.terminate)
    return remainders


def kill_shell(shell: psutil.Process) -> list[psutil.Process]:
    """Kill it alone, and return its descendants.

    A shell runs its trap only once its present command has ended, and may then run the next.
    """
    with _held([shell]) as members:
        _each([shell], psutil.Process.kill)
    return members[1:]


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@contextmanager
def held_alone(processes: Sequence[psutil.Process]) -> Iterator[None]:
    """Keep these from running, but not their descendants."""
    try:
        _each(processes, psutil.Process.suspend)
        _wait_until_still(processes)
        yield
    finally:
        _each(processes, psutil.Process.resume)


@contextmanager
def _held(roots: Sequence[psutil.Process]) -> Iterator[list[psutil.Process]]:
    """Give every member of the trees, parents first, with none of them able to run."""
    members: dict[psutil.Process, None] = {}
    try:
        found = list(roots)
        while found:
            members |= dict.fromkeys(found)
            _each(found, psutil.Process.suspend)
            _wait_until_still(found)
            found = [each for each in descendants(list(members)) if each not in members]
        yield list(members)
    finally:
        # Children first. A parent that watches for stopped children must not see any.
        for member in reversed(members):
            with suppress(psutil.Error):
                member.resume()


def descendants(parents: Sequence[psutil.Process]) -> list[psutil.Process]:
    """Return the descendants of them all, parents first, from one pass over the machine."""
    children: dict[int | None, list[psutil.Process]] = {}
    for pid in psutil.pids():
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            children.setdefault(process.ppid(), []).append(process)
    found = [parent for parent in parents if parent.is_running()]
    known = len(found)
    for parent in found:  # The list grows as it is walked.
        # Windows keeps a dead parent's PID, which a younger process may have taken since.
        below = children.pop(parent.pid, [])
        found += [child for child in below if child.create_time() >= parent.create_time()]
    return found[known:]


def _wait_until_still(processes: Sequence[psutil.Process]) -> None:
    """One that is inside a system call stops as it returns, so the wait for that is bounded."""
    deadline = time.monotonic() + _LONGEST_HOLD_SECONDS
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            while process.status() not in _STILL and time.monotonic() < deadline:
                time.sleep(0.001)


def _each(processes: Iterable[psutil.Process], act: Callable[[psutil.Process], None]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            act(process)


def _parent_of(process: psutil.Process) -> int | None:
    with suppress(psutil.NoSuchProcess):
        return process.ppid()
    return None


def _answer_to_sigterm(process: psutil.Process) -> str:
    """Return "ends", "ignores" or "handles". Only Linux tells, so elsewhere any may handle it."""
    if psutil.WINDOWS:  # It has no SIGTERM, and psutil ends the process outright.
        return "ends"
    try:
        lines = Path(f"/proc/{process.pid}/status").read_bytes().splitlines()
    except OSError:
        return "handles"
    masks = {line[:6]: int(line[7:], 16) for line in lines if line.startswith(_MASKS)}
    named = {name for name, mask in masks.items() if mask >> (signal.SIGTERM - 1) & 1}
    return "ignores" if b"SigIgn" in named else "handles" if named or not masks else "ends"


def _is_shell(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return identify(process.cmdline(), "").kind in ("shell", "shell_command")
    return False
