"""The headline figure split into rows that add up to it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from .attribution import Tree
from .builder import Observation
from .consumers import beyond_our_processes, consumer_of
from .sample import ProcessUse
from .snapshot import Consumer
from .totals import combine

_MOST_BACKGROUND_ROWS = 100


class Row(NamedTuple):
    consumer: Consumer
    processes: Sequence[ProcessUse] = ()


def break_down(observation: Observation) -> list[Row]:
    """Biggest first, with `other` last."""
    sample, memory = observation.sample, observation.snapshot.memory
    rows = _rows_of(observation.trees.values())
    rows += [
        Row(Consumer("kernel", None, name=kernel.name, kernel_id=kernel.id, paths=kernel.paths))
        for kernel in sample.kernels
        if kernel.pid not in observation.trees
    ]
    rows = _biggest_first(rows)
    used, own = memory.used or 0, memory.own or 0
    if own > used:
        # Pages that we map can be charged to another cgroup, and the two are read moments apart.
        rows = [_scaled(row, used, own) for row in rows]
    files, _ = beyond_our_processes(memory.used, memory.shared, observation.ours)
    if files:
        rows = _biggest_first([*rows, Row(Consumer("shared_files", files))])
    other = used - sum(row.consumer.memory or 0 for row in rows)
    return [*rows, Row(Consumer("other", other))] if other else rows


def _biggest_first(rows: list[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: -(row.consumer.memory or 0))


def _rows_of(trees: Collection[Tree]) -> list[Row]:
    """The smallest of many background trees share one row."""
    background = [tree for tree in trees if tree.kind == "background"]
    background.sort(key=lambda tree: -(tree.totals.memory or 0))
    big, small = background[:_MOST_BACKGROUND_ROWS], background[_MOST_BACKGROUND_ROWS:]
    named = [tree for tree in trees if tree.kind != "background"]
    rows = [Row(consumer_of(tree), tree.processes) for tree in (*named, *big)]
    if small:
        totals = combine([tree.totals for tree in small])
        folded = Consumer("background", totals.memory, totals.rounded_cpu)
        rows.append(Row(folded, [use for tree in small for use in tree.processes]))
    return rows


def _scaled(row: Row, used: int, own: int) -> Row:
    memory = row.consumer.memory
    return row._replace(consumer=replace(row.consumer, memory=memory and memory * used // own))
