"""Joins the reporter to IPython."""

from __future__ import annotations

import sys
from typing import Any

from .reporter import Reporter

_MESSAGE_TYPE = "jupyter_resource_monitor_report"
_loaded: list[Reporter] = []


def load(shell: Any) -> None:
    kernel = getattr(shell, "kernel", None)
    if kernel is None:
        from IPython.core.error import UsageError

        raise UsageError(
            "jupyter_resource_monitor reports to a notebook, so it needs a Jupyter kernel. "
            "Here, call jupyter_resource_monitor.usage() instead."
        )

    def send(report: dict[str, object]) -> None:
        # Not a comm or an output: nothing answers this, and with no parent it belongs to no cell.
        kernel.session.send(kernel.iopub_socket, _MESSAGE_TYPE, report)

    def cell_is_running() -> bool:
        # IPython sets its hook for just that long. Its events do not always come in pairs, and
        # a count of them that went wrong would keep the kernel from being culled for good.
        return sys.displayhook is shell.displayhook

    unload(shell)
    reporter = Reporter(send, cell_is_running, kernel.log)
    shell.events.register("pre_run_cell", reporter.cell_begins)
    shell.events.register("post_run_cell", reporter.cell_ends)
    _loaded.append(reporter)
    if cell_is_running():
        reporter.cell_begins()


def unload(shell: Any) -> None:
    while _loaded:
        reporter = _loaded.pop()
        shell.events.unregister("pre_run_cell", reporter.cell_begins)
        shell.events.unregister("post_run_cell", reporter.cell_ends)
        reporter.stop()
