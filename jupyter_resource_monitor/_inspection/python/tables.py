"""Reads the columns of pandas, Polars and Arrow tables in one way, without copying any."""

from __future__ import annotations

import importlib
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from .classes import attribute, field
from .libraries import polars_columns, polars_series


class Column(NamedTuple):
    name: object
    type: str
    rows: int
    size: int
    """Without the Python objects that it refers to."""
    value_at: Callable[[int], object] | None = None
    """Only for a column that may hold text."""
    holds_objects: bool = False
    bounds: Callable[[], tuple[Any, Any]] | None = None
    """Only for integers: the least and the greatest."""
    conversion: Callable[[str], tuple[str, str]] | None = None
    """Given `category`, `string` or one such as `int8`: the library's name for it, and the code."""
    is_all_text: Callable[[], bool] = lambda: True
    """A sample could miss the value that a conversion would change."""
    code_width: int | None = 4
    """The bytes for each row of a category. None where that depends on how many there are."""


def _pandas(base: Any, frame: Any, variable: str, namespace: Any) -> Iterator[Column]:
    manager, numpy = attribute(frame, "_mgr"), sys.modules["numpy"]
    repeats = Counter(manager.items)
    for index, name in enumerate(manager.items):
        values = manager.iget_values(index)
        kind, held = str(values.dtype), getattr(values, "_ndarray", values)
        holds_objects = type(held) is numpy.ndarray and held.dtype.kind == "O"
        is_text = holds_objects or kind.startswith(("str", "large_string"))
        is_integer = values.dtype.kind in "iu" and "[" not in kind
        # A column in a block with others keeps its memory until the whole block is dropped.
        shares = type(values) is numpy.ndarray and _owner(values).nbytes > values.nbytes
        convert = partial(_pandas_code, variable, name, kind[0].isupper(), shares)
        yield Column(
            name,
            kind,
            len(values),
            values.nbytes,
            (held if holds_objects else values).__getitem__ if is_text else None,
            holds_objects,
            partial(_bounds, values) if is_integer else None,
            convert if repeats[name] == 1 else None,
            partial(_is_all_text, held) if holds_objects else lambda: True,
            code_width=None,
        )


def _is_all_text(values: Any) -> bool:
    return bool(sys.modules["pandas"].api.types.infer_dtype(values, skipna=True) == "string")


def _owner(array: Any) -> Any:
    return array.base if type(array.base) is type(array) else array


def _bounds(values: Any) -> tuple[Any, Any]:
    return values.min(), values.max()


def _pandas_code(table: str, name: object, is_nullable: bool, shares: bool, to: str) -> Any:
    to = "string[pyarrow]" if to == "string" else _capitalized(to) if is_nullable else to
    line = f"{table}[{name!r}] = {table}[{name!r}].astype({to!r})"
    return to, f"{line}\n{table} = {table}.copy()" if shares else line


def _capitalized(kind: str) -> str:
    return kind.replace("uint", "UInt").replace("int", "Int")


def _polars(base: Any, frame: Any, variable: str, namespace: Any) -> Iterator[Column]:
    polars, inner = sys.modules["polars"], attribute(frame, "_df")
    names = (name for name in ("pl", "polars") if namespace.get(name) is polars)
    module = next(names, "__import__('polars')")
    for row, column in polars_columns(inner):
        name, kind = row.name(), repr(row.dtype()).partition("(")[0]
        if type(column) is int:
            yield Column(name, kind, inner.height(), column)
            continue
        series = polars.Series._from_pyseries(column)
        yield Column(
            name,
            kind,
            inner.height(),
            sum(dict(polars_series(None, column).buffers).values()),
            series.item if kind == "String" else None,
            bounds=partial(_bounds, series) if series.dtype.is_integer() else None,
            conversion=partial(_polars_code, variable, name, module),
        )


def _polars_code(table: str, name: str, module: str, to: str) -> Any:
    to = "Categorical" if to == "category" else _capitalized(to)
    return to, f"{table} = {table}.with_columns({table}[{name!r}].cast({module}.{to}))"


def _arrow(base: Any, table: Any, variable: str, namespace: Any) -> Iterator[Column]:
    types = sys.modules["pyarrow"].types
    for index, name in enumerate(field(base, table, "schema").names):
        column = base.column(table, index)
        is_text = types.is_string(column.type) or types.is_large_string(column.type)
        yield Column(
            name,
            str(column.type),
            len(column),
            column.nbytes,
            partial(_arrow_value, column) if is_text else None,
            bounds=partial(_arrow_bounds, column) if types.is_integer(column.type) else None,
            conversion=partial(_arrow_code, variable, name, index),
        )


def _arrow_value(column: Any, index: int) -> object:
    return column[index].as_py()


def _arrow_bounds(column: Any) -> tuple[Any, Any]:
    found = importlib.import_module("pyarrow.compute").min_max(column).as_py()
    return found["min"], found["max"]


def _arrow_code(table: str, name: str, index: int, to: str) -> Any:
    to, call = ("dictionary", "dictionary_encode()") if to == "category" else (to, f"cast({to!r})")
    return to, f"{table} = {table}.set_column({index}, {name!r}, {table}.column({index}).{call})"


TABLES = {"pandas.DataFrame": _pandas, "polars.DataFrame": _polars, "pyarrow.Table": _arrow}
"""By `full_name`."""
