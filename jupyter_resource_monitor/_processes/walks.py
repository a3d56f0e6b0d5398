"""Walks up and down the tree of processes.

The back ends never give a `parent` whose PID a younger process has taken. But readings from
different moments can still form a loop, and both walks end even then.
"""

from __future__ import annotations

from collections.abc import Container, Mapping

from .._os.system import Process


def ancestry(pid: int, processes: Mapping[int, Process], below: Container[int]) -> list[int]:
    """Return its highest ancestor that is under all of `below`, and each from there down to it."""
    chain, parent = [pid], processes[pid].parent
    while parent in processes and parent not in below and parent not in chain:
        chain.append(parent)
        parent = processes[parent].parent
    return chain[::-1]


def split(parents: Mapping[int, int], heads: Container[int] = ()) -> dict[int, list[int]]:
    """Return each tree's PIDs by its head, parents first. `heads` and orphans each head a tree."""
    children: dict[int, list[int]] = {pid: [] for pid in parents}
    trees = {}
    for pid, parent in parents.items():
        if pid in heads or parent not in parents:
            trees[pid] = [pid]
        else:
            children[parent].append(pid)
    for tree in trees.values():
        for pid in tree:  # The list grows as it is walked.
            tree += children[pid]
    return trees
