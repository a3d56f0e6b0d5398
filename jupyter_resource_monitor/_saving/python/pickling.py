"""Pickles one variable at a time, so that one which fails costs only itself.

An object that an earlier variable holds is written as a reference to that variable's pickle.
"""

from __future__ import annotations

import functools
import importlib
import io
import os
import pickle
import sys
import types
from collections.abc import Callable, Container, Iterator
from typing import Any

from cloudpickle import cloudpickle  # type: ignore[import-untyped]

from ..._inspection.python.classes import find_base, full_name
from . import rebuilding
from .arrays import Arrays
from .streams import Reader, UnsaveableError, Work, Writer

_NUMBERS, _SEQUENCES = {int, float, bool, complex, type(None)}, {str, bytes, tuple, frozenset}
_LEAST_SHARED_LENGTH, _CHECK_EVERY = 1000, 10_000
_VALUES = dict.fromkeys(
    [
        "builtins.range",
        "builtins.slice",
        "builtins.code",
        "builtins.builtin_function_or_method",
        "datetime.date",
        "datetime.timedelta",
        "datetime.tzinfo",
        "decimal.Decimal",
        "numpy.dtype",
        "numpy.generic",
        "pandas.ExtensionDtype",
        "pyarrow.DataType",
        "torch.dtype",
    ],
    True,
)
"""Sharing these changes nothing, and would only make one variable need another."""
_LIVE = {
    "socket.socket": "a socket",
    "builtins.generator": "a generator",
    "_thread.lock": "a lock",
    "_thread.RLock": "a lock",
    "sqlite3.Connection": "a database connection",
    # pickle would accept these, and they would then be wrong or do harm.
    "tempfile._TemporaryFileWrapper": "a file",
    "tempfile.TemporaryDirectory": "a temporary folder",
    "builtins.memoryview": "a memoryview",
    **dict.fromkeys(
        ["builtins.dict_keys", "builtins.dict_values", "builtins.dict_items"], "a view of a dict"
    ),
    "shelve.Shelf": "a file",
    "fsspec.OpenFile": "a file",
    "multiprocessing._ConnectionBase": "a connection to another process",
    "multiprocessing.SharedMemory": "memory that is shared with other processes",
    "distributed.Future": "a result that a Dask worker has",
    "ray.ObjectRef": "a result that Ray has",
    "ipywidgets.Widget": "a widget",
    "IPython.InteractiveShell": "the kernel itself",
}
_TABLES = {"pandas.NDFrame": True}
_OF_FUNCTION = (
    "name",
    "qualname",
    "module",
    "doc",
    "defaults",
    "kwdefaults",
    "annotations",
    "dict",
)
_SINGLETONS = [
    ("os", "environ"),
    ("sys", "path"),
    ("matplotlib", "rcParams"),
    ("numpy", "nan"),
    ("math", "nan"),
]
_HELPERS = {"rebuilding": vars(rebuilding), "cloudpickle": vars(cloudpickle)}


class HoldsOthersError(Exception):
    """Its arguments are the IDs of variables to save first, so that they do not depend on it."""


