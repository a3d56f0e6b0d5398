"""Joins the reporter and `%resources` to IPython."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._remote.reporter import start_reporting, stop_reporting
from .magic import ResourcesMagic

_undo: list[Callable[[], object]] = []


def load(shell: Any) -> None:
    unload(shell)
    magic = ResourcesMagic(shell)
    shell.register_magic_function(magic.resources, "line", "resources")
    _undo.extend(
        [magic.stop_watching, lambda: shell.magics_manager.magics["line"].pop("resources")]
    )
    if getattr(shell, "kernel", None):  # IPython in a terminal has no server to report to.
        start_reporting(shell)


def unload(shell: Any) -> None:
    stop_reporting(shell)
    while _undo:
        _undo.pop()()
