"""Works out once for each type how to measure its objects, and how to find what they refer to."""

from __future__ import annotations

import gc
import itertools
import sys
import types
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from .classes import find_base, type_field
from .libraries import READERS

_HAS_GC, _HAS_MANAGED_DICT = 1 << 14, 1 << 4
_SCALAR_IDS = set(map(id, (str, bytes, bytearray, int, float, complex, bool, type(None))))
_MOST_ATTRIBUTES = 1000
_CONTAINERS = (list, tuple, dict, set, frozenset, deque)
PROGRAM_TYPES = (type, types.ModuleType, types.CodeType, types.BuiltinFunctionType)
"""Their objects are part of the program, and stay whatever is deleted."""


class ObjectType:
    def __init__(self, kind: type) -> None:
        self.is_scalar = is_scalar(kind)
        self.is_program = issubclass(kind, PROGRAM_TYPES)
        self.container: Any = next((each for each in _CONTAINERS if issubclass(kind, each)), None)
        self.library = find_base(kind, READERS)
        self.size_of: Callable[[Any], int] = object.__sizeof__
        if not self.library:
            methods = (type_field(base, "__dict__").get("__sizeof__") for base in _bases(kind))
            self.size_of = next(m for m in methods if type(m) is types.MethodDescriptorType)
        flags = type_field(kind, "__flags__")
        self._overhead = 16 if flags & _HAS_GC else 0
        """The bytes that `size_of` leaves out."""
        self.has_hidden_values = bool(flags & _HAS_MANAGED_DICT) and sys.version_info >= (3, 11)
        """Whether its attributes are in an array that is no object, and that nothing counts."""

    def own_size(self, instance: Any) -> int:
        """Return the bytes that it takes up, without what it refers to."""
        return (self.size_of(instance) + self._overhead + 15) & ~15

    def children(self, instance: Any, most: int) -> tuple[Sequence[object], int]:
        """Return the objects that it refers to, or a sample of about `most`, and their number."""
        base = self.container
        count = base.__len__(instance) if base else 0
        if count <= most:
            children = gc.get_referents(instance)
            if base is dict and len(children) < 2 * count:  # The collector skips keys of text.
                children += dict.keys(instance)
            if base or len(children) <= max(most, _MOST_ATTRIBUTES):
                return children, len(children)
            return children[:: sampling_step(len(children), most)], len(children)
        step = sampling_step(count, most)
        if base is dict:
            keys = itertools.islice(dict.keys(instance), 0, None, step)
            return [*keys, *itertools.islice(dict.values(instance), 0, None, step)], 2 * count
        if base in (list, tuple):
            return base.__getitem__(instance, slice(None, None, step)), count
        return list(itertools.islice(base.__iter__(instance), 0, None, step)), count


def is_scalar(kind: type) -> bool:
    return id(kind) in _SCALAR_IDS


def sampling_step(count: int, most: int) -> int:
    """Return a step with no small factor, so that it keeps out of time with a repeating pattern."""
    steps = itertools.count(-(-count // most))
    return next(n for n in steps if n == 1 or all(n % factor for factor in (2, 3, 5, 7)))


def _bases(kind: type) -> Sequence[type]:
    bases: Sequence[type] = type_field(kind, "__mro__")
    return bases