class Pickles:
    """What the pickles of one save have in common."""

    def __init__(self, objects: Writer, data: Writer, work: Work, named: Container[int]) -> None:
        """`named` has the IDs of the variables' values."""
        self.named = named
        self.objects, self.data, self.work = objects, data, work
        self.arrays = Arrays(data, work, named)
        self.libraries: set[str] = set()
        self.references: dict[int, tuple[Any, object]] = {}
        """By ID, what is written in an object's place, and the object, so that it keeps that ID."""
        self.references[id(data)] = (("data",), data)
        for place, namespace in _HELPERS.items():
            for name, each in namespace.items():
                if getattr(each, "__globals__", None) is namespace:
                    self.references[id(each)] = ((place, name), each)
        for module, name, each in _of_libraries():
            self.references[id(each)] = (("attribute", module, name), each)
        self.constants: set[int] = set()
        """The IDs of what pandas' classes hold, which each of their objects' pickles repeats."""
        self._markers: dict[type, dict[int, tuple[str, str]]] = {}

    def dump(
        self, number: int, value: object, later: Container[int], *, is_last: bool
    ) -> tuple[dict[str, Any], list[str]]:
        """Write the value, and then the list of its parts that a later variable could share.

        Return its entry for the index, and the attributes of tables that it is saved without.
        Raises HoldsOthersError if it holds any of the variables whose IDs are in `later`.
        """
        pickler = _Pickler(self, notes_parts=not is_last)
        pickler.dump(value)
        if held := [key for key in pickler.parts if key in later]:
            raise HoldsOthersError(*held)
        if id(value) not in self.references and not is_last and type(value) in _SEQUENCES and value:
            pickler.parts[id(value)] = value
        parts, pickler.notes_parts = list(pickler.parts.values()), False
        pickler.dump(parts)
        entry = {"needs": sorted(pickler.needs), "has_code": pickler.has_code}
        for index, part in enumerate(parts):
            self.references.setdefault(id(part), (("part", number, index), part))
        return entry, pickler.lost_from(value)

    def marker(self, value: object) -> tuple[str, str] | None:
        """Return where a library keeps it, if it is one such as `dataclasses.MISSING`."""
        kind = type(value)
        if kind not in self._markers:
            names = list(sys.modules) if kind is object else [kind.__module__]
            self._markers[kind] = {
                id(each): (module, name)
                for module in names
                if module != "__main__" and type(sys.modules.get(module)) is types.ModuleType
                for name, each in list(vars(sys.modules[module]).items())
                if type(each) is kind
            }
        return self._markers[kind].get(id(value))


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, save: Pickles, *, notes_parts: bool) -> None:
        super().__init__(save.objects, protocol=5)
        self._save, self.notes_parts, self._count = save, notes_parts, 0
        self.parts: dict[int, object] = {}
        self.needs: set[tuple[int, int]] = set()
        self.has_code = False
        self._lost: list[tuple[object, str]] = []
        """Each table and attribute that it left out."""
        self._kinds: dict[type, tuple[bool, Callable[[Any], Any] | None]] = {}

    def persistent_id(self, value: Any) -> object:
        kind = type(value)
        self._count += 1
        if not self._count % _CHECK_EVERY:
            # pickle's table of what it has seen doubles as it grows.
            self._save.work.require(self._save.work.growth)
            self._save.work.advance()
        if (kind in _NUMBERS and value == value) or (
            kind in (str, bytes) and len(value) < _LEAST_SHARED_LENGTH
        ):
            return None
        if known := self._save.references.get(id(value)):
            if known[0][0] == "part":
                self.needs.add(known[0][1:])
            return known[0]
        if self.notes_parts and kind not in _NUMBERS and self._has_identity(value):
            self.parts[id(value)] = value
        return None

    def lost_from(self, value: object) -> list[str]:
        """Return each as it would follow the variable's name, such as `.lock` or `[…].lock`."""
        # A statsmodels model has its tables' `design_info` too, and makes that again as it loads.
        has_model = any(full_name(kind).startswith("statsmodels.") for kind in self._kinds)
        places = (
            f".{name}" if table is value else f"[…].{name}"
            for table, name in self._lost
            if not (has_model and name == "design_info")
        )
        return list(dict.fromkeys(places))

    def _has_identity(self, value: Any) -> bool:
        if type(value) in _SEQUENCES:
            return len(value) >= _LEAST_SHARED_LENGTH
        if isinstance(value, (type, types.FunctionType)):
            return value.__module__ == "__main__" or "<" in value.__qualname__
        is_fixed = self._about(type(value))[0] or id(value) in self._save.constants
        return not (is_fixed or isinstance(value, types.ModuleType))

    def _about(self, kind: type) -> tuple[bool, Callable[[Any], Any] | None]:
        """Return whether its objects are plain values, and our own way to pickle them, if any."""
        if kind not in self._kinds:
            live = (find_base(kind, _LIVE) or (None, None))[1]
            if issubclass(kind, io.IOBase) and not issubclass(kind, (io.BytesIO, io.StringIO)):
                live = "a file"
            if live:
                raise UnsaveableError(f"It is or holds {live}.")
            self._save.libraries.add(full_name(kind).partition(".")[0])
            for base in kind.__mro__ if full_name(kind).startswith("pandas.") else ():
                self._save.constants.update(map(id, vars(base).values()))
            reducer = find_base(kind, self._save.arrays.reducers)
            is_value = find_base(kind, _VALUES) or kind.__name__ == "cython_function_or_method"
            self._kinds[kind] = bool(is_value), reducer and reducer[1]
        return self._kinds[kind]

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if reducer := self._about(kind)[1]:
            return reducer(value)
        self.has_code |= kind is types.CodeType
        if kind is types.CellType:  # cloudpickle would part two closures that share a variable.
            contents = {"cell_contents": value.cell_contents} if value != types.CellType() else None
            return rebuilding.cell, (), contents, None, None, rebuilding.set_attributes
        if isinstance(value, (type, types.FunctionType)):
            reduced = super().reducer_override(value)
            is_copied = kind is types.FunctionType and reduced is not NotImplemented
            return (is_copied and self._function(value)) or reduced
        fields: Any = {} if kind is object else getattr(value, "__dict__", None)
        if fields == {} and (place := self._save.marker(value)):
            return getattr, (sys.modules[place[0]], place[1])
        if fields and find_base(kind, _TABLES):
            return self._table(value)
        if type(fields) is dict and fields.get("__module__") == "__main__":
            return _named_in_notebook(value)
        if isinstance(value, BaseException) and kind.__module__ == "__main__":
            # pickle would pass its message through its `__init__` a second time.
            blank, held = (kind, "__new__", kind), {**vars(value), "args": value.args}
            return rebuilding.call, blank, held, None, None, rebuilding.set_attributes
        if id(fields) in self._save.named and type(fields) is dict:  # As after `vars(options)`.
            make, arguments, state, *rest = (*value.__reduce_ex__(5), None, None, None)[:5]
            if state is fields and not hasattr(kind, "__setstate__"):
                return make, arguments, {"__dict__": fields}, *rest, rebuilding.set_attributes
        return NotImplemented

    def _table(self, table: Any) -> Any:
        """pandas leaves an attribute such as `sales.source` out of its state, but takes it in."""
        own, added = {*table._internal_names, *table._metadata, "_attrs"}, {}
        for name, each in vars(table).items():
            if name in own or hasattr(type(table), name):
                continue
            if _can_be_pickled(each):
                added[name] = each
            else:
                self._lost.append((table, name))
        make, arguments, state, *rest = table.__reduce_ex__(5) if added else (None, None, None)
        if type(state) is not dict:
            return NotImplemented
        return make, arguments, {**added, **state}, *rest

    def _function(self, function: Any) -> Any:
        """It is to see its module's present globals, and not a copy of today's."""
        namespace = function.__globals__
        name = namespace.get("__name__")
        if getattr(sys.modules.get(name), "__dict__", None) is not namespace:
            return None
        self._save.references[id(namespace)] = (("globals", name), namespace)
        attributes = {f"__{each}__": getattr(function, f"__{each}__") for each in _OF_FUNCTION}
        arguments = (function.__code__, namespace, function.__closure__)
        return rebuilding.function, arguments, attributes, None, None, rebuilding.set_attributes


