"""Splits our processes into trees. However many there are, only so many trees are told apart."""

from __future__ import annotations

import heapq
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from .scan import ProcessUse, Scan
from .totals import Totals, add_up
from .walks import split

_MOST_IN_BACKGROUND = 100
_MOST_FOR_GPUS, _MOST_FOR_CPU, _MOST_FOR_THREADS = 32, 10, 1


class Group(NamedTuple):
    processes: Sequence[ProcessUse] = ()
    totals: Totals = Totals()


class Grouping(NamedTuple):
    trees: Mapping[int, Group]
    """By the PID of the head, which is each one's first process."""
    crowd: Group
    """All the lesser background trees."""
    origins: Collection[int]
    """Of the background trees, those in the crowd included."""


def group(scan: Scan, heads: Collection[int], gpu_sizes: Mapping[int, int]) -> Grouping:
    """A tree is in the background unless the server or one of `heads` heads it."""
    trees = _split(scan, heads)
    background = {
        pid: tree for pid, tree in trees.items() if pid not in heads and pid != scan.root_pid
    }
    notable = _notable(background, gpu_sizes)
    crowd = [use for pid in background if pid not in notable for use in trees.pop(pid)]
    return Grouping(
        {pid: Group(tree, add_up(tree)) for pid, tree in trees.items()},
        Group(crowd, add_up(crowd)),
        {tree[0].origin for tree in background.values()},
    )


def _split(scan: Scan, heads: Collection[int]) -> dict[int, list[ProcessUse]]:
    """The server stands alone. `heads`, its other children and orphans each head a tree."""
    uses = {use.process.pid: use for use in scan.processes}
    parents = {pid: use.process.parent for pid, use in uses.items()}
    of_server = [pid for pid, parent in parents.items() if scan.root_pid in (pid, parent)]
    trees = split(parents, {*heads, *of_server})
    return {head: [uses[pid] for pid in tree] for head, tree in trees.items()}


def _notable(
    trees: Mapping[int, Sequence[ProcessUse]], gpu_sizes: Mapping[int, int]
) -> Collection[int]:
    """The leaders in each resource, since a small process can be the one to stop."""
    if len(trees) <= _MOST_IN_BACKGROUND:
        return trees.keys()
    memory, threads = dict.fromkeys(trees, 0), dict.fromkeys(trees, 0)
    cpu: dict[int, float] = {}
    on_gpus: dict[int, int] = {}
    for pid, tree in trees.items():
        for use in tree:
            memory[pid] += use.memory or 0
            threads[pid] += use.process.threads
            if use.cpu:
                cpu[pid] = cpu.get(pid, 0) + use.cpu
            if use.process.pid in gpu_sizes:
                on_gpus[pid] = on_gpus.get(pid, 0) + gpu_sizes[use.process.pid]
    notable = {
        *_leaders(on_gpus, _MOST_FOR_GPUS),
        *_leaders(cpu, _MOST_FOR_CPU),
        *_leaders(threads, _MOST_FOR_THREADS),
    }
    biggest = [pid for pid in _leaders(memory, _MOST_IN_BACKGROUND) if pid not in notable]
    return notable.union(biggest[: _MOST_IN_BACKGROUND - len(notable)])


def _leaders(figures: Mapping[int, float], count: int) -> list[int]:
    return heapq.nlargest(count, figures, key=figures.__getitem__)
