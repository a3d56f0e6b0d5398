"""Joins the guard to the Jupyter server: its switches, its interrupts and its kernels."""

from __future__ import annotations

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable, Collection, Mapping
from concurrent.futures import Future
from datetime import datetime, timezone
from functools import partial
from pathlib import Path
from typing import Any

from jupyter_core.utils import ensure_async
from jupyter_server.serverapp import ServerApp
from tornado.web import HTTPError

from .._common.problems import describe, printable
from .._common.slow_calls import Worker
from .._config.settings import GuardOptions
from .._deaths.events import KernelDied
from .._guard.allocation_caps import (
    BLAS_BYTES_PER_THREAD,
    BLAS_THREAD_VARIABLES,
    blas_threads,
)
from .._guard.deaths import GuardDeaths
from .._guard.events import KernelInterrupted, OutputDiscarded
from .._guard.headroom import Headroom, can_protect
from .._guard.stored_choice import read_choice, write_choice
from .._guard.suspect import Suspect, memory_then
from .._guard.thread import GuardThread
from .._os.allocator import return_freed_memory
from .._os.rlimits import CAN_LIMIT
from .._processes.workload import Workload
from .._sampling.events import Event
from .._sampling.sampler import Sampler
from .._sampling.snapshot import Observation
from .jupyter_internals import discard_buffered_output
from .replies import GuardState
from .thread_pools import add_kernel_variables
from .workload_tracker import WorkloadTracker

_PAGE_OPEN_SECONDS = 15
_WAIT_SECONDS = 3
_MOST_OF_LIMIT_FOR_BLAS = 0.25


