"""Joins the reporter and `%resources` to IPython."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from .magic import ResourcesMagic
from .reporter import Reporter

_MESSAGE_TYPE = "jupyter_resource_monitor_report"
_undo: list[Callable[[], object]] = []


def load(shell: Any) -> None:
    unload(shell)
    magic = ResourcesMagic(shell)
    shell.register_magic_function(magic.resources, "line", "resources")
    _undo.extend(
        [magic.stop_watching, lambda: shell.magics_manager.magics["line"].pop("resources")]
    )
    if kernel := getattr(shell, "kernel", None):  # IPython in a terminal has no page to report to.
        _start_reporting(shell, kernel)


def unload(shell: Any) -> None:
    while _undo:
        _undo.pop()()


def _start_reporting(shell: Any, kernel: Any) -> None:
    def send(report: dict[str, object]) -> None:
        # Not a comm or an output: nothing answers this, and with no parent it belongs to no cell.
        kernel.session.send(kernel.iopub_socket, _MESSAGE_TYPE, report)

    def cell_is_running() -> bool:
        # IPython sets its hook for just that long. Its events do not always come in pairs, and
        # a count of them that went wrong would keep the kernel from being culled for good.
        return sys.displayhook is shell.displayhook

    reporter = Reporter(send, cell_is_running, kernel.log)
    _undo.append(reporter.stop)
    for event in ("pre_run_cell", reporter.cell_begins), ("post_run_cell", reporter.cell_ends):
        shell.events.register(*event)
        _undo.append(partial(shell.events.unregister, *event))
    if cell_is_running():
        reporter.cell_begins()
