"""Turns a kernel's answers into replies. Any code may have written them, so nothing is trusted."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, get_args

from .replies import Freed, Inspection, Leftover, LeftoverKind, Variable

_T = TypeVar("_T")
MOST_VARIABLES, _MOST_NAMES, _LONGEST_TEXT = 100, 20, 1000
LEFTOVER_KINDS: tuple[LeftoverKind, ...] = get_args(LeftoverKind)


class BadAnswerError(Exception):
    pass


def read_inspection(answer: object, measured_memory: int | None = None) -> Inspection:
    """The kernel's own figure for its memory is used only where we have not measured it."""
    fields = _typed(answer, dict)
    variables = _items(fields.get("variables"), _variable, MOST_VARIABLES)
    leftovers = {each.kind: each for each in _items(fields.get("leftovers"), _leftover)}.values()
    omitted_size = _count(fields.get("omitted_size", 0))
    memory = measured_memory or _optional(fields.get("memory"), _count)
    explained = omitted_size + sum(each.size for each in variables)
    explained += sum(each.size or 0 for each in leftovers)
    return Inspection(
        memory=memory,
        variables=tuple(sorted(variables, key=_total, reverse=True)),
        omitted=_count(fields.get("omitted", 0)),
        omitted_size=omitted_size,
        leftovers=tuple(sorted(leftovers, key=_total, reverse=True)),
        unexplained=None if memory is None else max(memory - explained, 0),
    )


def read_freed(answer: object) -> Freed:
    fields = _typed(answer, dict)
    return Freed(
        freed=_optional(fields.get("freed"), _count),
        gpu_freed=None,
        still_held=_items(fields.get("still_held", []), _text),
    )


def _variable(row: object) -> Variable:
    fields = _typed(row, dict)
    if not (names := _items(fields.get("names"), _text)):
        raise BadAnswerError
    return Variable(
        names=names,
        type=_text(fields.get("type")),
        description=_optional(fields.get("description"), _text),
        size=_count(fields.get("size")),
        gpu_size=_optional(fields.get("gpu_size"), _count) or None,
        estimated=fields.get("estimated") is True,
        shared_with=_items(fields.get("shared_with", []), _text),
        pinned_by=_items(fields.get("pinned_by", []), _kind),
    )


def _leftover(row: object) -> Leftover:
    fields = _typed(row, dict)
    return Leftover(
        kind=_kind(fields.get("kind")),
        size=_optional(fields.get("size"), _count),
        gpu_size=_optional(fields.get("gpu_size"), _count) or None,
        estimated=fields.get("estimated") is True,
        count=_optional(fields.get("count"), _count),
        names=_items(fields.get("names", []), _text),
    )


def _total(row: Variable | Leftover) -> int:
    return (row.size or 0) + (row.gpu_size or 0)


def _typed(value: object, kind: type[_T]) -> _T:
    if type(value) is not kind:
        raise BadAnswerError
    return value


def _optional(value: object, read: Callable[[object], _T]) -> _T | None:
    return None if value is None else read(value)


def _items(value: object, read: Callable[[Any], _T], most: int = _MOST_NAMES) -> tuple[_T, ...]:
    return tuple(map(read, _typed(value, list)[:most]))


def _text(value: object) -> str:
    return _typed(value, str)[:_LONGEST_TEXT]


def _count(value: object) -> int:
    if not 0 <= (count := _typed(value, int)) < 2**53:
        raise BadAnswerError
    return count


def _kind(value: object) -> LeftoverKind:
    if value not in LEFTOVER_KINDS:
        raise BadAnswerError
    return value
