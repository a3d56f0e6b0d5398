"""Clears leftovers and deletes variables, and has the allocators give the memory back."""

from __future__ import annotations

import gc
import sys
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from .giving_back import release_gpu_memory, release_memory
from .leftovers import idle_joblib_pool
from .references import is_held_elsewhere
from .report import memory_with_workers
from .room import Room
from .survey import Survey, holds
from .variables import has_identity, names_of_variables

_LEAST_NOTICED_BYTES = 16 * 2**20
_CHECKS, _CHECK_SECONDS = 25, 0.1


class _Dropped(NamedTuple):
    values: dict[str, object]
    """The deleted variables, by their first name."""
    sizes: dict[str, int]
    shared: list[str]
    """Those whose memory a remaining variable shares."""
    leftover_size: int


def free(shell: Any, room: Room, kinds: Sequence[str], names: Sequence[str]) -> dict[str, Any]:
    if names and set(names).difference(names_of_variables(shell, room)):
        return {"failure": "no_such_variable"}
    before = memory_with_workers(idle_joblib_pool())
    dropped = _drop_references(shell, room, kinds, names)
    held = dropped.shared + _let_go(dropped.values, room)
    gc.collect()  # A finalizer may have let more go.
    release_gpu_memory()
    release_memory()
    expected = sum(size for name, size in dropped.sizes.items() if name not in held)
    freed = _fall_since(before, expected + dropped.leftover_size)
    if freed is not None:
        # Its data can outlive it, in a view that is kept where we do not look.
        least = max(10 * freed, _LEAST_NOTICED_BYTES)
        held += [name for name, size in dropped.sizes.items() if size > least]
    return {"freed": freed, "still_held": list(dict.fromkeys(held))}


def _drop_references(
    shell: Any, room: Room, kinds: Sequence[str], names: Sequence[str]
) -> _Dropped:
    survey = Survey(shell, room, names)
    doomed = [each for each in survey.variables if not set(each.names).isdisjoint(names)]
    leftover_size = 0
    for kind, pieces in survey.pieces.items():
        for piece, holder in pieces:
            if kind in kinds or any(holds(holder, variable) for variable in doomed):
                piece.clear()
                leftover_size += holder.size
    if "idle_workers" in kinds and survey.pool:
        survey.pool.shutdown(wait=True)
    for variable in doomed:
        for name in variable.names:
            shell.user_ns.pop(name, None)
    return _Dropped(
        {each.names[0]: each.value for each in doomed if has_identity(each.value)},
        {each.names[0]: each.size for each in doomed},
        [each.names[0] for each in doomed if not set(survey.sharers_of(each)) <= set(doomed)],
        leftover_size,
    )


def _let_go(values: dict[str, object], room: Room) -> list[str]:
    """Empty `values`, and return the names of those that something else keeps."""
    gc.collect()
    _drop_unreferenced(values)
    # A container may be kept only by its own cycles, so it has to be looked for after a collection.
    containers = {(id(v), id(type(v))): name for name, v in values.items() if gc.is_tracked(v)}
    for name in containers.values():
        del values[name]
    kept = []
    if containers:
        collected = gc.collect()
        if room.can_list_all_objects():
            alive = ((id(each), id(type(each))) for each in gc.get_objects())
            kept = [containers[key] for key in alive if key in containers]
        elif not collected:  # Otherwise some of them went, and only the fall in memory tells which.
            kept = [*containers.values()]
        _drop_unreferenced(values)
    kept += values
    values.clear()
    return kept


def _drop_unreferenced(values: dict[str, object]) -> None:
    # One value may hold another, hence the loop.
    while names := [name for name in values if not is_held_elsewhere(values, name)]:
        for name in names:
            del values[name]


def _fall_since(before: int | None, expected: int) -> int | None:
    """Polars and Dask's workers give memory back a second or two later, and cannot be hurried."""
    for _ in range(_CHECKS):
        after = memory_with_workers(idle_joblib_pool())
        if before is None or after is None:
            return None
        is_complete = expected < _LEAST_NOTICED_BYTES or before - after > 0.9 * expected
        if is_complete or sys.modules.keys().isdisjoint(["polars", "distributed"]):
            break
        time.sleep(_CHECK_SECONDS)
    return max((before or 0) - (after or 0), 0)
