"""The guard's one record for each process tree, and what it knows of each kernel."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from .._os.system import Process, System
from .._processes.command_lines import identify
from .._processes.roles import is_fork
from .._processes.walks import ancestry
from .._processes.workload import KernelInfo, Workload
from .._sampling.events import Event, Rule
from .._sampling.snapshot import Observation
from .check.channel import has_check, other_threads
from .events import AllocationRefused, Pause
from .growth import Culprit, Processes
from .headroom import Headroom
from .rules import (
    INSPECTION_FLOOR,
    LEAST_GROWTH,
    LOWEST_FLOOR,
    MARGIN,
    ROOM,
    UNCHECKED_MARGIN,
    State,
)
from .sizes import present_sizes
from .suspect import Suspect, memory_then


class Server(Protocol):
    """What the guard needs of the Jupyter server. The guard's thread calls these."""

    refusals: dict[str, AllocationRefused]
    """Each kernel's last refusal, until it leads to an error or is seen to have been handled."""

    def latest(self) -> Observation: ...

    def workload(self) -> Workload: ...

    def is_being_inspected(self, kernel_id: str) -> bool:
        """Return whether it is finding or freeing its memory, at its user's request."""

    def idle_kernels_are_giving_back(self) -> bool:
        """Ask them for the memory that nothing uses, and return whether to wait for that."""

    def show_paused(self, pauses: Iterable[Pause]) -> None: ...

    def page_is_open(self) -> bool: ...

    def interrupt_through_jupyter(self, kernel_id: str) -> None: ...

    def count_buffered(self) -> Mapping[str, int]: ...

    def discard_output(self, headroom: Headroom, server: Culprit) -> None: ...

    def announce(self, event: Event) -> None: ...

    def tell_if_caught(self, refusal: AllocationRefused) -> None:
        """Have the cell's output mention it, unless the cell fails for lack of memory."""

    def expect_death(self, suspect: Suspect, rule: Rule) -> None: ...


@dataclass
class Tree:
    """All that the guard remembers about a kernel or a job, with its descendants."""

    state: State = State.RUNNING
    since: float = 0
    """When it came into that state, on the monotonic clock."""
    cell: tuple[int, str] | None = None
    """The kernel's `cells_started` and state. The next four fields last while these do."""
    was_interrupted: bool = False
    refusals: int = 0
    shortfall: int = 0
    """By how much a request did not fit that was let through without the check."""
    floor: int = MARGIN
    """The headroom down to which its small requests are granted."""
    refuses_threads: bool = False
    """From an interrupt until there is room. A pool's threads can outlast their cell."""
    tolerated: int = UNCHECKED_MARGIN
    """The least headroom that it has been allowed to leave. Growth to there is not acted on."""
    left_at_question: int = ROOM
    """The headroom when the kernel's main thread last asked for memory inside the margin."""
    suspect: Suspect | None = None
    """What is paused or terminated."""
    pause: Pause | None = None
    stopped: list[Process] = field(default_factory=list)


class StartedKernel(NamedTuple):
    pid: int
    """The process that runs the cells. Above it may be a launcher, such as `conda run`."""
    has_check: bool
    own_threads: Collection[int]
    """Those beside the main one that it began with, which carry its messages."""


class Trees:
    """For the guard's thread. The server also changes the last three fields."""

    def __init__(self, server: Server, system: System, read: Callable[[], Processes]) -> None:
        self.server, self.system, self.read_processes = server, system, read
        self.root_pid = server.latest().sample.scan.root_pid
        self.by_head: dict[int, Tree] = {}
        self.kernels: dict[str, StartedKernel] = {}
        self.refuses_allocations = True
        self.unchecked_cells: dict[str, int] = {}
        """For each kernel, the `cells_started` of the last cell that may skip the check."""

    def note_start(self, kernel_id: str) -> None:
        """Find the last process down the tree that was given the kernel's connection file."""
        processes = self.read_processes()
        heads = {kernel.id: kernel.pid for kernel in self.server.workload().kernels}
        if not (head := heads.get(kernel_id)) or head not in processes:
            return
        named = [
            pid
            for pid in self.members(head, processes)
            if not is_fork(processes[pid], processes.get(processes[pid].parent))
            and f"kernel-{kernel_id}.json" in " ".join(self.system.arguments(pid))
        ]
        pid = max(named or [head], key=lambda pid: len(self.ancestry(pid, processes)))
        self.kernels[kernel_id] = StartedKernel(pid, has_check(pid), other_threads(pid))
        for gone in self.kernels.keys() - heads.keys():
            self.kernels.pop(gone, None)

    def started(self, kernel: KernelInfo | None) -> StartedKernel | None:
        """One whose launch we did not see, as under another manager, is taken at its word."""
        if not (kernel and kernel.pid):
            return None
        unseen = None if kernel.state == "starting" else StartedKernel(kernel.pid, False, ())
        return self.kernels.get(kernel.id, unseen)

    def is_refusing(self, kernel: KernelInfo) -> bool:
        # A cell can ask for memory before the server has heard that it began.
        cell = kernel.cells_started + (kernel.state != "busy")
        return self.refuses_allocations and cell > self.unchecked_cells.get(kernel.id, -1)

    def get(self, head: int, kernel: KernelInfo | None, left: int) -> Tree:
        """A new cell may take a little even inside the margin, or it could not run `del`."""
        tree = self.by_head.setdefault(head, Tree())
        if kernel and tree.cell != (cell := (kernel.cells_started, kernel.state)):
            tree.cell, tree.was_interrupted, tree.refusals, tree.shortfall = cell, False, 0, 0
            tree.floor = max(min(MARGIN, left - LEAST_GROWTH), LOWEST_FLOOR)
            tree.state = State.RUNNING if tree.state is State.INTERRUPTED else tree.state
        if kernel and self.server.is_being_inspected(kernel.id):
            tree.floor = tree.tolerated = INSPECTION_FLOOR
        return tree

    def forget(self, left: int, processes: Processes) -> None:
        """Drop the trees that have ended. With room again, the others start afresh."""
        for head, tree in list(self.by_head.items()):
            if tree.suspect is None and head not in processes:
                del self.by_head[head]
            elif tree.suspect is None and left >= ROOM:
                tree.state, tree.was_interrupted, tree.refuses_threads = State.RUNNING, False, False
                tree.floor, tree.tolerated, tree.left_at_question = MARGIN, UNCHECKED_MARGIN, ROOM

    def ancestry(self, pid: int, processes: Processes) -> list[int]:
        return ancestry(pid, processes, below=(self.root_pid,))

    def members(self, head: int, processes: Processes) -> list[int]:
        return [pid for pid in processes if self.ancestry(pid, processes)[0] == head]

    def describe(self, pid: int, processes: Processes, headroom: Headroom) -> Suspect:
        process, head = processes[pid], self.ancestry(pid, processes)[0]
        latest, workload = self.server.latest(), self.server.workload()
        kernel = next((each for each in workload.kernels if each.pid == head), None)
        started, sizes = self.started(kernel), present_sizes(latest.sample.scan, processes)
        program = identify(self.system.arguments(pid), process.name)
        return Suspect(
            process=process,
            program=program.name,
            kernel=kernel,
            is_kernel=kernel is not None and pid in (head, started and started.pid),
            is_worker=program.kind == "worker" or is_fork(process, processes.get(process.parent)),
            terminal=workload.terminals.get(head),
            memory=sizes[pid],
            tree_memory=sum(sizes[each] for each in self.members(head, processes)),
            headroom=headroom,
            memory_then=memory_then(latest, headroom),
            time=round(time.time(), 3),
        )
