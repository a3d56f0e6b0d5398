"""Checks JSON from a file, a kernel or another server against the type hints of a dataclass.

A number is finite and not negative. A text or a list that is too long is cut. Unknown fields are
dropped, so a later release may add some, and one that is left out has its default or is null.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from dataclasses import MISSING, dataclass, fields, is_dataclass
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, cast, get_args, get_origin, get_type_hints

from .figures import About

_T = TypeVar("_T")
_Check = Callable[[Any, str], Any]
_LARGEST_NUMBER, _LONGEST = 2**53, 4096


@dataclass(frozen=True)
class AtMost:
    """Bounds a number or a length, as in `Annotated[float, AtMost(1)]`."""

    most: int


def parse(kind: type[_T], text: bytes | str) -> _T:
    """Raises ValueError, which names the field and quotes no value."""
    try:
        return check(kind, json.loads(text))
    except (RecursionError, json.JSONDecodeError, UnicodeError):
        raise ValueError("it is not valid JSON") from None


def check(kind: type[_T], value: object) -> _T:
    checked: _T = _checker(cast(Any, kind))(value, "")
    return checked


@cache
def _checker(hint: Any, *marks: object) -> _Check:
    """`marks` are what the hint was annotated with. A regular expression applies to a text."""
    origin, arguments = get_origin(hint), get_args(hint)
    most = next((mark.most for mark in marks if isinstance(mark, AtMost)), None)
    if any(isinstance(mark, About) and mark.unit == "fraction" for mark in marks):
        most = 1
    if origin is Annotated:
        return _checker(*arguments, *marks)
    if type(None) in arguments:
        present = _checker(arguments[0], *marks)
        return lambda value, where: None if value is None else present(value, where)
    if origin is Literal:
        return _only(lambda value: value in arguments, f"one of {', '.join(map(str, arguments))}")
    if origin in (list, tuple):
        item, items = _checker(arguments[0]), _of_type(list, "a list")
        return lambda value, where: origin(
            item(each, f"{where}.{index}")
            for index, each in enumerate(items(value, where)[: most or _LONGEST])
        )
    if origin is dict:
        item, items = _checker(arguments[1]), _of_type(dict, "an object")
        return lambda value, where: {k: item(v, where) for k, v in items(value, where).items()}
    if is_dataclass(hint):
        return _object(hint)
    if hint in (int, float):
        types, most = (int, hint), most or _LARGEST_NUMBER
        expected = f"a {'whole ' * (hint is int)}number from 0 to {most}"
        return _only(lambda value: type(value) in types and 0 <= value <= most, expected)
    if pattern := next((mark for mark in marks if isinstance(mark, re.Pattern)), None):
        return _only(lambda value: type(value) is str and pattern.fullmatch(value), pattern.pattern)
    if hint is str:
        text = _of_type(str, "a text")
        return lambda value, where: text(value, where)[: most or _LONGEST]
    return _of_type(bool, "true or false")


def _object(kind: Any) -> _Check:
    hints, members = get_type_hints(kind, include_extras=True), _of_type(dict, "an object")
    checks = [
        (each.name, _checker(hints[each.name]), each.default is each.default_factory is MISSING)
        for each in fields(kind)
    ]

    def make(value: Any, where: str) -> Any:
        given = members(value, where)
        return kind(
            **{
                name: checked(given.get(name), f"{where}.{name}")
                for name, checked, is_needed in checks
                if is_needed or name in given
            }
        )

    return make


def _of_type(kind: type, expected: str) -> _Check:
    return _only(lambda value: type(value) is kind, expected)


def _only(is_right: Callable[[Any], object], expected: str) -> _Check:
    def checked(value: Any, where: str) -> Any:
        if not is_right(value):
            raise ValueError(f"{where.lstrip('.') or 'it'} must be {expected}")
        return value

    return checked
