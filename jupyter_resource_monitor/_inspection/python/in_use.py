"""Finds the figures and widgets that variables hold, so that those are never closed."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Iterable
from typing import Any

from .classes import attribute, full_name
from .object_types import ObjectType, sampling_step
from .room import Room

_MOST_OBJECTS, _MOST_ITEMS = 100_000, 2000


def objects_in_use(
    values: Iterable[object], outside: Iterable[object], room: Room
) -> set[int] | None:
    """Return the IDs of what these hold, or None if there is too much. It enters no figure."""
    artist = getattr(sys.modules.get("matplotlib.artist"), "Artist", ())
    seen, waiting = set(map(id, outside)), deque(values)
    types: dict[int, ObjectType] = {}
    while waiting:
        if len(seen) + len(waiting) > room.scaled(_MOST_OBJECTS):
            return None
        value = waiting.popleft()
        kind = types.get(id(type(value))) or types.setdefault(
            id(type(value)), ObjectType(type(value))
        )
        if kind.is_scalar or kind.is_program or id(value) in seen:
            continue
        seen.add(id(value))
        if issubclass(type(value), artist):
            fields = attribute(value, "__dict__")
            waiting += [fields.get("_parent_figure"), fields.get("figure")]  # New name, and old.
        elif not (kind.container or room.can_list(kind.own_size(value) // 8)):
            return None
        else:
            waiting += [*kind.children(value, _MOST_ITEMS)[0], *_array_items(value, kind)]
    return seen


def _array_items(value: object, kind: ObjectType) -> list[Any]:
    """`plt.subplots` gives its axes in an array."""
    if not kind.library or full_name(kind.library[0]) != "numpy.ndarray":
        return []
    base, read = kind.library
    contents = read(base, value)
    count, item = contents.items or (0, id)
    step = sampling_step(count or 1, _MOST_ITEMS)
    return [*contents.objects, *map(item, range(0, count, step))]
