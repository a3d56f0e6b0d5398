"""Finds the buffers of a column through Arrow's C interface.

Polars has no other way to say where its data is, and so which columns two frames share.
https://arrow.apache.org/docs/format/CDataInterface.html describes these structures.
"""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from ctypes import CFUNCTYPE, POINTER, byref, c_char_p, c_int, c_int64, c_void_p
from typing import Any

_Release = CFUNCTYPE(None, c_void_p)
_Fill = CFUNCTYPE(c_int, c_void_p, c_void_p)
# The bits for each row in the second buffer, by how a format begins. The first match counts.
_BITS = (
    (("b",), 1),
    (("c", "C"), 8),
    (("s", "S", "e"), 16),
    (("i", "I", "f", "tdD", "+l", "+m"), 32),
    (("v", "d", "_pl"), 128),
    (("",), 64),
)


class _Schema(ctypes.Structure):
    _fields_ = (
        *(("format", c_char_p), ("name", c_void_p), ("metadata", c_void_p), ("flags", c_int64)),
        *(("n_children", c_int64), ("children", POINTER(c_void_p)), ("dictionary", c_void_p)),
        *(("release", _Release), ("private_data", c_void_p)),
    )


class _Array(ctypes.Structure):
    _fields_ = (
        *(("length", c_int64), ("null_count", c_int64), ("offset", c_int64)),
        *(("n_buffers", c_int64), ("n_children", c_int64), ("buffers", POINTER(c_void_p))),
        *(("children", POINTER(c_void_p)), ("dictionary", c_void_p)),
        *(("release", _Release), ("private_data", c_void_p)),
    )


class _Stream(ctypes.Structure):
    _fields_ = (("get_schema", _Fill), ("get_next", _Fill))


def buffers_of(capsule: object) -> list[tuple[int, int]]:
    """Return the address and size of each buffer in what `__arrow_c_stream__` gave."""
    signature = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)
    address = signature(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"arrow_array_stream")
    stream, schema, array = _Stream.from_address(address), _Schema(), _Array()
    buffers: list[tuple[int, int]] = []
    if stream.get_schema(address, byref(schema)) == 0:
        while stream.get_next(address, byref(array)) == 0 and array.release:
            buffers += _buffers(schema, array)
            array.release(byref(array))
        schema.release(byref(schema))
    return [(start, size) for start, size in buffers if start]


def _buffers(schema: Any, array: Any) -> Iterator[tuple[int, int]]:
    layout, rows = schema.format.decode(), array.offset + array.length
    addresses = array.buffers[: array.n_buffers]
    bits = next(bits for starts, bits in _BITS if layout.startswith(starts))
    yield from zip(addresses, (rows // 8, rows * bits // 8))
    if layout.startswith("v") and addresses[2:-1]:  # Long strings, and last of all their sizes.
        yield from zip(
            addresses[2:-1], (c_int64 * len(addresses[2:-1])).from_address(addresses[-1])
        )
    for index in range(array.n_children):
        child = _Schema.from_address(schema.children[index])
        yield from _buffers(child, _Array.from_address(array.children[index]))
