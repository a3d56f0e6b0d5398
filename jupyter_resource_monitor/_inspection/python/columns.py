"""Lists a table's columns, and says which would be much smaller as another type."""

from __future__ import annotations

import importlib.util
import math
import random
import re
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from .classes import find_base
from .object_types import is_scalar
from .references import holders_of
from .room import Room
from .tables import TABLES, Column

_MOST_READ, _MOST_LISTED, _LONGEST_NAME = 1000, 50, 200
_MOST_SAMPLED, _SAMPLED_IN_TABLE, _LEAST_SAMPLED = 10_000, 40_000, 100
_MOST_SCANNED_BYTES = 2**30
_LEAST_SAVED_BYTES, _LEAST_SAVED_SHARE = 2**20, 1 / 3
_BYTES_FOR_CATEGORY = 40
"""Its offset, and its place in a hash table."""


def describe_columns(table: object, variable: str, namespace: Any, room: Room) -> dict[str, Any]:
    """Return the fields that a table's variable gains, or none for another value."""
    if not (found := find_base(type(table), TABLES)):
        return {}
    try:
        columns = list(islice(found[1](found[0], table, variable, namespace), _MOST_READ))
        # With little memory left, even a library's import or its threads could be too much.
        rows = _rows(columns, room, may_scan=room.scaled(1) == 1, has_code=variable.isidentifier())
        return {"columns": sorted(rows, key=lambda row: -row["size"])[:_MOST_LISTED]}
    except Exception:  # A version of the library that we do not know.
        return {}


def _rows(columns: list[Column], room: Room, may_scan: bool, has_code: bool) -> Iterator[Any]:
    count = _SAMPLED_IN_TABLE // max(sum(each.value_at is not None for each in columns), 1)
    count, scanned = max(room.scaled(min(count, _MOST_SAMPLED)), _LEAST_SAMPLED), 0
    for column in sorted(columns, key=lambda each: -each.size):
        size = float(column.size)
        options: list[tuple[float, str]] = []
        if column.value_at and column.rows:
            size, options = _text_sizes(column, count)
        elif column.bounds and may_scan and size > _LEAST_SAVED_BYTES:
            scanned += column.size
            options = _integer_sizes(column) if scanned <= _MOST_SCANNED_BYTES else []
        name = _literal(column.name)
        row = {"name": column.name if type(column.name) is str else name or "", "size": int(size)}
        row.update(name=str(row["name"])[:_LONGEST_NAME], type=column.type[:_LONGEST_NAME])
        smaller, kind = min(options, default=(size, ""))
        is_worth_it = size - smaller >= max(size * _LEAST_SAVED_SHARE, _LEAST_SAVED_BYTES)
        if is_worth_it and has_code and name and column.conversion:
            kind, code = column.conversion(kind)
            row.update(smaller_type=kind, smaller_size=int(smaller), code=code)
        yield row


def _literal(name: Any) -> str | None:
    """Return a column's name as code, if it is of a kind whose `repr` is Python's own."""
    parts = name if type(name) is tuple else (name,)
    is_plain = all(type(each) in (str, int) for each in parts)
    return text if is_plain and len(text := repr(name)) <= _LONGEST_NAME else None


def _integer_sizes(column: Column) -> list[tuple[float, str]]:
    """It reads the whole column, since a sample could miss the value that would overflow."""
    assert column.bounds
    least, greatest = column.bounds()
    sign, bits = re.findall(r"(u?)int(\d+)", column.type.lower())[0]
    if not hasattr(least, "__index__"):  # All its values are missing.
        return []
    return [
        (column.size - column.rows * (int(bits) - fewer) / 8, f"{sign}int{fewer}")
        for fewer in (8, 16, 32)
        if max(int(greatest), ~int(least)).bit_length() + (not sign) <= fewer
    ]


def _text_sizes(column: Column, count: int) -> tuple[float, list[tuple[float, str]]]:
    """Return its size, and what it would be as a category and as Arrow's strings."""
    assert column.value_at
    rows, size = column.rows, float(column.size)
    # One long value is read at a time, and only its hash is kept.
    indexes = random.Random(0).sample(range(rows), min(rows, count))
    hashes: Counter[int] = Counter()
    length, own = 0, 0.0
    for index in indexes:
        held = [column.value_at(index)]
        if column.holds_objects:
            # An object that many rows share counts for a part in each.
            own += (_own_size(held[0]) + 15 & ~15) / max(holders_of(held)[0], 1)
        if type(value := held.pop()) is str:
            hashes[hash(value)] += 1
            length += len(value) if value.isascii() else len(value.encode(errors="replace"))
        del value
    size += own * rows / len(indexes)
    if not (hashes and column.is_all_text()):
        return size, []
    distinct, mean = _distinct(hashes, rows / len(indexes)), length / sum(hashes.values())
    width = column.code_width or (1 if distinct < 2**7 else 2 if distinct < 2**15 else 4)
    each = mean + _BYTES_FOR_CATEGORY + sys.getsizeof("") * column.holds_objects
    options = [(rows * width + distinct * each, "category")]
    if column.holds_objects and importlib.util.find_spec("pyarrow"):
        options.append((rows * (8 + length / len(indexes)), "string"))
    return size, options


def _own_size(value: object) -> int:
    return sys.getsizeof(value) if is_scalar(type(value)) else object.__sizeof__(value)


def _distinct(counts: Counter[int], rows_for_each: float) -> float:
    """Estimate how many different values there are. Chao1 suits even data, and GEE a long tail."""
    frequencies = Counter(counts.values())
    once, twice = frequencies[1], frequencies[2]
    unseen = max(once * (once - 1) / (2 * twice + 2), once * (math.sqrt(rows_for_each) - 1))
    return len(counts) + min(unseen, once * (rows_for_each - 1))
