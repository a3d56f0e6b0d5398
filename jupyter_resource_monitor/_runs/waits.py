"""Says what a cell that uses no CPU is waiting for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .._os.blocked_calls import Blocked
from .._processes.cell_runs import WaitingFor
from .._processes.command_lines import Kind
from .stacks import Stack

_BY_MODULE: dict[WaitingFor, tuple[str, ...]] = {
    "child": ("subprocess", "pexpect", "joblib", "multiprocessing.pool", "multiprocessing.process"),
    "network": ("socket", "ssl", "http", "urllib3", "httpcore"),
    "lock": ("threading", "queue", "multiprocessing"),
}
_BY_CALL: dict[Blocked | None, WaitingFor] = {
    "network": "network",
    "sleep": "sleep",
    "lock": "lock",
    "shared_lock": "lock",
    "child": "child",
}


class Member(NamedTuple):
    """A process of the kernel's tree."""

    program: str
    role: Kind
    blocked_on: Blocked | None
    is_new: bool = True
    """Whether it started after the cell did."""


class Wait(NamedTuple):
    waiting_for: WaitingFor | None = None
    waiting_program: str | None = None
    lost_worker: bool = False


def find_wait(
    stacks: Sequence[Stack],
    members: Mapping[int, Member],
    kernel_pid: int,
    *,
    line_sleeps: bool,
    a_child_ended: bool,
) -> Wait:
    """`stacks` is empty where they cannot be read."""
    others = [each for pid, each in members.items() if pid != kernel_pid]
    main = stacks[0] if stacks else ()
    last_own = max((depth for depth, frame in enumerate(main) if frame.cell_file), default=None)
    below = main[last_own + 1 :] if last_own is not None else ()
    if any(frame.function == "_input_request" for frame in below):
        return Wait("input")
    modules = [f"{frame.module}." for frame in below]
    # IPython gives a shell command a terminal, but passes nothing on to it.
    asking = [each for each in others if each.is_new and each.blocked_on == "terminal"]
    if asking and (not stacks or any(each.startswith("IPython.utils.") for each in modules)):
        return Wait("input", asking[0].program)
    if "multiprocessing.pool." in modules and a_child_ended and _pool_is_idle(stacks, others):
        return Wait("child", lost_worker=True)
    has_workers = any(each.role == "worker" for each in others)
    if has_workers and any(module.startswith("concurrent.futures.") for module in modules):
        return Wait("child")
    for kind, names in _BY_MODULE.items():
        if any(module.startswith(f"{name}.") for module in modules for name in names):
            # A pool of threads has the same code as one of processes.
            return Wait("lock" if kind == "child" and not others else kind)
    return Wait(
        "sleep" if line_sleeps and not below else _BY_CALL.get(members[kernel_pid].blocked_on)
    )


def _pool_is_idle(stacks: Sequence[Stack], others: Sequence[Member]) -> bool:
    """With no task left, one worker reads the pool's pipe and the rest wait for their turn."""
    calls = [each.blocked_on for each in others if each.role not in ("helper", "kernel")]
    is_feeding = any(frame.cell_file for stack in stacks[1:] for frame in stack)
    return "pipe" in calls and set(calls) <= {"pipe", "shared_lock"} and not is_feeding