class GuardService:
    def __init__(
        self,
        serverapp: ServerApp,
        log: logging.Logger,
        options: GuardOptions,
        marker: str,
        sampler: Sampler,
        tracker: WorkloadTracker,
        announce: Callable[[Event], None],
        next_sample: Callable[[], Awaitable[None]],
        being_inspected: Collection[str],
    ) -> None:
        self._serverapp, self._log, self._options = serverapp, log, options
        self._sampler, self._tracker = sampler, tracker
        self._announce, self._next_sample = announce, next_sample
        self._being_inspected = being_inspected
        self._thread = GuardThread(self, options, marker, log)
        self._deaths = GuardDeaths()
        self._interrupting: set[str] = set()
        self._page_seen_at = -math.inf
        self._choice_file = Path(serverapp.data_dir, "resource_monitor_guard.json")
        self._choice_writer = Worker("guard choice")
        if options.changeable and (choice := self._stored_choice()) is not None:
            self._thread.refuses_allocations = choice
        sampler.add_listener(self._observe)
        add_kernel_variables(serverapp.kernel_manager, self._blas_variables)

    def state(self) -> GuardState:
        return GuardState(
            enabled=self._thread.enabled,
            changeable=self._options.changeable,
            protects=can_protect(self.latest(), self._options.enforce_declared_limit),
            refuse_allocations=self._thread.refuses_allocations and CAN_LIMIT,
            can_refuse_allocations=CAN_LIMIT,
            paused=self._thread.paused,
        )

    async def switch(self, enabled: bool | None, refuse_allocations: bool | None) -> None:
        """None leaves a switch as it is."""
        if refuse_allocations and not CAN_LIMIT:
            raise HTTPError(400, "refuse_allocations works only on Linux.")
        if enabled is not None:
            self._thread.enabled = enabled
        if refuse_allocations is not None:
            self._thread.refuses_allocations = refuse_allocations
        self._sampler.wake()
        # The next cell may come right after the reply, and the caps must be in place by then.
        await self._thread.apply(_WAIT_SECONDS)
        if refuse_allocations is not None:
            stored = self._choice_writer.submit(partial(self._store_choice, refuse_allocations))
            await asyncio.wait([asyncio.wrap_future(stored)], timeout=_WAIT_SECONDS)

    async def end_paused(self, pid: int) -> None:
        if not any(pause.pid == pid for pause in self._thread.paused):
            raise HTTPError(404, "The guard has paused no process with this pid.")
        self._thread.end(pid)
        await self._thread.apply(_WAIT_SECONDS)

    def is_paused(self, kernel_id: str) -> bool:
        return any(pause.kernel_id == kernel_id for pause in self._thread.paused)

    def note_page(self) -> None:
        self._page_seen_at = time.monotonic()

    def on_change(self) -> None:
        self._thread.wake()

    def on_interrupt(self, kernel_id: str) -> None:
        """Jupyter has interrupted a kernel, which it also does to restart or shut down one."""
        if kernel_id not in self._interrupting:
            self._thread.on_interrupt(kernel_id)

    def explain(self, death: KernelDied) -> KernelDied:
        return self._deaths.explain(death, self._thread.caps.aborts_when_refused)

    async def close(self) -> None:
        await self._thread.close(_WAIT_SECONDS)
        self._choice_writer.close()

    # The methods down to `expect_death` are the guard's `Server`.

    def latest(self) -> Observation:
        return self._sampler.latest

    def workload(self) -> Workload:
        return self._tracker.peek()

    def page_is_open(self) -> bool:
        """A hidden tab asks for no figures, but stays connected to its kernels."""
        return time.monotonic() - self._page_seen_at < _PAGE_OPEN_SECONDS or any(
            kernel.connections for kernel in self.workload().kernels
        )

    def kernels_being_inspected(self) -> Collection[str]:
        return self._being_inspected

    def interrupt(self, suspect: Suspect) -> Future[None]:
        loop: Any = self._serverapp.io_loop
        return asyncio.run_coroutine_threadsafe(self._interrupt(suspect), loop.asyncio_loop)

    def discard_output(self, headroom: Headroom) -> None:
        self._serverapp.io_loop.add_callback(self._discard_output, headroom)

    def announce(self, event: Event) -> None:
        self._announce(event)
        self._sampler.wake()

    def expect_death(self, suspect: Suspect) -> None:
        leaving = [each.pid for each in self.workload().kernels if each.shutting_down]
        if suspect.head not in leaving and (event := self._deaths.expect(suspect)):
            self.announce(event)

    async def _interrupt(self, suspect: Suspect) -> None:
        assert suspect.kernel is not None
        kernel_id = suspect.kernel.id
        manager: Any = self._serverapp.kernel_manager  # Its methods may or may not be async.
        self._interrupting.add(kernel_id)
        try:
            await ensure_async(manager.interrupt_kernel(kernel_id))
        except Exception as error:  # It may have been killed in the meantime.
            self._log.warning("Could not interrupt kernel %s: %s", kernel_id, describe(error))
        else:
            self._announce(KernelInterrupted(**suspect.event_fields()))
            # The kernel is held until this is over, or it would delay the guard's next looks.
            await self._next_sample()
        finally:
            self._interrupting.discard(kernel_id)

    def _discard_output(self, headroom: Headroom) -> None:
        kernel_id = discard_buffered_output(self._serverapp)
        for kernel in (each for each in self.workload().kernels if each.id == kernel_id):
            return_freed_memory()
            memory, limit = memory_then(self.latest(), headroom), (headroom.limit, headroom.source)
            self.announce(OutputDiscarded(memory, kernel.id, kernel.paths, *limit, None, None))

    def _observe(self, now: Observation) -> None:
        self._thread.observe(now)
        for pause in self._thread.paused:
            if pause.kernel_id:
                self._serverapp.io_loop.add_callback(self._keep_from_culler, pause.kernel_id)

    def _keep_from_culler(self, kernel_id: str) -> None:
        if kernel_id in self._serverapp.kernel_manager:
            manager: Any = self._serverapp.kernel_manager.get_kernel(kernel_id)
            manager.last_activity = datetime.now(timezone.utc)

    def _blas_variables(self, environment: Mapping[str, str]) -> dict[str, str]:
        """A cap must leave room for OpenBLAS to load. With many cores it would refuse nothing."""
        limit = self.latest().snapshot.memory.limit
        if not (limit and self._thread.enabled and self.state().refuse_allocations):
            return {}
        most = max(int(limit * _MOST_OF_LIMIT_FOR_BLAS / BLAS_BYTES_PER_THREAD), 1)
        is_chosen = any(name in environment for name in BLAS_THREAD_VARIABLES)
        if is_chosen or blas_threads(environment, self.latest()) <= most:
            return {}
        return {BLAS_THREAD_VARIABLES[0]: str(most)}

    def _stored_choice(self) -> bool | None:
        try:
            return read_choice(self._choice_file)
        except (OSError, ValueError, RecursionError) as error:
            self._log.warning("%s", printable(f"Ignored {self._choice_file}: {describe(error)}."))
            return None

    def _store_choice(self, refuse_allocations: bool) -> None:
        try:
            write_choice(self._choice_file, refuse_allocations)
        except OSError as error:
            line = f"refuse_allocations lasts only until the server stops: {describe(error)}."
            self._log.warning("%s", printable(line))
