"""Runs one notebook in a kernel of its own, and measures it from outside."""

from __future__ import annotations

import os
import subprocess
import threading
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

import psutil
from nbclient.exceptions import DeadKernelError

from ..._common.problems import describe
from ..._common.text import duration
from ..._config.child_environment import MARKER_VARIABLE, new_marker
from ..._os.native import native_system
from ..._processes.measuring.tree_meter import Lap, TreeMeter
from .client import Client
from .cores import seconds_lost
from .errors import gaps, read_error, remedy
from .notebooks import RAISES_TAG, SKIP_TAG, Cell, Notebook
from .options import NoKernelError, Options
from .result import CellError, CellName, CellResult, Result, Status
from .shm import ShmFiles

# Memory creeps up in every later cell, which does not make those the cause.
_NEAR_THE_PEAK = 0.98
_MOST_PROMPTS_IN_A_CELL = 100
_GO_ON = f"To go on past it, pass --allow-errors, or tag the cell {RAISES_TAG} or {SKIP_TAG}."
_NO_INPUT = "StdinNotImplementedError"


class Run:
    """`execute` is for one thread. The rest may be used from any."""

    def __init__(self, notebook: Notebook, options: Options) -> None:
        self.notebook, self.path = notebook, notebook.path
        self.killed_from_outside = False
        self.cell: Cell | None = None
        """The cell that began last."""
        self._options, self._marker = options, new_marker()
        self._to_run = notebook.cells_to_run
        self._client: Any = None
        self._process: subprocess.Popen[bytes] | None = None
        self._meter: TreeMeter | None = None
        self._shm: ShmFiles | None = None
        self._is_in_a_cell = False
        self._laps: list[Lap] = []
        self._cells: list[CellResult] = []
        self._errors: list[CellError] = []
        self._prompts = self._prompts_in_cell = 0
        self._failed_with: str | None = None
        self._aborted = threading.Event()

    @property
    def memory(self) -> int:
        return self._meter.current.end_memory if self._meter else 0

    @property
    def peak_memory(self) -> int:
        laps = [*self._laps, *([self._meter.current] if self._meter else [])]
        return max((lap.peak_memory for lap in laps), default=0)

    def execute(self) -> Result:
        timer = threading.Timer(self._options.timeout, self.abort)
        timer.daemon = True
        if self._options.timeout:
            timer.start()
        try:
            status, error_text = self._run_cells()
        finally:
            timer.cancel()
            self._end_lap()
            self._kill_everything()
            if self._meter:
                self._meter.stop()
            if self._shm:
                self._shm.close()
        return self._result(status, error_text)

    def abort(self) -> None:
        self._aborted.set()
        self._kill_everything()

    def _run_cells(self) -> tuple[Status, str | None]:
        if not self._to_run:
            return "ok", None
        try:
            self._client = Client(
                self._to_run,
                self._answer,
                kernel_name=self._options.kernel_for(self.notebook),
                resources={"metadata": {"path": str(self.path.absolute().parent)}},
                on_notebook_start=self._on_kernel_started,
                on_cell_execute=self._on_cell_start,
                on_cell_executed=self._on_cell_end,
            )
            environment = os.environ | {MARKER_VARIABLE: self._marker}
            self._client.execute(
                env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
        except NoKernelError as error:
            return "no_kernel", str(error)
        except Exception as error:
            return self._failure(error)
        return "ok", None

    @property
    def _where(self) -> str:
        return f"in {CellName(*self.cell.place)}" if self.cell else "while its kernel started"

    def _failure(self, error: Exception) -> tuple[Status, str]:
        where = self._where
        if self._failed_with:
            return "failed", self._failed_with
        if self._aborted.is_set():
            return "timed_out", (
                f"still running after {duration(self._options.timeout)}, {where}. "
                f"Raise --timeout, or tag the cell {SKIP_TAG}."
            )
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
        self._client.kc.allow_stdin = bool(self._options.answers)
        self._shm = ShmFiles()
        self._meter = TreeMeter(
            self._process.pid,
            self._marker,
            with_gpus=True,
            with_waits=True,
            file_bytes=self._shm.measure,
        )

    def _on_cell_start(self, cell: Any, cell_index: int) -> None:
        if self._aborted.is_set():
            raise RuntimeError("aborted")
        self.cell, self._is_in_a_cell, self._prompts_in_cell = self._to_run[cell_index], True, 0

    def _on_cell_end(self, cell_index: int, execute_reply: Any, **_: Any) -> None:
        cell, reply = self._to_run[cell_index], execute_reply["content"]
        error = read_error(cell, reply) if reply["status"] == "error" else None
        self._end_lap(error)
        if error is None:
            return
        if error.expected or cell.saved_error is not None or self._options.allow_errors:
            self._errors.append(error)
            return
        advice = f"{cure}, or tag the cell {RAISES_TAG}." if (cure := remedy(error)) else _GO_ON
        advice = "Give the answers to input() with --input. " * (error.name == _NO_INPUT) + advice
        what = f"{error.name} in {error}" + f": {error.message}" * bool(error.message)
        self._failed_with = f"{what.removesuffix('.')}. {advice}"
        raise RuntimeError(self._failed_with)

    def _answer(self, prompt: str) -> str | None:
        """Give the answers in turn, and then the last one again."""
        answers = self._options.answers
        self._prompts += 1
        self._prompts_in_cell += 1
        if answers and self._prompts_in_cell <= _MOST_PROMPTS_IN_A_CELL:
            return answers[min(self._prompts, len(answers)) - 1]
        how_often = f" more than {_MOST_PROMPTS_IN_A_CELL} times" if answers else ""
        self._failed_with = (
            f'it asked for input{how_often} {self._where}: "{prompt.strip()[:80]}". '
            f"Give an answer that it accepts with --input, or tag the cell {SKIP_TAG}."
        )
        self.abort()
        return None

    def _end_lap(self, error: CellError | None = None) -> None:
        if self._meter and self.cell and self._is_in_a_cell:
            lap, self._is_in_a_cell = self._meter.lap(), False
            self._laps.append(lap)
            seconds = round(lap.seconds, 3)
            result = CellResult(*self.cell.place, lap.peak_memory, seconds)
            self._cells.append(
                replace(result, line=error.line, line_text=error.line_text) if error else result
            )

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
        skipped = tuple(CellName(*c.place) for c in self.notebook.cells if SKIP_TAG in c.tags)
        dropped, laps = self.notebook.dropped, self._laps
        missing = " ".join(gaps(self._errors, len(laps), dropped, self._options.allow_errors))
        if status == "ok" and missing:
            status, error = "incomplete", missing
        asks = self._prompts > 0 or any(each.name == _NO_INPUT for each in self._errors)
        result = Result(
            str(self.path),
            status,
            error,
            skipped_cells=skipped,
            dropped_cells=len(dropped),
            fingerprint=self._options.fingerprint(self.notebook, asks=asks),
        )
        if not laps:
            return result
        peak, seconds = max(lap.peak_memory for lap in laps), sum(lap.seconds for lap in laps)
        cpu_seconds, cores = sum(lap.cpu_seconds for lap in laps), _usable_cores()
        lost = seconds_lost(laps, cores)
        wanted = cpu_seconds / max(seconds - (lost or 0), cpu_seconds / cores, 1e-3)
        return replace(
            result,
            peak_memory=peak,
            peak_cell=next(
                cell.number for cell in self._cells if cell.peak_memory >= peak * _NEAR_THE_PEAK
            ),
            final_memory=laps[-1].end_memory,
            cores=round(cpu_seconds / seconds, 2),
            gpu_memory=max(
                (lap.peak_gpu_memory for lap in laps if lap.peak_gpu_memory is not None),
                default=None,
            ),
            seconds=round(seconds, 2),
            cells=tuple(self._cells),
            cores_wanted=None if lost is None else round(wanted, 2),
            waiting_seconds=None if lost is None else round(lost, 2),
            errors=tuple(self._errors),
            shm_files=self._shm.files if self._shm else (),
        )


def _usable_cores() -> int:
    with closing(native_system()) as system:
        machine = system.machine()
    return machine.affinity_count or machine.cpu_count or 1
