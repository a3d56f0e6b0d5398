"""The record of cell runs for all of a server's kernels."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jupyter_server.serverapp import ServerApp

from ..._common.listeners import Listeners
from ..._common.problems import Problem
from ..._deaths.events import KernelDied
from ..._guard.events import KernelInterrupted
from ..._os.native import native_system
from ..._processes.cell_runs import Run, Running
from ..._processes.workload import KernelInfo
from ..._remote.report import Report
from ..._runs.crash_reports import take_crash, with_crash_report
from ..._runs.kernel_runs import KernelRuns
from ..._runs.meter import Rates
from ..._runs.readings import Reading, from_report, from_sample
from ..._runs.run_log import RunLog
from ..._sampling.events import Event, KernelEvent
from ..._sampling.snapshot import Observation
from ..jupyter_internals import is_starting_or_running
from ..kernel_messages import KernelMessages, Message
from ..patches import Patches
from .line_reader import Allowance, LineReader
from .locating import Death, in_its_cell
from .protocol import follow

_TRACEBACK_SECONDS = 1.5
_REPORT_SECONDS = 3
"""How long a remote kernel's run waits for the report that follows it."""


class RunService:
    """Only the event loop's thread may call this, apart from the methods that say otherwise."""

    def __init__(
        self, serverapp: ServerApp, patches: Patches, messages: KernelMessages, lines: LineReader
    ) -> None:
        self._serverapp, self._loop, self._messages = serverapp, serverapp.io_loop, messages
        self._lines, self._system, self.log = lines, native_system(), RunLog()
        self.changed = Listeners[[]]()
        self._kernels: dict[str, KernelRuns] = {}
        self._is_python: dict[str, bool] = {}
        """It has only the kernels on this machine."""
        self._exits: deque[str] = deque()
        self._deaths: dict[str, Death] = {}
        self._held: dict[str, Callable[[], None]] = {}
        self._latest: Observation | None = None
        messages.passing.add(self._on_message)
        patches.before_launch(self._on_launch, "A kernel was started without a crash report")

    @property
    def problems(self) -> tuple[Problem, ...]:
        return self._lines.problems

    @property
    def is_settled(self) -> bool:
        return not any(each.has_unsettled for each in self._kernels.values())

    def state_of(self, kernel_id: str) -> tuple[Running | None, Run | None]:
        """Any thread may call this."""
        runs = self._kernels.get(kernel_id)
        return (runs.shown, runs.last_run) if runs else (None, None)

    def is_working(self, kernel_id: str) -> bool:
        """Return whether it has a request that it has yet to finish. Any thread may call this."""
        return kernel_id in self._kernels and self._kernels[kernel_id].is_working

    def note_exit(self, kernel_id: str) -> None:
        """Any thread may call this, as soon as it finds that a kernel ended unasked."""
        self._exits.append(kernel_id)
        self._loop.add_callback(self._explain_exits)

    def abandon(self, kernel_id: str) -> None:
        """No end will be heard of a remote kernel's cell."""
        if kernel_id not in self._is_python and (runs := self._kernels.get(kernel_id)):
            runs.lose("unfinished")

    def add_report(self, kernel_id: str, report: Report, since: float, until: float) -> None:
        runs, memory = self._runs_of(kernel_id), report.memory.own
        for cell in report.cells:
            if run := runs.recent.get(cell.request_id):
                run.reported = cell.figures
        reading = None if memory is None else from_report(until, memory)
        runs.add_sample(Rates(report.cpu.used), reading, since, until)

    def observe(self, now: Observation, allowance: Allowance) -> None:
        """For the sampler's thread, which wakes the event loop only if there is work for it."""
        since, self._latest = self._latest.snapshot.time if self._latest else 0, now
        paths = {each.id: each.paths for each in now.snapshot.kernels}
        if any(
            not runs.is_at_rest or paths.get(name) not in ((), self.log.paths.get(name, ()))
            for name, runs in list(self._kernels.items())
        ):
            self._loop.add_callback(self._add_sample, now, since, allowance)

    def place_of_error(self, kernel_id: str, request_id: str) -> dict[str, Any] | None:
        """Return the fields of an event, if that request was a cell."""
        run = self._runs_of(kernel_id).recent.get(request_id)
        return run.event_fields(run.failed_at) if run else None

    def locate(self, event: Event, then: Callable[[Event], None]) -> None:
        """Pass the event on with its cell and line. An interrupt waits for its traceback."""
        if not (isinstance(event, KernelEvent) and event.kernel_id) or event.cell:
            return then(event)
        kernel_id, runs = event.kernel_id, self._kernels.get(event.kernel_id)
        self._release(kernel_id)
        if isinstance(event, KernelDied):
            death = self._deaths.pop(kernel_id, None)
            return then(death.explain(event) if death else event)
        if runs is None:
            return then(event)
        runs.read_now()
        if isinstance(event, KernelInterrupted) and runs.current and not runs.current.failed_at:
            held = self._held[kernel_id] = lambda: then(in_its_cell(event, runs))
            self._loop.call_later(_TRACEBACK_SECONDS, self._release, kernel_id, held)
            return None
        return then(in_its_cell(event, runs))

    def close(self) -> None:
        for kernel_id in list(self._kernels):
            self._forget(kernel_id)
        self._lines.close()
        self._system.close()

    def _release(self, kernel_id: str, only: object = None) -> None:
        if kernel_id in self._held and only in (None, self._held[kernel_id]):
            self._held.pop(kernel_id)()

    def _runs_of(self, kernel_id: str) -> KernelRuns:
        if kernel_id not in self._kernels:
            self._kernels[kernel_id] = KernelRuns(kernel_id, self._system, self._add_run)
        return self._kernels[kernel_id]

    def _add_run(self, run: Run) -> None:
        self.log.add(run)
        self.changed.tell()

    def _on_message(self, kernel_id: str, message: Message) -> None:
        runs = self._runs_of(kernel_id)
        before = runs.current
        if runs.is_at_rest and message.type.startswith("execute_"):
            self._catch_up_on_samples(kernel_id, runs)
        follow(runs, message, shares_our_clock=kernel_id in self._is_python)
        if before and (before.failed_at or before.end):
            self._release(kernel_id)
        if runs.current is not before:
            self.changed.tell()

    def _catch_up_on_samples(self, kernel_id: str, runs: KernelRuns) -> None:
        for info, _ in self._latest.kernels if self._latest else ():
            if self._latest and info.id == kernel_id and (now := self._reading(self._latest, info)):
                runs.add_reading(now)

    def _reading(self, now: Observation, info: KernelInfo) -> Reading | None:
        """Return None if that sample is of a process that has since been replaced."""
        kernels = self._serverapp.kernel_manager
        manager: Any = kernels.get_kernel(info.id) if info.id in kernels else None
        process = getattr(getattr(manager, "provisioner", None), "process", None)
        is_present = not info.remote and getattr(process, "pid", None) == info.pid
        tree = now.work.trees.get(info.pid or 0)
        return from_sample(now, tree.processes) if tree and is_present else None

    def _add_sample(self, now: Observation, since: float, allowance: Allowance) -> None:
        for info, kernel in now.kernels:
            if runs := self._kernels.get(info.id):
                self.log.paths[info.id] = info.paths or self.log.paths.get(info.id, ())
                if any(each.id == info.id for each in now.snapshot.remote_kernels):
                    runs.settle_before(now.snapshot.time - _REPORT_SECONDS)
                    continue
                rates = Rates(kernel.cpu, kernel.core_wait, kernel.storage_wait)
                runs.add_sample(rates, self._reading(now, info), since, now.snapshot.time)
                is_python = self._is_python.get(info.id, False) and not info.remote
                self._lines.consider(runs, kernel, now, allowance, is_python=is_python)
        for kernel_id in list(self._kernels):
            if not is_starting_or_running(self._serverapp, kernel_id):
                self._forget(kernel_id)

    def _forget(self, kernel_id: str) -> None:
        self._explain_exits()
        self._release(kernel_id)
        self._kernels.pop(kernel_id).lose("unfinished")
        self._lines.forget(kernel_id)
        if self._is_python.pop(kernel_id, False):
            take_crash(self._crash_file(kernel_id))

    def _explain_exits(self) -> None:
        while self._exits:
            kernel_id = self._exits.popleft()
            self._messages.catch_up(kernel_id)
            self._release(kernel_id)
            crash = take_crash(self._crash_file(kernel_id))
            self._deaths[kernel_id] = Death(self._runs_of(kernel_id), crash)

    def _on_launch(self, manager: Any, environment: dict[str, str]) -> dict[str, str]:
        kernel_id, path = manager.kernel_id, self._crash_file(manager.kernel_id)
        self._explain_exits()
        self._messages.catch_up(kernel_id)
        self._runs_of(kernel_id).lose("unfinished")
        self._lines.forget(kernel_id)
        self._is_python[kernel_id] = manager.kernel_spec.language.lower() == "python"
        if not self._is_python[kernel_id]:
            return environment
        take_crash(path)
        return with_crash_report(environment, path, readable=self._lines.enabled)

    def _crash_file(self, kernel_id: str) -> Path:
        return Path(self._serverapp.runtime_dir, f"resource-monitor-{kernel_id}.crash")
