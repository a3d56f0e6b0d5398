"""Finds the user's variables, and which of them are names for one object."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from .leftovers import RECENT_RESULT_NAMES
from .object_types import PROGRAM_TYPES, is_scalar
from .room import Room

_LEAST_UNIQUE_BYTES = 4096
_MISSING = object()


def names_of_variables(shell: Any, room: Room) -> list[str]:
    """Return them from oldest to newest, without modules, classes and IPython's own names."""
    if not room.can_list(len(shell.user_ns)):
        raise MemoryError
    return [name for name, value in users_own(shell) if not issubclass(type(value), PROGRAM_TYPES)]


def users_own(shell: Any) -> Iterator[tuple[str, object]]:
    """Give each name and value that the user made, and none of IPython's or a startup file's."""
    namespace = shell.user_ns
    hidden = {**dict.fromkeys(RECENT_RESULT_NAMES, ""), **shell.user_ns_hidden}
    for name in list(namespace):
        if type(name) is str and not (name.startswith("__") and name.endswith("__")):
            value = namespace.get(name, _MISSING)
            if value is not _MISSING and hidden.get(name, _MISSING) is not value:
                yield name, value


def has_identity(value: Any) -> bool:
    """Python reuses small values, so two variables that are both 1 have nothing in common."""
    if is_scalar(type(value)):
        return sys.getsizeof(value) >= _LEAST_UNIQUE_BYTES
    return type(value) is not tuple or len(value) > 0


def kernel_machinery(shell: Any) -> Iterator[object]:
    """Give what belongs to no variable, though many lead to it, as a function to its globals."""
    yield from (shell.user_ns, shell.user_global_ns, sys.modules, sys.stdout, sys.stderr)
    for part in (shell, getattr(shell, "kernel", shell)):
        yield part
        yield from getattr(part, "_trait_values", {}).values()
    namespace_of = vars(ModuleType)["__dict__"].__get__  # A lazy module would load when touched.
    for module in sys.modules.copy().values():
        if issubclass(type(module), ModuleType):
            yield namespace_of(module)
