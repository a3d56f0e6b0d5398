"""Runs one notebook in a kernel of its own, and measures it from outside."""

from __future__ import annotations

import logging
import os
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from jupyter_client.kernelspec import NoSuchKernel
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError

from ..._common.problems import describe
from ..._config.child_environment import MARKER_VARIABLE, new_marker
from ..._processes.measuring.tree_meter import Lap, TreeMeter
from ..._public.text import duration
from .notebooks import NotANotebookError, kernel_of, read_notebook
from .result import CellResult, Result, Status

_SILENT = logging.Logger(__name__, logging.CRITICAL + 1)  # Each failure gets its row instead.
# Memory creeps up in every later cell, which does not make those the cause.
_NEAR_THE_PEAK = 0.98


class _Client(NotebookClient):
    def output(self, *_: Any, **__: Any) -> None:
        """Outputs are dropped: they take memory, and one that is not valid would end the run."""


class Run:
    """`execute` is for one thread. The rest may be used from any."""

    def __init__(
        self, path: Path, kernel: str | None, timeout: float, on_progress: Callable[[float], None]
    ) -> None:
        self.path = path
        self.killed_from_outside = False
        self._kernel, self._timeout, self._on_progress = kernel, timeout, on_progress
        self._marker = new_marker()
        self._client: Any = None
        self._process: subprocess.Popen[bytes] | None = None
        self._meter: TreeMeter | None = None
        self._cell: tuple[int, str] | None = None
        self._laps: list[Lap] = []
        self._cells: list[CellResult] = []
        self._aborted = threading.Event()

    @property
    def memory(self) -> int:
        return self._meter.current.end_memory if self._meter else 0

    @property
    def peak_memory(self) -> int:
        laps = [*self._laps, *([self._meter.current] if self._meter else [])]
        return max((lap.peak_memory for lap in laps), default=0)

    def execute(self) -> Result:
        try:
            notebook = read_notebook(self.path)
        except NotANotebookError as error:
            return Result(str(self.path), "not_a_notebook", str(error))
        timer = threading.Timer(self._timeout, self.abort)
        timer.daemon = True
        if self._timeout:
            timer.start()
        try:
            status, error_text = self._run_cells(notebook)
        finally:
            timer.cancel()
            self._end_lap()
            self._kill_everything()
            if self._meter:
                self._meter.stop()
        return self._result(status, error_text)

    def abort(self) -> None:
        self._aborted.set()
        self._kill_everything()

    def _run_cells(self, notebook: Any) -> tuple[Status, str | None]:
        name = self._kernel or kernel_of(notebook)
        try:
            self._client = _Client(
                notebook,
                kernel_name=name,
                timeout=None,
                log=_SILENT,
                shutdown_kernel="immediate",
                resources={"metadata": {"path": str(self.path.absolute().parent)}},
                on_notebook_start=self._on_kernel_started,
                on_cell_execute=self._on_cell_start,
                on_cell_executed=lambda **_: self._end_lap(),
            )
            environment = os.environ | {MARKER_VARIABLE: self._marker}
            self._client.execute(
                env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
        except NoSuchKernel:
            return "no_kernel", f'the kernel "{name}" is not installed; --kernel names another'
        except Exception as error:
            return self._failure(error)
        return "ok", None

    def _failure(self, error: Exception) -> tuple[Status, str]:
        number = self._cell[0] if self._cell else self._cells[-1].number if self._cells else None
        where = f"in cell {number}" if number else "while its kernel started"
        if self._aborted.is_set():
            return "timed_out", f"still running after {duration(self._timeout)}, {where}"
        if isinstance(error, CellExecutionError):
            return "failed", f"{error.ename} {where}: {' '.join(error.evalue.split())[:200]}"
        if self._process and not isinstance(error, DeadKernelError):  # nbclient then kills it.
            return "failed", f"{describe(error)} {where}"
        status = self._process.poll() if self._process else None
        if status is None:
            return "died", f"{describe(error)} {where}"
        self.killed_from_outside = status == -9
        how = f"signal {-status}" if status < 0 else f"exit code {status}"
        return "died", f"{how} {where}" + ", probably for lack of memory" * self.killed_from_outside

    def _on_kernel_started(self, notebook: Any) -> None:
        self._process = getattr(self._client.km.provisioner, "process", None)
        if self._process is None:
            raise RuntimeError("its kernel runs elsewhere, where it cannot be measured")
        self._meter = TreeMeter(self._process.pid, self._marker, with_gpus=True)

    def _on_cell_start(self, cell: Any, cell_index: int) -> None:
        if self._aborted.is_set():
            raise RuntimeError("aborted")
        self._cell = (cell_index + 1, cell.source.strip().partition("\n")[0][:80])
        self._on_progress(cell_index / len(self._client.nb.cells))

    def _end_lap(self) -> None:
        if self._meter and self._cell:
            lap = self._meter.lap()
            self._laps.append(lap)
            self._cells.append(CellResult(*self._cell, lap.peak_memory, round(lap.seconds, 3)))
            self._cell = None

    def _kill_everything(self) -> None:
        """Kill the kernel, and whatever it left running in the background."""
        provisioner = getattr(getattr(self._client, "km", None), "provisioner", None)
        if kernel := getattr(provisioner, "process", None):
            kernel.kill()
        for use in self._meter.processes if self._meter else ():
            with suppress(psutil.Error):
                process = psutil.Process(use.process.pid)
                if abs(process.create_time() - use.process.start_time) < 2:
                    process.kill()

    def _result(self, status: Status, error: str | None) -> Result:
        laps = self._laps
        if not laps:
            return Result(str(self.path), status, error)
        peak, seconds = max(lap.peak_memory for lap in laps), sum(lap.seconds for lap in laps)
        return Result(
            str(self.path),
            status,
            error,
            peak_memory=peak,
            peak_cell=next(
                cell.number for cell in self._cells if cell.peak_memory >= peak * _NEAR_THE_PEAK
            ),
            final_memory=laps[-1].end_memory,
            cores=round(sum(lap.cpu_seconds for lap in laps) / seconds, 2),
            gpu_memory=max(
                (lap.peak_gpu_memory for lap in laps if lap.peak_gpu_memory is not None),
                default=None,
            ),
            seconds=round(seconds, 2),
            cells=tuple(self._cells),
        )
