"""Reads classes and instances without running any code of theirs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeVar

_T = TypeVar("_T")


def type_field(kind: type, name: str) -> Any:
    """Return a field such as `__mro__`, past any metaclass."""
    return vars(type)[name].__get__(kind)


def full_name(kind: type) -> str:
    """Return its top package and its name, which stay the same when a library moves a class."""
    module = type_field(kind, "__dict__").get("__module__")
    if type(module) is not str:  # A class that is written in C has it in its name.
        is_heap_type = type_field(kind, "__flags__") & (1 << 9)
        module = "" if is_heap_type else type_field(kind, "__module__")
    return f"{module.partition('.')[0]}.{type_field(kind, '__name__')}"


def find_base(kind: type, table: Mapping[str, _T]) -> tuple[Any, _T] | None:
    """Return its nearest base class whose `full_name` is in the table, with that entry."""
    for base in type_field(kind, "__mro__"):
        if (entry := table.get(full_name(base))) is not None:
            return base, entry
    return None


def attribute(instance: object, name: str) -> Any:
    """Return a library's private attribute, past a subclass's `__getattr__`."""
    return object.__getattribute__(instance, name)


def field(base: type, instance: object, name: str) -> Any:
    """Return a property as `base` defines it, past a subclass that overrides it."""
    return getattr(base, name).__get__(instance)
