"""Sorts our processes into trees, each under the process that heads it."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from .sample import ProcessUse


def split_into_trees(
    processes: Sequence[ProcessUse], server_pid: int, heads: Collection[int]
) -> dict[int, list[ProcessUse]]:
    """Each tree by its head's PID, with the head first.

    The server stands alone. `heads`, the server's other children and orphans each head a tree.
    """
    children: dict[int, list[ProcessUse]] = {use.process.pid: [] for use in processes}
    trees = {}
    for use in processes:
        pid, parent = use.process.pid, use.process.parent
        if pid in heads or server_pid in (pid, parent) or parent not in children:
            trees[pid] = [use]
        else:
            children[parent].append(use)
    for tree in trees.values():
        for use in tree:  # The list grows as it is walked.
            tree += children[use.process.pid]
    return trees
