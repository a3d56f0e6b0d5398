"""Parses the dashboard's `/nodes?view=summary`. It is an internal route, so nothing is assumed.

{"data": {"summary": [{
  "now": 1798206984.3, "hostname": "head", "ip": "10.9.0.1",
  "cpu": 4.3 (percent of all), "cpus": [logical, physical],
  "mem": [total, available, percent, used],
  "network": [sent, received], "networkSpeed": [sent, received],
  "gpus": [{"index": 0, "utilizationGpu": 83, "memoryUsed": MiB, "memoryTotal": MiB}],
  "raylet": {"nodeId": "10009b", "state": "ALIVE", "isHeadNode": true}}]}}
"""

from __future__ import annotations

import json
import time
from dataclasses import dataclass, replace
from typing import Annotated, Any

from .._common.figures import About
from .._common.units import MIB

_MOST_GPUS = 64
_LONGEST_TEXT = 100
_KEPT_KEYS = frozenset(
    {
        *("data", "summary"),
        *("nodeId", "state", "isHeadNode", "nodeManagerHostname", "nodeManagerAddress"),
        *("index", "name", "utilizationGpu", "memoryUsed", "memoryTotal"),
    }
)


@dataclass(frozen=True)
class NodeGpu:
    """A GPU of a cluster's node."""

    index: Annotated[int | None, About("Its number on that node.")]
    name: Annotated[str | None, About("The model.")]
    memory_used: Annotated[int | None, About("By all programs.", "bytes")]
    memory_total: Annotated[int | None, About("Installed memory.", "bytes")]
    utilization: Annotated[
        float | None, About("The fraction of time in which it was computing.", "fraction")
    ]


@dataclass(frozen=True)
class Node:
    """One machine or pod of the cluster. A dead one has no figures."""

    id: Annotated[str, About("Ray's node ID.")]
    name: Annotated[str | None, About("Its host name.")]
    address: Annotated[str | None, About("Its IP address.")]
    head: Annotated[bool, About("Whether it is the head.")]
    alive: Annotated[bool, About("False once Ray has declared it dead.")]
    time: Annotated[
        float | None,
        About(
            "When it took its figures, on its own clock. They are null once this has stood "
            "still for 30 s.",
            "unix_seconds",
        ),
    ] = None
    cpu_used: Annotated[float | None, About("Cores, by all programs.", "cores")] = None
    cpu_limit: Annotated[float | None, About("Its cores.", "cores")] = None
    memory_used: Annotated[int | None, About("By all programs.", "bytes")] = None
    memory_limit: Annotated[int | None, About("Its memory.", "bytes")] = None
    gpus: tuple[NodeGpu, ...] = ()
    send_rate: Annotated[int | None, About("Sent.", "bytes_per_second")] = None
    receive_rate: Annotated[int | None, About("Received.", "bytes_per_second")] = None

    def without_figures(self) -> Node:
        return Node(self.id, self.name, self.address, self.head, self.alive, self.time)


def parse_nodes(text: str) -> list[Node]:
    """Raises ValueError for a reply that is no list of nodes."""
    try:
        summary = _at(json.loads(text, object_hook=_reduced), "data", "summary")
    except RecursionError:
        summary = None
    nodes = [n for n in summary if isinstance(n, Node)] if isinstance(summary, list) else []
    if not nodes and summary != []:
        raise ValueError("no list of nodes")
    return nodes


def _reduced(fields: dict[str, Any]) -> object:
    """Keep only the fields that we use, since holding the rest causes slow garbage collections."""
    if "raylet" not in fields:
        return {key: fields[key] for key in _KEPT_KEYS.intersection(fields)}
    time.sleep(0)  # Lets the event loop in, which the parser would not until it had finished.
    return _node(fields)


def _node(entry: object) -> Node | None:
    raylet = _at(entry, "raylet")
    node_id, state = _text(_at(raylet, "nodeId")), _at(raylet, "state")
    if node_id is None or not isinstance(state, str):
        return None
    node = Node(
        id=node_id,
        name=_text(_at(entry, "hostname")) or _text(_at(raylet, "nodeManagerHostname")),
        address=_text(_at(entry, "ip")) or _text(_at(raylet, "nodeManagerAddress")),
        head=_at(raylet, "isHeadNode") is True,
        alive=state != "DEAD",
    )
    if not node.alive:  # The dashboard still has its last figures.
        return node
    percent, cores = _number(_at(entry, "cpu")), _number(_at(entry, "cpus", 0))
    total, available = _whole(_at(entry, "mem", 0)), _whole(_at(entry, "mem", 1))
    gpus = _at(entry, "gpus")
    return replace(
        node,
        time=_number(_at(entry, "now")),
        cpu_used=round(percent / 100 * cores, 3) if percent is not None and cores else None,
        cpu_limit=cores or None,
        memory_used=max(total - available, 0) if total and available is not None else None,
        memory_limit=total or None,
        gpus=tuple(map(_gpu, gpus[:_MOST_GPUS])) if isinstance(gpus, list) else (),
        send_rate=_rate(entry, 0),
        receive_rate=_rate(entry, 1),
    )


def _gpu(entry: object) -> NodeGpu:
    percent = _number(_at(entry, "utilizationGpu"))
    return NodeGpu(
        index=_whole(_at(entry, "index")),
        name=_text(_at(entry, "name")),
        memory_used=_whole(_at(entry, "memoryUsed"), MIB),
        memory_total=_whole(_at(entry, "memoryTotal"), MIB) or None,
        utilization=percent / 100 if percent is not None and percent <= 100 else None,
    )


def _rate(entry: object, direction: int) -> int | None:
    rate = _number(_at(entry, "networkSpeed", direction))
    total, now = _number(_at(entry, "network", direction)), _number(_at(entry, "now"))
    # For its first half minute, a node divides its whole count by the seconds since 1970.
    if rate and total and now and abs(rate * now - total) < total * 0.01:
        return None
    return _whole(rate)


def _at(value: Any, *path: str | int) -> Any:
    for step in path:
        if isinstance(step, str):
            value = value.get(step) if isinstance(value, dict) else None
        else:
            value = value[step] if isinstance(value, list) and step < len(value) else None
    return value


def _number(value: object) -> float | None:
    if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 2**53:
        return value
    return None


def _whole(value: object, unit: int = 1) -> int | None:
    number = _number(value)
    return None if number is None else round(number * unit)


def _text(value: object) -> str | None:
    return value[:_LONGEST_TEXT] or None if isinstance(value, str) else None
