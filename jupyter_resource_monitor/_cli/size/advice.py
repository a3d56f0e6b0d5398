"""From measured notebooks to limits for a hub, and to the number of nodes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ..._common import sizing
from .result import Result

DEFAULT_BUSY = 0.25
PAUSE_SECONDS = 30
"""How long a student is supposed to read and type between one cell and the next."""
_LEAST_SECONDS = 1


class Node(NamedTuple):
    memory: int
    cores: float


@dataclass(frozen=True)
class Recommendation:
    mem_limit: int
    mem_guarantee: int
    cpu_guarantee: float
    peak_memory: int
    server_memory: int
    margin: float
    busy: float
    open: int
    open_memory: int
    """What the other open notebooks add to `peak_memory` in the worst case."""
    incomplete: bool
    """Whether part of the course did not run, so that it may need far more than this."""
    cpu_notebook: str
    """The notebook that sets `cpu_guarantee`."""
    mean_cores: float
    """What one user of that notebook needs over time, before it is rounded."""
    pause_seconds: float | None
    """The pause that is supposed after each cell, or None if --busy was given."""


@dataclass(frozen=True)
class Capacity:
    users_per_node: int
    users_per_node_at_the_limit: int
    binds: Literal["memory", "cpu"]
    users: int | None
    nodes: int | None


@dataclass(frozen=True)
class Misfit:
    path: str
    cell: int
    needs: int
    """The cell's peak, plus the server's own memory and that of the other open notebooks."""
    code_cell: int


def recommend(
    results: Sequence[Result], server: int, margin: float, busy: float | None, open_count: int = 1
) -> Recommendation | None:
    """Return limits for users of whom the fraction `busy` run one of their open notebooks.

    Without `busy`, that fraction comes from how long each notebook's cells run.
    """
    measured = [
        (result, result.peak_memory, _left_open(results, result, open_count))
        for result in results
        if result.peak_memory
    ]
    if not measured:
        return None
    peak = max(peak for _, peak, _ in measured)
    worst = max(peak + others for _, peak, others in measured)
    typical = max(_mean_memory(result, busy) + others for result, _, others in measured)
    mean_cores, cpu_notebook = max((_mean_cores(each, busy), each.path) for each, _, _ in measured)
    return Recommendation(
        mem_limit=sizing.memory_limit(worst + server, margin),
        mem_guarantee=sizing.memory_guarantee(typical + server),
        cpu_guarantee=sizing.cpu_guarantee(mean_cores),
        peak_memory=peak,
        server_memory=server,
        margin=margin,
        busy=DEFAULT_BUSY if busy is None else busy,
        open=open_count,
        open_memory=worst - peak,
        incomplete=any(result.status != "ok" for result in results),
        cpu_notebook=cpu_notebook,
        mean_cores=round(mean_cores, 4),
        pause_seconds=PAUSE_SECONDS if busy is None else None,
    )


def capacity(advice: Recommendation, node: Node, users: int | None) -> Capacity:
    # The scheduler goes by the guarantee, but a node smaller than the limit cannot hold the peak.
    by_memory = node.memory // advice.mem_guarantee if node.memory >= advice.mem_limit else 0
    by_cpu = math.floor(node.cores / advice.cpu_guarantee + 1e-9)
    per_node = min(by_memory, by_cpu)
    return Capacity(
        users_per_node=per_node,
        users_per_node_at_the_limit=min(node.memory // advice.mem_limit, per_node),
        binds="memory" if by_memory <= by_cpu else "cpu",
        users=users,
        nodes=math.ceil(users / per_node) if users and per_node else None,
    )


def misfits(
    results: Sequence[Result], limit: int, server: int, open_count: int = 1
) -> list[Misfit]:
    """Return each notebook's first cell that would not fit in `limit`."""
    found = []
    for result in results:
        beside = server + _left_open(results, result, open_count)
        cell = next((cell for cell in result.cells if cell.peak_memory + beside > limit), None)
        if cell:
            needs = cell.peak_memory + beside
            found.append(Misfit(result.path, cell.number, needs, cell.code_cell))
    return found


def _left_open(results: Sequence[Result], running: Result, open_count: int) -> int:
    """Return the most that the notebooks which are open beside `running` can hold."""
    others = [
        each.final_memory or 0 for each in results if each is not running and each.peak_memory
    ]
    held = sorted(others, reverse=True)[: open_count - 1]
    # With too few measured, the one that holds most stands in for the rest.
    return sum(held) + (open_count - 1 - len(held)) * max([*held, running.final_memory or 0])


def _running_share(result: Result) -> float:
    """Return the share of a student's time in which one of this notebook's cells runs."""
    return result.own_seconds / (result.own_seconds + PAUSE_SECONDS * max(len(result.cells), 1))


def _mean_memory(result: Result, busy: float | None) -> float:
    """An open notebook keeps what it ended with. Only those that are running reach the peak."""
    # A node that is short of CPU is slow, but one that is short of memory kills.
    share = max(_running_share(result), DEFAULT_BUSY) if busy is None else busy
    final = result.final_memory or 0
    return final + ((result.peak_memory or 0) - final) * share


def _mean_cores(result: Result, busy: float | None) -> float:
    if busy is None:
        return result.own_cores * _running_share(result)
    # A run that is over at once is no load to plan for.
    return result.own_cores * min(result.own_seconds / _LEAST_SECONDS, 1) * busy