def _of_libraries() -> Iterator[tuple[str, str, object]]:
    """Give what a notebook imports by name, and of which a copy would be cut off from the rest."""
    for module, name in _SINGLETONS:
        if module in sys.modules:
            yield module, name, getattr(sys.modules[module], name)
    for module in ("random", "numpy.random"):
        for name, each in getattr(sys.modules.get(module), "__dict__", {}).items():
            if getattr(each, "__self__", None) is not None:
                yield module, name, each


def _can_be_pickled(value: object) -> bool:
    """A table must not be lost to a note that a library left on it, as patsy does."""
    try:
        with open(os.devnull, "wb") as nowhere:
            cloudpickle.dump(value, nowhere, protocol=5)
    except Exception:
        return False
    return True


def _named_in_notebook(value: Any) -> Any:
    """Some wrappers of a function are pickled as a bare name, which a new kernel would lack."""
    if type(value) is type(functools.lru_cache(None)(len)):
        typed = hasattr(value, "cache_parameters") and value.cache_parameters()["typed"]
        return rebuilding.cached_function, (value.__wrapped__, value.cache_info().maxsize, typed)
    if type(value) not in _Pickler.dispatch_table and type(value.__reduce_ex__(5)) is str:
        raise UnsaveableError("It can only be made by running its cell again.")
    return NotImplemented


class Unpickler(pickle.Unpickler):
    def __init__(self, objects: Reader, data: Reader, parts: dict[Any, object]) -> None:
        super().__init__(objects)
        self._data, self._parts = data, parts

    def persistent_load(self, reference: Any) -> object:
        place, *name = reference
        if place == "data":
            return self._data
        if place == "part":
            return self._parts[tuple(name)]
        if place == "attribute":
            return getattr(importlib.import_module(name[0]), name[1])
        if place == "globals":
            return vars(importlib.import_module(name[0]))
        return _HELPERS[place][name[0]]
