"""Splits `memory.used` into rows that add up to it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from .._processes.consumers import Consumer, beyond_our_processes, consumer_of
from .._processes.scan import ProcessUse
from .._sampling.snapshot import Observation


class Row(NamedTuple):
    consumer: Consumer
    processes: Sequence[ProcessUse] = ()
    main: ProcessUse | None = None
    """The process whose command best tells what the row is."""


def break_down(observation: Observation) -> list[Row]:
    """Return the rows, biggest first and with `other` last."""
    sample, memory = observation.sample, observation.snapshot.memory
    rows = [
        Row(consumer_of(tree), tree.processes, tree.main)
        for tree in observation.work.trees.values()
    ]
    crowd, totals = observation.work.crowd
    if crowd:
        rows.append(
            Row(Consumer("background", totals.memory, totals.rounded_cpu, swap=totals.swap), crowd)
        )
    rows += [
        Row(Consumer("kernel", None, name=kernel.name, kernel_id=kernel.id, paths=kernel.paths))
        for kernel in sample.workload.kernels
        if kernel.pid not in observation.work.trees
    ]
    rows = _biggest_first(rows)
    used, own = memory.used or 0, memory.own or 0
    if own > used:
        # Pages that we map can be charged to another cgroup, and the two are read moments apart.
        rows = [_scaled(row, used, own) for row in rows]
    files, _ = beyond_our_processes(memory.used, memory.shared, observation.work.totals)
    if files:
        rows = _biggest_first([*rows, Row(Consumer("shared_files", files))])
    other = used - sum(row.consumer.memory or 0 for row in rows)
    return [*rows, Row(Consumer("other", other))] if other else rows


def _biggest_first(rows: list[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: -(row.consumer.memory or 0))


def _scaled(row: Row, used: int, own: int) -> Row:
    memory = row.consumer.memory
    return row._replace(consumer=replace(row.consumer, memory=memory and memory * used // own))
