"""The functions that a save calls as it is loaded. Their names and parameters are its format."""

from __future__ import annotations

import functools
import importlib
import io
import pickle
import types
from typing import Any

from .streams import Reader, memory_at


def array(data: Reader, start: int, shape: Any, dtype: Any, order: str) -> Any:
    made = importlib.import_module("numpy").empty(shape, dtype, order)
    data.seek(start)
    data.readinto(memory_at(made.ctypes.data, made.nbytes))
    return made


def text_array(data: Reader, start: int, shape: Any, dtype: Any, order: str) -> Any:
    made = importlib.import_module("numpy").empty(shape, dtype, order)
    flat, filled = made.ravel(order), 0
    data.seek(start)
    while filled < len(flat):
        part = pickle.load(data)
        flat[filled : filled + len(part)] = part
        filled += len(part)
    return made


def view(base: Any, offset: int, shape: Any, strides: Any, dtype: Any) -> Any:
    numpy, flat = importlib.import_module("numpy"), base.ravel("K")
    if dtype.hasobject:
        return numpy.lib.stride_tricks.as_strided(flat[offset // dtype.itemsize :], shape, strides)
    return numpy.ndarray(shape, dtype, flat.view("u1"), offset, strides)


def read_only(made: Any, _: object) -> None:
    made.flags.writeable = False


def array_of_class(plain: Any, kind: type) -> Any:
    return plain.view(kind)


def set_fields(made: object, fields: dict[str, Any]) -> None:
    vars(made).update(fields)


def set_attributes(made: object, attributes: dict[str, Any]) -> None:
    for name, value in attributes.items():
        setattr(made, name, value)


def call(owner: object, name: str, *arguments: object) -> Any:
    return getattr(owner, name)(*arguments)


def share_with_index(index: Any, references: Any) -> None:
    index._references = references
    references.add_index_reference(index)


def polars_frame(data: Reader, parts: list[tuple[int, int]]) -> Any:
    polars, frames = importlib.import_module("polars"), []
    for start, size in parts:
        data.seek(start)
        frames.append(polars.read_ipc_stream(io.BytesIO(data.read(size))))
    return polars.concat(frames, rechunk=False)


def torch_storage(data: Reader, start: int, size: int, device: str) -> Any:
    torch = importlib.import_module("torch")
    if device == "meta":
        return torch.UntypedStorage(size, device=device)
    made = torch.empty(size, dtype=torch.uint8)
    data.seek(start)
    data.readinto(memory_at(made.data_ptr(), size))
    return made.to(device).untyped_storage()


def torch_storage_of_array(held: Any) -> Any:
    return importlib.import_module("torch").from_numpy(held).untyped_storage()


def array_of_torch_storage(storage: Any) -> Any:
    torch = importlib.import_module("torch")
    return torch.empty(0, dtype=torch.uint8).set_(storage).numpy()


def typed_torch_storage(storage: Any, dtype: Any) -> Any:
    typed = importlib.import_module("torch").storage.TypedStorage
    return typed(wrap_storage=storage, dtype=dtype, _internal=True)


def function(code: Any, namespace: Any, closure: Any) -> Any:
    return types.FunctionType(code, namespace, None, None, closure)


def cached_function(wrapped: Any, maxsize: int | None, typed: bool) -> Any:
    return functools.lru_cache(maxsize, typed)(wrapped)


def cell() -> Any:
    return types.CellType()
