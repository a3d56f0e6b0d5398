"""What part each process plays in its tree, and which one to name a tree after."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from .._common.units import MIB
from .._os.system import Process
from .command_lines import Kind, Program
from .scan import ProcessUse

_LARGEST_LAUNCHER = 4 * MIB


def roles(processes: Sequence[ProcessUse], programs: Mapping[int, Program]) -> dict[int, Kind]:
    """Return each one's kind by PID. A fork has its parent's command line, but is a worker."""
    by_pid = {use.process.pid: use.process for use in processes}
    kinds: dict[int, Kind] = {}
    for pid, process in by_pid.items():
        kind: Kind = programs[pid].kind if pid in programs else "program"
        if is_fork(process, by_pid.get(process.parent)):
            kind = "shell_command" if kind in ("shell", "shell_command") else "worker"
        kinds[pid] = kind
    # On Windows a virtual environment's python.exe is a launcher, which runs the real Python as its
    # child, with the same command line.
    for pid, process in by_pid.items():
        parent = by_pid.get(process.parent)
        if (
            parent
            and parent.resident < _LARGEST_LAUNCHER
            and kinds[pid] in ("kernel", "worker")
            and not is_fork(process, parent)
            and programs.get(parent.pid) == programs[pid]
        ):
            kinds[parent.pid] = "helper"
    return kinds


def is_fork(process: Process, parent: Process | None) -> bool:
    """Return whether it still runs its parent's program."""
    return parent is not None and (process.forked or process.address_space == parent.address_space)


def main_process(
    tree: Sequence[ProcessUse], programs: Mapping[int, Program], *, is_terminal: bool
) -> ProcessUse:
    """Return the process that best tells what a tree is. The tree's head comes first.

    That is the head, unless it is a terminal's shell or `sh -c`, which only run something else.
    """
    current = tree[0]
    while (is_terminal and current is tree[0]) or (
        (program := programs.get(current.process.pid)) and program.kind == "shell_command"
    ):
        children = [use for use in tree[1:] if use.process.parent == current.process.pid]
        if not children:
            break
        current = max(children, key=lambda use: use.memory or 0)
    return current


def program_name(use: ProcessUse, programs: Mapping[int, Program]) -> str:
    program = programs.get(use.process.pid)
    return program.name if program else use.process.name
