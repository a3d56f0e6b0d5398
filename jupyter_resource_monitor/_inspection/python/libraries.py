"""Finds the memory that libraries keep outside Python's objects, where the collector cannot see it.

Each reader gets the library's own class, and calls only that, in case the object is of a subclass.
pandas, SciPy and xarray need none, since they hold their data in NumPy's or Arrow's objects.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .arrow_layout import buffers_of
from .classes import field

_LEAST_ADDRESSED_BYTES = 2**16
"""Asking NumPy for an address is slow, so a smaller array is taken to share nothing."""


class Contents(NamedTuple):
    size: int = 0
    """Bytes that nothing else can share."""
    buffers: Sequence[tuple[int, int]] = ()
    """The address and size of each piece that other objects may share."""
    gpu_buffers: Sequence[tuple[int, int]] = ()
    objects: Sequence[object] = ()
    items: tuple[int, Callable[[int], object]] | None = None
    """For many objects: how many, and how to get one."""


def _numpy_array(base: Any, array: Any) -> Contents:
    items = None
    owner = field(base, array, "base")
    if field(base, array, "dtype").kind == "O" and not issubclass(type(owner), base):
        items = (field(base, array, "size"), lambda index: base.item(array, index))
    if not field(base, array, "flags").owndata:
        return Contents(objects=[owner], items=items)
    size = field(base, array, "nbytes")
    if size < _LEAST_ADDRESSED_BYTES:
        return Contents(size, items=items)
    address = field(base, array, "__array_interface__")["data"][0]
    return Contents(buffers=[(address, size)], items=items)


def _arrow_buffer(base: Any, buffer: Any) -> Contents:
    while buffer.parent is not None:
        buffer = buffer.parent
    return Contents(buffers=[(buffer.address, buffer.size)])


def _arrow_array(base: Any, array: Any) -> Contents:
    buffers = [each for each in base.buffers(array) if each is not None]
    has_dictionary = issubclass(type(array), sys.modules["pyarrow"].DictionaryArray)
    return Contents(objects=[*buffers, array.dictionary] if has_dictionary else buffers)


def _arrow_chunks(base: Any, column: Any) -> Contents:
    return Contents(items=(field(base, column, "num_chunks"), lambda i: base.chunk(column, i)))


def _arrow_table(base: Any, table: Any) -> Contents:
    return Contents(items=(field(base, table, "num_columns"), lambda i: base.column(table, i)))


def _polars_frame(base: Any, frame: Any) -> Contents:
    """Polars keeps a constant column as one value, but writes it all out if it is asked for it.

    So we first ask twice for the first row. Only a real column gives the same address both times.
    """
    first, again = (frame.slice(0, 1).get_columns() for _ in range(2))
    size, columns = 0, []
    for index, (row, same_row) in enumerate(zip(first, again)):
        if _is_copied_for_export(row):
            size += row.estimated_size() * frame.height()
        elif _polars_series(None, row).buffers == _polars_series(None, same_row).buffers:
            columns.append(frame.to_series(index))
    return Contents(size, objects=columns)


def _polars_series(base: Any, series: Any) -> Contents:
    if _is_copied_for_export(series):
        return Contents(series.estimated_size())
    return Contents(buffers=buffers_of(series.__arrow_c_stream__()))


def _is_copied_for_export(series: Any) -> bool:
    return repr(series.dtype()).startswith(("Categorical", "Enum", "Object"))


def _torch_tensor(base: Any, tensor: Any) -> Contents:
    torch = sys.modules["torch"]
    with torch._C.DisableTorchFunction():
        gradient = [field(base, tensor, "grad")] if field(base, tensor, "is_leaf") else []
        if field(base, tensor, "is_sparse"):
            return Contents(objects=[base._indices(tensor), base._values(tensor)])
        storage = base.untyped_storage(tensor)
    buffers = [(storage.data_ptr(), storage.nbytes())] if storage.device.type != "meta" else []
    if storage.device.type == "cpu":
        return Contents(buffers=buffers, objects=gradient)
    return Contents(gpu_buffers=buffers, objects=gradient)


def _cupy_array(base: Any, array: Any) -> Contents:
    memory = field(base, array, "data").mem
    return Contents(gpu_buffers=[(memory.ptr, memory.size)])


def _decision_tree(base: Any, tree: Any) -> Contents:
    node_bytes = sys.modules["sklearn.tree._tree"].NODE_DTYPE.itemsize
    return Contents(tree.capacity * (node_bytes + 8 * tree.n_outputs * tree.max_n_classes))


def _pillow_image(base: Any, image: Any) -> Contents:
    width, height = image.size
    return Contents(width * height * (1 if image.mode in ("1", "L", "P") else 4))


READERS: dict[str, Callable[[Any, Any], Contents]] = {
    "numpy.ndarray": _numpy_array,
    "pyarrow.Buffer": _arrow_buffer,
    "pyarrow.Array": _arrow_array,
    "pyarrow.ChunkedArray": _arrow_chunks,
    "pyarrow.RecordBatch": _arrow_table,
    "pyarrow.Table": _arrow_table,
    "builtins.PyDataFrame": _polars_frame,
    "builtins.PySeries": _polars_series,
    "pandas.HashTable": lambda _, table: Contents(table.sizeof()),
    "torch.Tensor": _torch_tensor,
    "cupy._ndarray_base": _cupy_array,
    "sklearn.Tree": _decision_tree,
    "matplotlib.RendererAgg": lambda _, renderer: Contents(
        0 if hasattr(renderer, "_renderer") else memoryview(renderer).nbytes
    ),
    "builtins.ImagingCore": _pillow_image,
}
"""By `full_name`."""
