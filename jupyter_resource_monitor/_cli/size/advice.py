"""From measured notebooks to limits for a hub, and to the number of nodes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ..._common import sizing
from .result import Result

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
    """The cell's peak plus the server's own memory."""


def recommend(
    results: Sequence[Result], server: int, margin: float, busy: float
) -> Recommendation | None:
    """Return limits for one open notebook each, with the fraction `busy` of users running it."""
    measured = [
        (r.peak_memory, r.final_memory or 0, _sustained_cores(r))
        for r in results
        if r.status == "ok" and r.peak_memory
    ]
    if not measured:
        return None
    peak = max(peak for peak, _, _ in measured)
    # An open notebook keeps what it ended with. Only those that are running reach the peak.
    typical = max(final + (peak - final) * busy for peak, final, _ in measured)
    return Recommendation(
        mem_limit=sizing.memory_limit(peak + server, margin),
        mem_guarantee=sizing.memory_guarantee(typical + server),
        cpu_guarantee=sizing.cpu_guarantee(max(cores for _, _, cores in measured) * busy),
        peak_memory=peak,
        server_memory=server,
        margin=margin,
        busy=busy,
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


def misfits(results: Sequence[Result], limit: int, server: int) -> list[Misfit]:
    """Return each notebook's first cell that would not fit in `limit`."""
    found = []
    for result in results:
        cell = next((cell for cell in result.cells if cell.peak_memory + server > limit), None)
        if cell:
            found.append(Misfit(result.path, cell.number, cell.peak_memory + server))
    return found


def _sustained_cores(result: Result) -> float:
    """Return the mean cores, scaled down for a run too short to be a load worth planning for."""
    return (result.cores or 0) * min((result.seconds or 0) / _LEAST_SECONDS, 1)
