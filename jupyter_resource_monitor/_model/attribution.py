"""Says whose each of our processes is: a kernel's, a terminal's, the server's or nobody's."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence, Set
from typing import Literal, NamedTuple

from .gpu_holdings import GpuHoldings
from .sample import KernelInfo, ProcessUse, Sample
from .totals import Totals, add_up


class Tree(NamedTuple):
    """A process and its descendants."""

    kind: Literal["kernel", "terminal", "server", "background"]
    processes: Sequence[ProcessUse]
    """The head first."""
    totals: Totals
    gpu_memory: int | None
    kernel: KernelInfo | None
    terminal: str | None
    """For a background tree, `kernel` and `terminal` are where it came from."""


_Members = tuple[Sequence[ProcessUse], Totals]


class _Split(NamedTuple):
    """Kept, since the next sample may have the very same processes."""

    processes: Sequence[ProcessUse]
    heads: Set[int]
    trees: Mapping[int, _Members]


class Attribution:
    def __init__(self) -> None:
        # Kept after a kernel or terminal has gone, for as long as it has orphans.
        self._kernels: dict[int, KernelInfo] = {}
        self._terminals: dict[int, str] = {}
        self._split = _Split((), frozenset(), {})

    def trees(self, sample: Sample, holdings: GpuHoldings) -> dict[int, Tree]:
        """By the head's PID."""
        kernels = {kernel.pid: kernel for kernel in sample.kernels if kernel.pid}
        known_kernels, self._kernels = self._kernels | kernels, dict(kernels)
        known_terminals, self._terminals = (
            {**self._terminals, **sample.terminals},
            dict(sample.terminals),
        )
        trees = {}
        for pid, (members, totals) in self._members(sample, {*kernels, *sample.terminals}).items():
            figures = members, totals, holdings.of(members)
            if pid in kernels:
                trees[pid] = Tree("kernel", *figures, kernels[pid], None)
            elif pid in sample.terminals:
                trees[pid] = Tree("terminal", *figures, None, sample.terminals[pid])
            elif pid == sample.server_pid:
                trees[pid] = Tree("server", *figures, None, None)
            else:
                origin = members[0].origin
                if kernel := known_kernels.get(origin):
                    self._kernels[origin] = kernel
                if terminal := known_terminals.get(origin):
                    self._terminals[origin] = terminal
                trees[pid] = Tree("background", *figures, kernel, terminal)
        return trees

    def _members(self, sample: Sample, heads: Set[int]) -> Mapping[int, _Members]:
        processes, earlier_heads, trees = self._split
        if sample.processes is not processes or heads != earlier_heads:
            trees = {pid: (uses, add_up(uses)) for pid, uses in _split(sample, heads).items()}
            self._split = _Split(sample.processes, heads, trees)
        if sample.processes_age:  # A spike belongs to the sample that found it.
            return {pid: (uses, sums._replace(overshoot=0)) for pid, (uses, sums) in trees.items()}
        return trees


def _split(sample: Sample, heads: Collection[int]) -> dict[int, list[ProcessUse]]:
    """The server stands alone. `heads`, its other children and orphans each head a tree."""
    children: dict[int, list[ProcessUse]] = {use.process.pid: [] for use in sample.processes}
    trees = {}
    for use in sample.processes:
        pid, parent = use.process.pid, use.process.parent
        if pid in heads or sample.server_pid in (pid, parent) or parent not in children:
            trees[pid] = [use]
        else:
            children[parent].append(use)
    for tree in trees.values():
        for use in tree:  # The list grows as it is walked.
            tree += children[use.process.pid]
    return trees
