"""Samples while a cell runs, and once just after it.

A gateway counts any message from a kernel as activity, so an idle kernel must stay silent.
"""

from __future__ import annotations

import logging
import os
import threading
import time
from collections.abc import Callable

from .._config.child_environment import inherited_plan, inherited_server
from .._sampling.collector import Collector
from .._sampling.snapshot import Observation, SnapshotBuilder
from .report import is_due, report_of

_INTERVAL, _SHORTEST_INTERVAL = 0.5, 0.1
_PATIENCE_SECONDS = 0.1
# NVML is slow to start, and a short cell gets only one report.
_FIRST_PATIENCE_SECONDS = 2


class Reporter:
    """It starts at once, on a thread of its own."""

    def __init__(
        self,
        send: Callable[[dict[str, object]], None],
        cell_is_running: Callable[[], bool],
        log: logging.Logger,
    ) -> None:
        self._send, self._cell_is_running, self._log = send, cell_is_running, log
        self._collector = Collector(marker="", plan=inherited_plan(os.environ))
        self._builder = SnapshotBuilder()
        self._beside_server = inherited_server(os.environ) is not None
        self._woken, self._stopped = threading.Event(), threading.Event()
        self._expects_cell = False
        self._sent: Observation | None = None
        self._thread = threading.Thread(target=self._run, name="resource-monitor", daemon=True)
        self._thread.start()

    def cell_begins(self, *_: object) -> None:
        """This and `cell_ends` are all that the cell itself has to wait for."""
        self._expects_cell = True
        self._woken.set()

    def cell_ends(self, *_: object) -> None:
        self._expects_cell = False
        self._woken.set()

    def stop(self) -> None:
        """Waits for the last report, so that it cannot follow those of a reloaded extension."""
        self._stopped.set()
        self._woken.set()
        self._thread.join(_FIRST_PATIENCE_SECONDS)

    def _run(self) -> None:
        self._observe(_FIRST_PATIENCE_SECONDS)  # Rates need two samples.
        running, woken_at = False, 0.0
        while True:
            if self._woken.wait(_INTERVAL if running or self._expects_cell else None):
                woken_at = time.monotonic()
                # Lets the cell get going, and makes one report do for a run of short cells.
                time.sleep(_SHORTEST_INTERVAL)
                self._woken.clear()
                self._sent = None
            if self._stopped.is_set():
                break
            running = self._cell_is_running()
            if self._expects_cell and not running:  # Another extension's hook is slow.
                continue
            now = self._observe(_PATIENCE_SECONDS)
            if now and (not running or is_due(now, self._sent, woken_at)):
                self._report(now, running)
        if now := self._observe(_PATIENCE_SECONDS):
            self._report(now, running=False, unloaded=True)
        self._collector.close()

    def _observe(self, patience: float) -> Observation | None:
        try:
            return self._builder.observe(self._collector.collect(patience))
        except Exception:
            self._note_failure()
            return None

    def _report(self, now: Observation, running: bool, *, unloaded: bool = False) -> None:
        self._sent = now
        try:
            self._send(
                report_of(
                    now, running=running, unloaded=unloaded, beside_server=self._beside_server
                )
            )
        except Exception:
            self._note_failure()

    def _note_failure(self) -> None:
        # Anything louder would end up among a cell's outputs. The page shows that reports stopped.
        self._log.debug("Could not report this kernel's resources.", exc_info=True)
