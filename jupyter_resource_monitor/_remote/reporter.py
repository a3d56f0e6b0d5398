"""Samples while a cell runs, and once just after it. An idle kernel stays silent."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .._config.child_environment import inherited_plan, inherited_server
from .._sampling.collector import Collector
from .._sampling.snapshot import Observation, SnapshotBuilder
from .cell_meter import CellMeter
from .pacing import is_due, is_notable, is_waiting
from .report import MESSAGE_TYPE, write_report

ATTRIBUTE = "resource_monitor_reporter"
"""The shell has one reporter, whether its code was installed or was sent by the server."""
_INTERVAL, _SHORTEST_INTERVAL = 0.5, 0.1
_GROWTH_INTERVAL = 0.05
"""A kernel that is killed leaves only its last report, so quick growth is looked for often."""
_PATIENCE_SECONDS = 0.1
# A GPU's driver is slow to start, and a short cell gets only one report.
_FIRST_PATIENCE_SECONDS = 2


def start_reporting(shell: Any) -> None:
    stop_reporting(shell)
    setattr(shell, ATTRIBUTE, Reporter(shell))


def stop_reporting(shell: Any) -> None:
    if reporter := vars(shell).pop(ATTRIBUTE, None):
        reporter.stop()


class Reporter:
    """It starts at once, on a thread of its own."""

    def __init__(self, shell: Any) -> None:
        self._shell, self._kernel = shell, shell.kernel
        self._collector = Collector(marker="", plan=inherited_plan(os.environ))
        self._builder, self._cells, self._sampling = (
            SnapshotBuilder(),
            CellMeter(),
            threading.Lock(),
        )
        self._beside_server = inherited_server(os.environ) is not None
        self._woken, self._stopped, self._ready = (threading.Event() for _ in range(3))
        self._expects_cell = False
        self._hooks = {"pre_run_cell": self._cell_begins, "post_run_cell": self._cell_ends}
        for hook in self._hooks.items():
            shell.events.register(*hook)
        self._thread = threading.Thread(target=self._run, name="resource-monitor", daemon=True)
        self._thread.start()
        if self._cell_is_running():
            self._cell_begins()

    def report_now(self) -> dict[str, object]:
        """Return a report for the answer to a request of the server's, which runs no cell."""
        self._ready.wait(2 * _FIRST_PATIENCE_SECONDS)
        return self._write(self._observe(), running=False)

    def stop(self) -> None:
        """Waits for the last report, so that it cannot follow those of a reloaded extension."""
        for hook in self._hooks.items():
            self._shell.events.unregister(*hook)
        self._stopped.set()
        self._woken.set()
        self._thread.join(_FIRST_PATIENCE_SECONDS)

    def _cell_begins(self, *_: object) -> None:
        with self._quietly():
            if threading.current_thread() is threading.main_thread():  # The others are subshells.
                self._cells.begin(self._shell.parent_header["header"]["msg_id"])
        self._expects_cell = True
        self._woken.set()

    def _cell_ends(self, *_: object) -> None:
        with self._quietly():
            if threading.current_thread() is threading.main_thread():
                self._cells.end()
        self._expects_cell = False
        self._woken.set()

    def _cell_is_running(self) -> bool:
        # IPython's events do not always come in pairs, and a count of them that went wrong would
        # keep the kernel from being culled for good. It counts this in a `with` block.
        return bool(self._shell.display_trap._nested_level)

    def _run(self) -> None:
        with self._quietly():
            self._observe(_FIRST_PATIENCE_SECONDS)  # Rates need two samples.
        self._ready.set()
        running, woken_at, sent = False, 0.0, None
        while not self._stopped.is_set():
            if self._wait(sent) if running or self._expects_cell else self._woken.wait():
                woken_at, sent = time.monotonic(), None
                # Lets the cell get going, and makes one report do for a run of short cells.
                time.sleep(_SHORTEST_INTERVAL)
                self._woken.clear()
            running = self._cell_is_running()
            if self._stopped.is_set() or (self._expects_cell and not running):
                continue  # In the second case, another extension's hook is slow.
            with self._quietly():
                now = self._observe()
                if not running or not sent or is_due(now, sent, woken_at):
                    sent = now
                    self._send(now, running=running, waiting=running and is_waiting(now, woken_at))
        with self._quietly():
            self._send(self._observe(), running=False, unloaded=True)
        self._collector.close()
        self._cells.close()

    def _wait(self, sent: Observation | None) -> bool:
        """Wait until the next sample is due. Return whether a cell has begun or ended."""
        step = _INTERVAL if self._beside_server else _GROWTH_INTERVAL
        for _ in range(round(_INTERVAL / step)):
            if self._woken.wait(step):
                return True
            with self._quietly():
                if sent and is_notable(self._cells.growth(), sent):
                    break
        return False

    def _observe(self, patience: float = _PATIENCE_SECONDS) -> Observation:
        with self._sampling:
            now = self._builder.observe(self._collector.collect(patience))
        self._cells.add_sample(now)
        return now

    def _write(self, now: Observation, **flags: bool) -> dict[str, object]:
        cells = self._cells.take_ended()
        return write_report(now, cells, beside_server=self._beside_server, **flags)

    def _send(self, now: Observation, **flags: bool) -> None:
        # Not a comm or an output: nothing answers this, and with no parent it belongs to no cell.
        self._kernel.session.send(
            self._kernel.iopub_socket, MESSAGE_TYPE, self._write(now, **flags)
        )

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        """Anything louder would end up among a cell's outputs. The page shows when reports stop."""
        try:
            yield
        except Exception:
            self._kernel.log.debug("Could not report this kernel's resources.", exc_info=True)
