"""Answers the server's request."""

from __future__ import annotations

import time
from typing import Any

from .freeing import free
from .giving_back import release_memory
from .measuring import start_measuring, with_report
from .report import inspect
from .room import Room

_LITTLE_ROOM = 16 * 2**20


def answer(shell: Any, request: dict[str, Any]) -> dict[str, Any]:
    if time.time() > request["not_after"]:  # It waited behind a cell, which may have changed all.
        return {"failure": "late"}
    if shell is None:
        return {"failure": "unsupported"}
    action = request["action"]
    if action == "measure":
        return with_report(shell, start_measuring(shell, request["bundle"]))
    if action == "inspect":
        found = inspect(shell, Room(request["room"]))
        if request["room"] < _LITTLE_ROOM:  # What this took must not stand in the way of freeing.
            release_memory()
        return with_report(shell, found)
    if action == "free":
        freed = free(shell, Room(request["room"]), request["leftovers"], request["variables"])
        return with_report(shell, freed)
    # Only such a request brings this code, which is `_saving/python/transfers.py`.
    return dict(__import__("transfers", None, None, (), 1).answer(shell, request))
