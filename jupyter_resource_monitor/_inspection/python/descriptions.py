"""Says what shape a value has, and never what is in it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from typing import Any

from .classes import attribute, field, find_base

_TIMES = " \N{MULTIPLICATION SIGN} "


def describe(value: object) -> str | None:
    found = find_base(type(value), _DESCRIBERS)
    try:
        return found[1](found[0], value) if found else None
    except Exception:  # A version of the library that we do not know.
        return None


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def _table(rows: int, columns: int) -> str:
    return _counted(rows, "row") + _TIMES + _counted(columns, "column")


def _shape(sizes: Iterable[int]) -> str:
    return _TIMES.join(f"{size:,}" for size in sizes) or "1"


def _length(thing: str) -> Callable[[Any, Any], str]:
    return lambda base, value: _counted(base.__len__(value), thing)


def _array(base: Any, array: Any) -> str:
    return f"{_shape(field(base, array, 'shape'))} {field(base, array, 'dtype').name}"


def _tensor(base: Any, tensor: Any) -> str:
    with sys.modules["torch"]._C.DisableTorchFunction():
        shape, dtype = field(base, tensor, "shape"), field(base, tensor, "dtype")
    return f"{_shape(shape)} {str(dtype).rpartition('.')[2]}"


def _arrow_table(base: Any, table: Any) -> str:
    return _table(field(base, table, "num_rows"), field(base, table, "num_columns"))


_DESCRIBERS: dict[str, Callable[[Any, Any], str | None]] = {
    **{f"builtins.{name}": _length("item") for name in ("list", "tuple", "dict", "set")},
    "collections.deque": _length("item"),
    "builtins.str": _length("character"),
    "numpy.ndarray": _array,
    "cupy._ndarray_base": _array,
    "jaxlib.ArrayImpl": _array,
    "tensorflow.EagerTensor": lambda _, tensor: f"{_shape(tensor.shape)} {tensor.dtype.name}",
    "torch.Tensor": _tensor,
    "pandas.DataFrame": lambda _, frame: _table(*reversed(attribute(frame, "_mgr").shape)),
    "pandas.Series": lambda _, series: _counted(attribute(series, "_mgr").shape[0], "row"),
    "polars.DataFrame": lambda _, frame: _table(*attribute(frame, "_df").shape()),
    "polars.Series": lambda _, series: _counted(attribute(series, "_s").len(), "row"),
    "pyarrow.Table": _arrow_table,
    "pyarrow.RecordBatch": _arrow_table,
    "pyarrow.Array": _length("row"),
    "pyarrow.ChunkedArray": _length("row"),
    "scipy._spbase": lambda _, matrix: _shape(attribute(matrix, "_shape")),
    "scipy.spmatrix": lambda _, matrix: _shape(attribute(matrix, "_shape")),
    "xarray.DataArray": lambda _, array: describe(attribute(array, "_variable")._data),
    "xarray.Dataset": lambda _, dataset: _shape(attribute(dataset, "_dims").values()),
}
"""By `full_name`."""
