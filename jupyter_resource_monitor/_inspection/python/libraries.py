"""Finds the memory that libraries keep outside Python's objects, where the collector cannot see it.

Each reader gets the library's own class, and calls only that, in case the object is of a subclass.
pandas, SciPy and xarray need none, since they hold their data in NumPy's or Arrow's objects.
"""

from __future__ import annotations

import ctypes
import random
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from .arrow_layout import buffers_of
from .classes import attribute, field, full_name

_LEAST_ADDRESSED_BYTES = 2**16
"""Asking NumPy for an address is slow, so a smaller array is taken to share nothing."""
_STRINGS_SAMPLED = 500


class Contents(NamedTuple):
    size: int = 0
    """Bytes that nothing else can share."""
    buffers: Sequence[tuple[int, int]] = ()
    """The address and size of each piece that other objects may share."""
    gpu_buffers: Sequence[tuple[int, int]] = ()
    objects: Sequence[object] = ()
    items: tuple[int, Callable[[int], object]] | None = None
    """For many objects: how many, and how to get one."""
    keyed: tuple[object, int] | None = None
    """For memory whose address is unknown: what tells it from other memory, and its size."""
    estimated: bool = False


def _numpy_array(base: Any, array: Any) -> Contents:
    items = None
    owner = field(base, array, "base")
    if field(base, array, "dtype").kind == "O" and not issubclass(type(owner), base):
        items = (field(base, array, "size"), lambda index: base.item(array, index))
    if not field(base, array, "flags").owndata:
        return Contents(objects=[owner], items=items)
    size = field(base, array, "nbytes")
    text = _text_outside(base, array) if field(base, array, "dtype").kind == "T" else 0
    if size < _LEAST_ADDRESSED_BYTES:
        return Contents(size + text, items=items, estimated=text > 0)
    address = field(base, array, "__array_interface__")["data"][0]
    return Contents(text, [(address, size)], items=items, estimated=text > 0)


def _text_outside(base: Any, array: Any) -> int:
    """A StringDType has room for 15 bytes in the array. A longer string follows its length."""
    count = field(base, array, "size")
    indexes = random.Random(0).sample(range(count), min(count, _STRINGS_SAMPLED))
    strings = (base.item(array, index) for index in indexes)
    sizes = (len(each.encode()) for each in strings if type(each) is str)
    outside = sum(size + (1 if size < 256 else 8) for size in sizes if size > 15)
    # NumPy adds a quarter to their space whenever it is full, and clears that.
    return int(1.125 * outside * count / max(len(indexes), 1))


def _string_io(base: Any, stream: Any) -> Contents:
    """Its methods would copy the text or move its position, so this reads CPython's own fields."""
    fields = (ctypes.c_size_t * 4).from_address(id(stream) + object.__basicsize__)
    address, position, length, capacity = fields
    if position != base.tell(stream):
        return Contents(estimated=True)
    if capacity >= length:
        return Contents(buffers=[(address, 4 * capacity)])
    return Contents(length, estimated=True)  # It has only been added to, and is kept compactly.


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
    columns = [column for _, column in polars_columns(frame)]
    size = sum(each for each in columns if type(each) is int)
    return Contents(size, objects=[each for each in columns if type(each) is not int])


def polars_columns(frame: Any) -> Iterator[tuple[Any, Any]]:
    """Give each column's first row, with the column, or with its size where taking it would copy.

    Polars keeps a constant column as one value, but writes it all out if it is asked for it. So we
    first ask twice for the first row. Only a real column gives the same address both times.
    """
    first, again = (frame.slice(0, 1).get_columns() for _ in range(2))
    for index, (row, same_row) in enumerate(zip(first, again)):
        if _is_copied_for_export(row):
            yield row, row.estimated_size() * frame.height()
        else:
            is_real = polars_series(None, row).buffers == polars_series(None, same_row).buffers
            yield row, frame.to_series(index) if is_real else 0


def polars_series(base: Any, series: Any) -> Contents:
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


def _jax_array(base: Any, array: Any) -> Contents:
    if base.is_deleted(array) or not base.is_ready(array):  # Asking for more would wait for it.
        return Contents()
    shards = array._arrays
    buffers = [(each.unsafe_buffer_pointer(), each.on_device_size_in_bytes()) for each in shards]
    return Contents(buffers=buffers) if array.platform() == "cpu" else Contents(gpu_buffers=buffers)


def _tensorflow_tensor(base: Any, tensor: Any) -> Contents:
    if not tensor.dtype.is_numeric and not tensor.dtype.is_bool:
        return Contents()
    size = tensor._num_elements() * tensor.dtype.size
    if "CPU" not in tensor.backing_device:
        return Contents(gpu_buffers=[(id(tensor), size)])
    return Contents(buffers=[(tensor._numpy().ctypes.data, size)])


def _tensorflow_variable(base: Any, variable: Any) -> Contents:
    size = attribute(variable, "_shape").num_elements() * attribute(variable, "_dtype").size
    handle = attribute(variable, "_handle")
    if "CPU" not in handle.device:
        return Contents(gpu_buffers=[(id(handle), size)])
    return Contents(keyed=(id(handle), size))


def _dask_future(base: Any, future: Any) -> Contents:
    """A LocalCluster's scheduler is in this process, and its workers are our children."""
    cluster = attribute(future, "_client").cluster
    if full_name(type(cluster)) != "distributed.LocalCluster" or not cluster.processes:
        return Contents()
    task = cluster.scheduler.tasks.get(future.key)
    size = max(task.nbytes, 0) * len(task.who_has or ()) if task else 0
    return Contents(keyed=(id(task), size), estimated=True)  # A worker may have moved it to disk.


def _duckdb_connection(base: Any, connection: Any) -> Contents:
    """A cursor leaves its results as they are. Connections to one database give the same sizes."""
    with base.cursor(connection) as cursor:
        sizes = cursor.execute("select memory_usage_bytes from duckdb_memory()").fetchall()
    return Contents(keyed=(tuple(sizes), sum(size for (size,) in sizes)), estimated=True)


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
    "builtins.PySeries": polars_series,
    "pandas.HashTable": lambda _, table: Contents(table.sizeof()),
    "torch.Tensor": _torch_tensor,
    "cupy._ndarray_base": _cupy_array,
    "jaxlib.ArrayImpl": _jax_array,
    "tensorflow.EagerTensor": _tensorflow_tensor,
    "tensorflow.BaseResourceVariable": _tensorflow_variable,
    "distributed.Future": _dask_future,
    "duckdb.DuckDBPyConnection": _duckdb_connection,
    "_duckdb.DuckDBPyConnection": _duckdb_connection,
    "_io.StringIO": _string_io,
    "sklearn.Tree": _decision_tree,
    "matplotlib.RendererAgg": lambda _, renderer: Contents(
        0 if hasattr(renderer, "_renderer") else memoryview(renderer).nbytes
    ),
    "builtins.ImagingCore": _pillow_image,
}
"""By `full_name`."""
