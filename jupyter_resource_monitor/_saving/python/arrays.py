"""Writes arrays and tables straight from their memory, and keeps what they share."""

from __future__ import annotations

import importlib
import mmap
import pickle
import sys
from collections.abc import Callable, Container
from typing import Any

from ..._inspection.python.buffers import Buffers
from ..._inspection.python.classes import full_name
from . import rebuilding
from .streams import UnsaveableError, Work, Writer, memory_at

_STRINGS_AT_A_TIME, _POLARS_BYTES_AT_A_TIME = 10_000, 2**20
_PLAIN_ITEMS = {"builtins.str", "builtins.float", "builtins.NoneType", "pandas.NAType"}
_PARTLY_SHARED = "It shares memory with another variable in a way that cannot be saved."


class Arrays:
    """Each method gives what `__reduce__` would, or NotImplemented to leave it to pickle."""

    def __init__(self, data: Writer, work: Work, named: Container[int]) -> None:
        self._named = named
        self._data, self._work, self._buffers = data, work, Buffers()
        self.raw_bytes = 0
        """Those that were written as they are, and so take as much memory as disk."""
        self.reducers: dict[str, Callable[[Any], Any]] = {
            "numpy.ndarray": self._array,
            "pyarrow.Buffer": self._arrow_buffer,
            "pandas.ArrowExtensionArray": _without_joining_chunks,
            "pandas.Block": _pandas_block,
            "pandas.SingleBlockManager": lambda manager: (
                type(manager),
                (manager.blocks[0], manager.axes[0]),
            ),
            "pandas.BlockValuesRefs": lambda references: (type(references), ()),
            "pandas.BlockPlacement": lambda places: (type(places), (places.indexer,)),
            "pandas.Index": _pandas_index,
            "polars.DataFrame": self._polars_frame,
            "polars.Series": lambda series: (rebuilding.call, (series.to_frame(), "to_series")),
            "torch.Tensor": _tensor,
            "torch.TypedStorage": self._torch_storage,
            "torch.UntypedStorage": self._untyped_storage,
        }
        """By `full_name`."""
        self._storages: dict[object, Any] = {}
        self._in_storage: dict[int, Any] = {}
        """By ID, the arrays that stand for a PyTorch storage's memory."""
        self._of_arrow: set[int] = set()

    def _array(self, array: Any) -> Any:
        numpy, bases = sys.modules["numpy"], _bases(array)
        if type(bases[-1]) is mmap.mmap:
            raise UnsaveableError("It maps a file, which you can open again.")
        if type(bases[-1]) is bytearray and id(bases[-1]) in self._named:
            raise UnsaveableError(_PARTLY_SHARED)
        if type(array) is not numpy.ndarray:
            return _array_of_class(array)
        if not array.nbytes:
            return NotImplemented
        base = self._base_for([each for each in bases if isinstance(each, numpy.ndarray)][-1])
        reduced = self._whole(array) if base is array else _view(array, base)
        # Where another library owns the memory, other views of it may have to be writeable.
        is_borrowed = base is array and not array.flags.owndata
        if array.flags.writeable or is_borrowed or reduced is NotImplemented:
            return reduced
        return (*reduced, True, None, None, rebuilding.read_only)

    def _base_for(self, owner: Any) -> Any:
        """Return the one array that stands for this memory, whichever library allocated it."""
        start, end = _bounds(owner)
        if type(owner) is not sys.modules["numpy"].ndarray or not owner.flags.forc:
            if owner.dtype.hasobject:
                return owner
            span = sys.modules["numpy"].frombuffer(memory_at(start, end - start), "u1")
            held: tuple[Any, ...] = (span, owner)  # The span alone would not keep the memory.
        else:
            held = (owner,)
        parts = list(self._buffers.claim(start, end - start, held))
        base = parts[0][0].holder[0]
        if _bounds(base)[0] <= start < end <= _bounds(base)[1]:
            return base
        # Arrow never changes a buffer, so it can have its own copy of a part.
        others = {id(part.holder[0]) for part, _ in parts} - {id(owner)}
        if held[0] is owner and owner.flags.owndata and others <= self._of_arrow:
            return owner
        raise UnsaveableError(_PARTLY_SHARED)

    def _whole(self, array: Any) -> Any:
        if id(array) in self._in_storage:
            return rebuilding.array_of_torch_storage, (self._in_storage[id(array)],)
        order, start = "C" if array.flags.c_contiguous else "F", self._data.size
        arguments = (self._data, start, array.shape, array.dtype, order)
        if not array.dtype.hasobject:
            self._write_raw(array.ctypes.data, array.nbytes)
            return rebuilding.array, arguments
        # pickle would list all of its items, and remember each. Text has no identity to keep.
        if array.dtype.kind not in "OT" or array.size < _STRINGS_AT_A_TIME or not array.flags.forc:
            return NotImplemented
        flat = array.ravel(order)
        if not {*map(full_name, set(map(type, flat)))} <= _PLAIN_ITEMS:
            return NotImplemented
        for first in range(0, len(flat), _STRINGS_AT_A_TIME):
            pickle.dump(flat[first : first + _STRINGS_AT_A_TIME].tolist(), self._data, 5)
        return rebuilding.text_array, arguments

    def _arrow_buffer(self, buffer: Any) -> Any:
        if not (buffer.size and buffer.is_cpu and "numpy" in sys.modules):
            return NotImplemented
        array = sys.modules["numpy"].frombuffer(buffer, "u1")
        try:
            if self._base_for(array) is array:
                self._of_arrow.add(id(array))
        except UnsaveableError:
            return NotImplemented
        return sys.modules["pyarrow"].py_buffer, (array,)

    def _polars_frame(self, frame: Any) -> Any:
        """Its own pickle is one copy of the whole. It never changes its data, so none is shared."""
        if sys.modules["polars"].Object in frame.dtypes:
            raise UnsaveableError("It has a Polars column of Python objects.")
        size = frame.estimated_size() + 16 * frame.height * frame.dtypes.count(
            sys.modules["polars"].String
        )
        rows = max(frame.height * max(_POLARS_BYTES_AT_A_TIME, size // 500) // max(size, 1), 1)
        parts = []
        for first in range(0, max(frame.height, 1), rows):
            start = self._data.size
            self._data.write(frame.slice(first, rows).write_ipc_stream(None).getbuffer())
            parts.append((start, self._data.size - start))
            self.raw_bytes += self._data.size - start
        return rebuilding.polars_frame, (self._data, parts)

    def _torch_storage(self, typed: Any) -> Any:
        storage = typed._untyped_storage
        key = (str(storage.device), storage.data_ptr(), storage.nbytes())
        return rebuilding.typed_torch_storage, (
            self._storages.setdefault(key, storage),
            typed.dtype,
        )

    def _untyped_storage(self, storage: Any) -> Any:
        """Neither end goes through `Tensor.numpy`, after which a tensor cannot be resized."""
        size, start, device = storage.nbytes(), self._data.size, str(storage.device)
        if device == "cpu" and size:
            span = importlib.import_module("numpy").frombuffer(
                memory_at(storage.data_ptr(), size), "u1"
            )
            base = self._base_for(span)
            if base is span:
                self._in_storage[id(span)] = storage
            if self._in_storage.get(id(base)) is not storage:
                return rebuilding.torch_storage_of_array, (span,)
        elif device != "meta":
            self._work.require(size)
        if device != "meta":
            copy = storage.cpu()
            self._write_raw(copy.data_ptr(), size)
        return rebuilding.torch_storage, (self._data, start, size, device)

    def _write_raw(self, address: int, size: int) -> None:
        self._data.write(memory_at(address, size))
        self.raw_bytes += size


def _bases(array: Any) -> list[Any]:
    """Return it and all that it is a view of, through a memoryview or `as_strided` too."""
    base = array.obj if type(array) is memoryview else getattr(array, "base", None)
    return [array] if base is None else [array, *_bases(base)]


def _array_of_class(array: Any) -> Any:
    """A masked array's own pickle is a copy, and any other's would lose its attributes."""
    usual, kind = sys.modules["numpy"].ndarray, type(array)
    if kind.__reduce__ is not usual.__reduce__ and full_name(kind) != "numpy.MaskedArray":
        return NotImplemented
    if array.dtype.hasobject and array.flags.owndata:
        return NotImplemented
    arguments, fields = (usual.view(array, usual), kind), getattr(array, "__dict__", None) or None
    return rebuilding.array_of_class, arguments, fields, None, None, rebuilding.set_fields


def _bounds(array: Any) -> tuple[int, int]:
    reaches = [(count - 1) * step for count, step in zip(array.shape, array.strides)]
    start = array.ctypes.data + sum(each for each in reaches if each < 0)
    return start, start + sum(map(abs, reaches)) + array.itemsize


def _view(array: Any, base: Any) -> Any:
    is_plain = not (array.dtype.hasobject or base.dtype.hasobject)
    if not (is_plain or (array.dtype.kind == base.dtype.kind == "O" and base.flags.forc)):
        raise UnsaveableError(_PARTLY_SHARED)
    offset = array.ctypes.data - base.ctypes.data
    return rebuilding.view, (base, offset, array.shape, array.strides, array.dtype)


def _without_joining_chunks(column: Any) -> Any:
    blank = (type(column), "__new__", type(column))
    return rebuilding.call, blank, vars(column), None, None, rebuilding.set_fields


def _pandas_block(block: Any) -> Any:
    """Frames that share data copy it before a write, but only if they share their `refs` too."""
    if not hasattr(block, "refs"):
        return NotImplemented
    return type(block), (block.values, block.mgr_locs, block.ndim, block.refs)


def _pandas_index(index: Any) -> Any:
    if vars(index).get("_references") is None:
        return NotImplemented
    return (*index.__reduce__()[:2], index._references, None, None, rebuilding.share_with_index)


def _tensor(tensor: Any) -> Any:
    if tensor.grad_fn is not None:
        raise UnsaveableError("It holds a tensor's autograd graph. Keep tensor.detach() instead.")
    if tensor._backward_hooks:
        raise UnsaveableError("It holds a tensor with a hook.")
    if tensor.grad is None:
        return NotImplemented
    gradient = {"grad": tensor.grad}
    return (*tensor.__reduce_ex__(5), gradient, None, None, rebuilding.set_attributes)
