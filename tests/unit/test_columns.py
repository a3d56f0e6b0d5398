"""A table's columns, and the code that makes them smaller."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from jupyter_resource_monitor._inspection.python.columns import describe_columns
from jupyter_resource_monitor._inspection.python.room import Room

ROWS = 300_000
ODD = 'it\'s "a"\n\\ <b>\u202e^.*$'


def data(rows=ROWS):
    random = np.random.default_rng(0)
    late = np.zeros(rows, int)
    late[-1] = 2**31
    return {
        ODD: [f"the city number {n}" for n in random.integers(0, 300, rows)],
        "id": [f"customer {n:012}" for n in range(rows)],
        "small": random.integers(-128, 128, rows),
        "late": late,
        "price": random.random(rows),
    }


def columns_of(table, **namespace):
    found = describe_columns(table, "t", namespace, Room(2**30))["columns"]
    assert [each["size"] for each in found] == sorted((e["size"] for e in found), reverse=True)
    return {each["name"]: each for each in found}


TABLES = {
    "pandas": (pd.DataFrame, lambda c: c.memory_usage(index=False, deep=True), list),
    "polars": (pl.DataFrame, lambda c: c.estimated_size(), list),
    "arrow": (pa.table, lambda c: c.nbytes, lambda c: c.to_pylist()),
}


@pytest.mark.parametrize("library", TABLES)
def test_the_code_keeps_every_value_and_saves_what_was_said(library):
    make, size_of, values_of = TABLES[library]
    original = data()
    scope = {"t": make(original), "pl": pl}
    columns = columns_of(scope["t"], pl=pl)
    assert {name for name, each in columns.items() if "code" in each} == {ODD, "small"}
    assert columns["small"]["smaller_type"].lower() == "int8"
    for name in (ODD, "small"):
        exec(columns[name]["code"], scope)
        assert values_of(scope["t"][name]) == list(original[name])
        assert size_of(scope["t"][name]) == pytest.approx(columns[name]["smaller_size"], rel=0.15)


def test_python_strings_count_once_and_other_objects_get_no_suggestion():
    ids, shared = data()["id"], ["yes" * 9, "no" * 9] * (ROWS // 2)
    mixed = ["a"] * (ROWS - 1) + [1]
    columns = columns_of(pd.DataFrame({"id": ids, "shared": shared, 0: mixed}, dtype=object).copy())
    assert columns["shared"]["size"] == pytest.approx(8 * ROWS, rel=0.01)
    assert "code" not in columns["0"]
    del ids
    frame = pd.DataFrame({"id": data()["id"], "other": shared}, dtype=object)
    column = columns_of(frame)["id"]
    assert column["size"] == pytest.approx(88 * ROWS, rel=0.05)
    assert (column["smaller_type"], column["smaller_size"]) == ("string[pyarrow]", 29 * ROWS)
    assert column["code"].endswith("\nt = t.copy()")  # The block holds the old strings till then.


def test_missing_values_repeated_names_and_constant_columns():
    nullable = pd.DataFrame({"a": [1, None] * ROWS, "b": None}, dtype="Int64")
    assert [each.get("smaller_type") for each in columns_of(nullable).values()] == ["Int8", None]
    assert "code" not in columns_of(pd.DataFrame(np.ones((ROWS, 2), int), columns=["a", "a"]))["a"]
    constant = pl.DataFrame({"a": np.arange(ROWS)}).with_columns(b=pl.lit("x" * 99))
    assert columns_of(constant)["b"]["size"] == 0
