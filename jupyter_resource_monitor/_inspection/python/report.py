"""Says what holds the kernel's memory, in names, types, shapes and sizes."""

from __future__ import annotations

import heapq
import os
from collections.abc import Iterator, Sequence
from typing import Any

from . import allocators, leftovers
from .classes import type_field
from .columns import describe_columns
from .descriptions import describe
from .pages import process_memory
from .room import Room
from .sizes import Holder
from .survey import Survey, Variable, holds

_MOST_VARIABLES, _MOST_NAMES, _LONGEST_TEXT = 100, 20, 200
_LEAST_LEFTOVER_BYTES = 2**20
_MOST_OPENED = 8


def inspect(shell: Any, room: Room) -> dict[str, Any]:
    # This comes before our own work can set off a collection.
    garbage = leftovers.garbage() if room.can_list_all_objects() else None
    survey = Survey(shell, room)
    biggest = heapq.nlargest(_MOST_VARIABLES, survey.variables, key=_total)
    rows = [_variable(survey, each) for each in biggest]
    for row, variable in zip(rows[:_MOST_OPENED], biggest):
        if variable.size >= _LEAST_LEFTOVER_BYTES:
            row.update(describe_columns(variable.value, variable.names[0], shell.user_ns, room))
    return {
        "memory": memory_with_workers(survey.pool),
        "variables": rows,
        "omitted": survey.count - len(biggest),
        "omitted_size": survey.size - sum(each.size for each in biggest),
        "leftovers": [
            row
            for row in _leftovers(survey, garbage)
            if row["size"] is None
            or row["size"] + row.get("gpu_size", 0) + row.pop("also_holds", 0)
            >= _LEAST_LEFTOVER_BYTES
        ],
    }


def memory_with_workers(pool: Any) -> int | None:
    own = process_memory(os.getpid())
    return own and own + sum(_worker_sizes(pool))


def _worker_sizes(pool: Any) -> list[int]:
    return [process_memory(pid) or 0 for pid in list(pool._processes)] if pool else []


def _variable(survey: Survey, variable: Variable) -> dict[str, Any]:
    owners = [each for each in variable.shares if isinstance(each, Variable)]
    sharers = survey.sharers_of(variable) + [each for each in owners if holds(variable, each)]
    return {
        "names": [name[:_LONGEST_TEXT] for name in variable.names[:_MOST_NAMES]],
        "type": type_field(type(variable.value), "__name__")[:_LONGEST_TEXT],
        "description": describe(variable.value),
        **_sizes([variable]),
        "shared_with": [*dict.fromkeys(each.names[0][:_LONGEST_TEXT] for each in sharers)][
            :_MOST_NAMES
        ],
        "pinned_by": [
            kind
            for kind, pieces in survey.pieces.items()
            if any(holds(holder, variable) for _, holder in pieces)
        ],
    }


def _leftovers(survey: Survey, garbage: list[object] | None) -> Iterator[dict[str, Any]]:
    for kind, pieces in survey.pieces.items():
        pieces = sorted(pieces, key=lambda each: -_total(each[1]))
        yield {
            "kind": kind,
            **_sizes([holder for _, holder in pieces]),
            # What counts under another leftover is freed only if this one is cleared too.
            "also_holds": sum(
                size
                for _, holder in pieces
                for owner, size in holder.shares.items()
                if not isinstance(owner, Variable)
            ),
            "count": None if kind in ("traceback", "printed") else len(pieces),
            "names": [piece.name for piece, _ in pieces[:_MOST_NAMES] if piece.name],
        }
    if garbage is None:
        yield {"kind": "garbage", "size": None}
    else:
        yield {"kind": "garbage", **_sizes([survey.measure_garbage(garbage)])}
    workers = _worker_sizes(survey.pool)
    yield {"kind": "idle_workers", "size": sum(workers), "count": len(workers)}
    yield {"kind": "allocator", "size": allocators.kept_memory(survey.pages), "estimated": True}
    yield {"kind": "gpu_cache", "size": 0, "gpu_size": allocators.kept_gpu_memory()}


def _sizes(holders: Sequence[Holder]) -> dict[str, Any]:
    return {
        "size": sum(each.size for each in holders),
        "gpu_size": sum(each.gpu_size for each in holders),
        "estimated": any(each.estimated for each in holders),
    }


def _total(holder: Holder) -> int:
    return holder.size + holder.gpu_size
