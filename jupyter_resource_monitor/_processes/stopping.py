"""Signals a process with all its descendants, so that none of them takes another step.

A parent that sees its child end goes on to its next command, or starts a new worker. So the whole
tree is first held still with SIGSTOP, and no child is signalled before its parent.
"""

from __future__ import annotations

import signal
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

import psutil

from .._os.native import native_system
from .command_lines import identify
from .walks import split

_LONGEST_HOLD_SECONDS = 1
_MASKS = (b"SigBlk", b"SigIgn", b"SigCgt")
_STILL = (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP, psutil.STATUS_ZOMBIE)


class Remainder(NamedTuple):
    """A process that got SIGTERM and handles it, so that it ends in its own time."""

    process: psutil.Process
    descendants: list[psutil.Process]
    """They have not been signalled. Their turn comes once it has ended."""


def kill_trees(roots: Sequence[psutil.Process]) -> None:
    with _held(roots) as members:
        _each(members, psutil.Process.kill)


def terminate_trees(roots: Sequence[psutil.Process]) -> list[Remainder]:
    """Send SIGTERM to every member, except to the descendants of one that may outlive it."""
    with _held(roots) as members:
        by_pid = {member.pid: member for member in members}
        parents = {member.pid: parent for member, parent in members.items()}
        answers = {pid: _answer_to_sigterm(by_pid[pid]) for pid in by_pid.keys() & parents.values()}
        spared = {pid for pid, parent in parents.items() if answers.get(parent, "ends") != "ends"}
        trees = split(parents, spared)
        signalled = [pid for head in trees if head not in spared for pid in trees[head]]
        _each((by_pid[pid] for pid in signalled), psutil.Process.terminate)
    handlers = {pid for pid in signalled if answers.get(pid) == "handles"}
    trees = split(parents, handlers)
    return [Remainder(by_pid[pid], [by_pid[each] for each in trees[pid][1:]]) for pid in handlers]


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
def _held(roots: Sequence[psutil.Process]) -> Iterator[dict[psutil.Process, int]]:
    """Give every member of the trees with its parent's PID. None of them is able to run."""
    members: dict[psutil.Process, None] = {}
    try:
        found, parents = list(roots), {}
        while found:
            members |= dict.fromkeys(found)
            _each(found, psutil.Process.suspend)
            _wait_until_still(found)
            parents = read_parents()
            found = [each for each in descendants(members, parents) if each not in members]
        yield {
            each: parents[each.pid] for each in members if each.pid in parents and each.is_running()
        }
    finally:
        # Children first. A parent that watches for stopped children must not see any.
        for member in reversed(members):
            with suppress(psutil.Error):
                member.resume()


def read_parents() -> dict[int, int]:
    """Return the parent of each of the machine's processes."""
    if psutil.WINDOWS:  # There psutil takes a snapshot of the whole machine for each one.
        system = native_system()
        processes = map(system.process, system.list_processes())
        return {process.pid: process.parent for process in processes if process}
    parents = {}
    for pid in psutil.pids():
        with suppress(psutil.Error):
            parents[pid] = psutil.Process(pid).ppid()
    return parents


def descendants(
    roots: Iterable[psutil.Process], parents: Mapping[int, int]
) -> list[psutil.Process]:
    """Return the descendants of them all, parents first."""
    heads = {root.pid for root in roots if root.is_running()}
    trees = split(parents, heads)
    return find(pid for head in trees if head in heads for pid in trees[head][1:])


def find(pids: Iterable[int]) -> list[psutil.Process]:
    """Those that have ended are left out."""
    found = []
    for pid in pids:
        with suppress(psutil.NoSuchProcess):
            found.append(psutil.Process(pid))
    return found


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


def _answer_to_sigterm(process: psutil.Process) -> Literal["ends", "ignores", "handles"]:
    """Only Linux tells, so elsewhere any may handle it.

    A shell counts as ending even if it has a trap, which it runs only once its command has ended.
    """
    if psutil.WINDOWS:  # It has no SIGTERM, and psutil ends the process outright.
        return "ends"
    try:
        lines = Path(f"/proc/{process.pid}/status").read_bytes().splitlines()
    except OSError:
        lines = []
    masks = {line[:6]: int(line[7:], 16) for line in lines if line.startswith(_MASKS)}
    named = {name for name, mask in masks.items() if mask >> (signal.SIGTERM - 1) & 1}
    if b"SigIgn" in named:
        return "ignores"
    return "handles" if (named or not masks) and not _is_shell(process) else "ends"


def _is_shell(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return identify(process.cmdline(), "").kind in ("shell", "shell_command")
    return False
