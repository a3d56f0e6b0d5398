"""Refuses to open a file that would fill the memory, since that would end the whole server."""

from __future__ import annotations

import codecs
import functools
import inspect
import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from jupyter_server.serverapp import ServerApp
from jupyter_server.services.contents import filemanager
from jupyter_server.utils import ApiPath, to_os_path
from tornado.web import HTTPError

from ..._common import text
from ..._common.units import MIB
from ..patches import Patches

_ALWAYS_OPENS = 2 * MIB
# What the server takes at its peak, as a multiple of the file's size.
_LEAST, _AS_BASE64, _MOST = 4, 5.9, 22
_COPIES_OF_THE_REPLY = 3
_FOR_EACH_NOTEBOOK_LINE = 50
_CHUNK = MIB // 8


def refuse_large_files(
    serverapp: ServerApp, patches: Patches, free: Callable[[], int | None]
) -> None:
    """`free` gives the bytes that can be taken now, or None when nothing should be refused."""
    # The class is changed, since jupytext replaces the manager and reads paired files by super().
    for kind in (filemanager.AsyncFileContentsManager, filemanager.FileContentsManager):
        if isinstance(serverapp.contents_manager, kind):
            kind.get = _with_check(kind.get, patches, free)  # type: ignore[method-assign]
            return


def _with_check(get: Callable[..., Any], patches: Patches, free: Callable[[], int | None]) -> Any:
    def checked(manager: Any, path: str, *args: Any, **kwargs: Any) -> Any:
        given, why = dict(zip(("content", "type", "format"), args, strict=False), **kwargs), None
        # The manager has its own answer for a file that is outside its root or cannot be read.
        with patches.or_else("A file's size was not checked"), suppress(OSError, ValueError):
            file = os.path.abspath(to_os_path(ApiPath(path), manager.root_dir))
            if given.get("content", True) and Path(file).is_relative_to(manager.root_dir):
                why = _why_too_large(file, free, as_base64=given.get("format") == "base64")
        if why:
            raise HTTPError(507, why)
        return get(manager, path, *args, **kwargs)

    async def awaited(*args: Any, **kwargs: Any) -> Any:
        return await checked(*args, **kwargs)

    return functools.wraps(get)(awaited if inspect.iscoroutinefunction(get) else checked)


def _why_too_large(path: str, free: Callable[[], int | None], *, as_base64: bool) -> str | None:
    size = os.path.getsize(path) if os.path.isfile(path) else 0
    if size <= _ALWAYS_OPENS or (room := free()) is None or size * _MOST <= room:
        return None
    # Where no content could fit, the start of the file gives a good enough figure for the message.
    sample = size if size * _LEAST <= room else _ALWAYS_OPENS
    needed = size * (_AS_BASE64 if as_base64 else _multiple(path, sample))
    if needed <= room:
        return None
    return (
        f"This file is too large to open. Its {text.size(size)} would take about "
        f"{text.size(needed)} of memory, and {text.size(max(room, 0))} is free."
    )


def _multiple(path: str, sample: int) -> float:
    """Return the peak for each byte of the file: its text, and the copies of that text as JSON."""
    decode = codecs.getincrementaldecoder("utf-8")().decode
    read = characters = rest = 0
    width = 1  # Python stores every character of a string as wide as the widest.
    with open(path, "rb") as file:
        while read < sample and (chunk := file.read(_CHUNK)):
            try:
                part = decode(chunk)
            except UnicodeError:
                return _AS_BASE64
            if len(part.encode("utf-16-le")) > 2 * len(part):
                width = 4
            elif len(part.encode("latin-1", "ignore")) < len(part):
                width = max(width, 2)
            read, characters = read + len(chunk), characters + len(part)
            rest += len(json.dumps(part)) * _COPIES_OF_THE_REPLY
            if path.endswith(".ipynb"):
                rest += part.count('",\n') * _FOR_EACH_NOTEBOOK_LINE
    return (characters * width + rest) / max(read, 1)
