"""Clears leftovers and deletes variables, and has the allocators give the memory back."""

from __future__ import annotations

import gc
import sys
import weakref
from collections.abc import Sequence
from typing import Any

from . import allocators
from .leftovers import idle_joblib_pool
from .report import memory_with_workers
from .survey import Survey, holds
from .variables import has_identity, names_of_variables


def free(shell: Any, kinds: Sequence[str], names: Sequence[str]) -> dict[str, Any]:
    if names and not set(names) <= set(names_of_variables(shell)):
        return {"failure": "no_such_variable"}
    before = memory_with_workers(idle_joblib_pool())
    values, still_held = _drop_references(shell, kinds, names)
    gc.collect()
    still_held += [name for name in list(values) if _outlives_us(values, name)]
    gc.collect()  # A finalizer may have let more go.
    allocators.give_back()
    after = memory_with_workers(idle_joblib_pool())
    freed = None if before is None or after is None else max(before - after, 0)
    return {"freed": freed, "still_held": list(dict.fromkeys(still_held))}


def _drop_references(
    shell: Any, kinds: Sequence[str], names: Sequence[str]
) -> tuple[dict[str, object], list[str]]:
    """Return the deleted values by name, and the names whose memory another variable shares."""
    survey = Survey(shell, names)
    doomed = [each for each in survey.variables if not set(each.names).isdisjoint(names)]
    for kind, pieces in survey.pieces.items():
        for piece, holder in pieces:
            if kind in kinds or any(holds(holder, variable) for variable in doomed):
                piece.clear()
    if "idle_workers" in kinds and survey.pool:
        survey.pool.shutdown(wait=True)
    for variable in doomed:
        for name in variable.names:
            shell.user_ns.pop(name, None)
    shared = [each for each in doomed if not set(survey.sharers_of(each)) <= set(doomed)]
    values = {each.names[0]: each.value for each in doomed if has_identity(each.value)}
    return values, [each.names[0] for each in shared]


def _outlives_us(values: dict[str, object], name: str) -> bool:
    """Let go of one value, and return whether anything else keeps it."""
    value = values.pop(name)
    if sys.getrefcount(value) <= 2:  # Ours, and the call's.
        return False
    try:
        reference = weakref.ref(value)
    except TypeError:  # Such as a list, which seldom refers to itself.
        return True
    del value
    gc.collect()
    return reference() is not None
