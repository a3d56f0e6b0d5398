"""Turns a kernel's answers into replies. Any code may have written them, so nothing is trusted."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

from .._common.untrusted import check
from .replies import Inspection, Leftover, Variable

_Row = TypeVar("_Row", Variable, Leftover)


def read_inspection(answer: object, measured_memory: int | None = None) -> Inspection:
    """The kernel's own figure for its memory is used only where we have not measured it."""
    told = check(Inspection, answer)
    if not all(each.names for each in told.variables):
        raise ValueError("a variable has no name")
    leftovers = {each.kind: each for each in told.leftovers}.values()
    memory = measured_memory or told.memory
    explained = told.omitted_size + sum(each.size for each in told.variables)
    explained += sum(each.size or 0 for each in leftovers)
    return replace(
        told,
        memory=memory,
        variables=_biggest_first(told.variables),
        leftovers=_biggest_first(leftovers),
        unexplained=None if memory is None else max(memory - explained, 0),
    )


def _biggest_first(rows: Iterable[_Row]) -> tuple[_Row, ...]:
    ordered = sorted(rows, key=lambda row: -(row.size or 0) - (row.gpu_size or 0))
    return tuple(replace(row, gpu_size=row.gpu_size or None) for row in ordered)
