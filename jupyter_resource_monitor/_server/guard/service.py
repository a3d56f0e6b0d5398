"""Joins the guard to the Jupyter server: its switches, its interrupts and its kernels."""

from __future__ import annotations

import asyncio
import logging
import math
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timezone
from functools import partial
from pathlib import Path
from typing import Any

from jupyter_core.utils import ensure_async
from jupyter_server.serverapp import ServerApp
from tornado.web import HTTPError

from ..._common.problems import describe, printable
from ..._common.slow_calls import Worker
from ..._config.options import GuardOptions
from ..._deaths.events import KernelDied
from ..._guard.deaths import explain
from ..._guard.events import AllocationRefused, OutputDiscarded, Pause
from ..._guard.growth import Culprit
from ..._guard.headroom import Headroom, can_protect
from ..._guard.rules import MARGIN
from ..._guard.stored_choice import read_choice, write_choice
from ..._guard.suspect import Suspect, memory_then
from ..._guard.thread import GuardThread
from ..._os.allocator import return_freed_memory
from ..._processes.workload import Workload
from ..._sampling.events import Event, KernelEvent, Rule
from ..._sampling.sampler import Sampler
from ..._sampling.snapshot import Observation
from ..event_log import EventLog
from ..jupyter_internals import buffered_messages, is_starting_or_running
from ..kernel_messages import KernelMessages, Message
from ..patches import Patches
from ..replies import GuardState
from ..workload_tracker import WorkloadTracker
from .buffered_output import discard_one
from .cell_output import CellOutput
from .large_files import refuse_large_files
from .lines import line_for, line_for_ending
from .shortage import Shortage

_PAGE_OPEN_SECONDS = 30
"""This outlasts a reload."""
_WAIT_SECONDS = 3


class GuardService:
    def __init__(
        self,
        serverapp: ServerApp,
        log: logging.Logger,
        options: GuardOptions,
        marker: str,
        sampler: Sampler,
        tracker: WorkloadTracker,
        events: EventLog,
        patches: Patches,
        messages: KernelMessages,
    ) -> None:
        self._serverapp, self._log, self._options = serverapp, log, options
        self._sampler, self._tracker, self._events = sampler, tracker, events
        self._messages, self.refusals = messages, dict[str, AllocationRefused]()
        self._being_inspected: list[str] = []
        self._ended: dict[str, tuple[float, Suspect, Rule]] = {}
        self._outputs: dict[str, CellOutput] = {}
        self._page_seen_at = -math.inf
        self._choice_file = Path(serverapp.data_dir, "resource_monitor_guard.json")
        self._choice_writer = Worker("guard choice")
        self._shortage = Shortage(serverapp.runtime_dir)
        self._thread = GuardThread(self, options, marker, log)
        self._trees = self._thread.trees
        choice = self._stored_choice() if options.changeable else None
        self._trees.refuses_allocations = options.refuse_allocations if choice is None else choice
        sampler.add_listener(self._observe)
        tracker.changed.add(self._thread.do)
        messages.passing.add(self._on_message)
        if options.enabled or options.changeable:  # A user may switch it on while a kernel runs.
            before = patches.before_launch
            before(self._on_launch, "A kernel was started without the allocation check")
            before(self._shortage.on_launch, "A kernel will not give back unused memory")
        refuse_large_files(serverapp, patches, self.free)

    @contextmanager
    def sparing(self, kernel_id: str) -> Iterator[None]:
        """Let a kernel use the last of the memory, while it finds or frees its own."""
        self._being_inspected.append(kernel_id)
        try:
            yield
        finally:
            self._being_inspected.remove(kernel_id)

    def state(self) -> GuardState:
        can_refuse = self._thread.channel is not None
        covers_limit = can_protect(self.latest(), self._options.enforce_declared_limit)
        checked = [name for name, each in list(self._trees.kernels.items()) if each.has_check]
        return GuardState(
            enabled=self._thread.enabled,
            changeable=self._options.changeable,
            protects=covers_limit and not self._thread.is_failing,
            refuse_allocations=self._trees.refuses_allocations and can_refuse,
            can_refuse_allocations=can_refuse,
            checked_kernels=tuple(filter(self._serverapp.kernel_manager.__contains__, checked)),
            paused=self._thread.guard.paused,
        )

    async def switch(self, enabled: bool | None, refuse_allocations: bool | None) -> None:
        """None leaves a switch as it is."""
        self._require_changeable()
        if refuse_allocations and not self._thread.channel:
            raise HTTPError(400, "refuse_allocations works only on 64-bit Linux with glibc.")
        if enabled is not None:
            self._thread.enabled = enabled
        if refuse_allocations is not None:
            self._trees.refuses_allocations = refuse_allocations
        self._sampler.wake()
        await self._thread.catch_up(_WAIT_SECONDS)  # The next cell may come right after the reply.
        if refuse_allocations is not None:
            stored = self._choice_writer.submit(partial(self._store_choice, refuse_allocations))
            await asyncio.wait([asyncio.wrap_future(stored)], timeout=_WAIT_SECONDS)

    def skip_check(self, kernel_id: str) -> None:
        self._require_changeable()
        cells = {each.id: each.cells_started for each in self.workload().kernels}
        if kernel_id not in cells:
            raise HTTPError(404, "There is no such kernel.")
        self._trees.unchecked_cells[kernel_id] = cells[kernel_id] + 1

    async def end_paused(self, pid: int) -> None:
        if not any(pause.pid == pid for pause in self._thread.guard.paused):
            raise HTTPError(404, "The guard has paused no process with this pid.")
        self._thread.do(partial(self._thread.guard.end_paused, pid, "user_asked"))
        await self._thread.catch_up(_WAIT_SECONDS)

    def free(self) -> int | None:
        """Return what may still be taken, or None if the guard is not watching."""
        headroom = self._thread.headroom
        return headroom.left - MARGIN if headroom else None

    def expect_work(self) -> None:
        self._thread.wake()

    def note_page(self) -> None:
        self._page_seen_at = time.monotonic()

    def explain(self, death: KernelDied) -> KernelDied:
        kernel_id = death.kernel_id
        return explain(death, self._ended.pop(kernel_id, None), self.refusals.pop(kernel_id, None))

    async def close(self) -> None:
        await self._thread.close(_WAIT_SECONDS)
        self._choice_writer.close()
        self._shortage.close()

    # The methods down to `expect_death` are the guard's `Server`.

    def latest(self) -> Observation:
        return self._sampler.latest

    def workload(self) -> Workload:
        return self._tracker.peek()

    def is_being_inspected(self, kernel_id: str) -> bool:
        output = self._outputs.get(kernel_id)
        return kernel_id in self._being_inspected or bool(output and output.runs_our_magic)

    def idle_kernels_are_giving_back(self) -> bool:
        kernels = [each for each in self.workload().kernels if each.state == "idle"]
        return self._shortage.ask_for_memory({each.id: each.cells_started for each in kernels})

    def show_paused(self, pauses: Iterable[Pause]) -> None:
        self._tracker.mark_paused({pause.kernel_id for pause in pauses})

    def page_is_open(self) -> bool:
        return time.monotonic() - self._page_seen_at < _PAGE_OPEN_SECONDS

    def interrupt_through_jupyter(self, kernel_id: str) -> None:
        self._serverapp.io_loop.add_callback(self._interrupt, kernel_id)

    def count_buffered(self) -> dict[str, int]:
        return {name: len(each) for name, each in buffered_messages(self._serverapp).items()}

    def discard_output(self, headroom: Headroom, server: Culprit) -> None:
        self._serverapp.io_loop.add_callback(self._discard_output, headroom, server)

    def announce(self, event: Event) -> None:
        if isinstance(event, KernelEvent) and (line := line_for(event)):
            self._say(event.kernel_id, line)
        self._events.announce(event)
        self._sampler.wake()

    def tell_if_caught(self, refusal: AllocationRefused) -> None:
        if output := self._outputs.get(refusal.kernel_id):
            output.refused_blocks.append(refusal)

    def expect_death(self, suspect: Suspect, rule: Rule) -> None:
        if (kernel := suspect.kernel) and not kernel.shutting_down:
            self._ended[kernel.id] = (time.monotonic(), suspect, rule)
            self._say(kernel.id, line_for_ending(suspect, rule))

    def _require_changeable(self) -> None:
        if not self._options.changeable:
            locked = "An administrator has locked the memory guard's settings"
            raise HTTPError(403, f"{locked} (ResourceMonitor.allow_user_guard).")

    def _on_launch(self, manager: Any, environment: dict[str, str]) -> dict[str, str]:
        kernel_id, channel = manager.kernel_id, self._thread.channel
        exists = partial(is_starting_or_running, self._serverapp)
        self._outputs = {name: each for name, each in self._outputs.items() if exists(name)}
        if kernel_id not in self._outputs:
            on_start = partial(self._on_start, kernel_id)
            self._outputs[kernel_id] = CellOutput(
                manager, self._messages, self.refusals, on_start, self.announce
            )
        self._outputs[kernel_id].expect_start()
        self._trees.kernels.pop(kernel_id, None)
        return channel.launch(kernel_id, environment) if channel else environment

    def _on_message(self, kernel_id: str, message: Message) -> None:
        if output := self._outputs.get(kernel_id):
            output.read(message)

    def _on_start(self, kernel_id: str) -> None:
        self._thread.do(partial(self._trees.note_start, kernel_id))
        if self._thread.channel:
            self._thread.channel.arrive(kernel_id)

    def _say(self, kernel_id: str | None, line: str) -> None:
        if output := self._outputs.get(kernel_id or ""):
            output.say(line)

    async def _interrupt(self, kernel_id: str) -> None:
        manager: Any = self._serverapp.kernel_manager  # Its methods may or may not be async.
        try:
            await ensure_async(manager.interrupt_kernel(kernel_id))
        except Exception as error:  # It may have been killed in the meantime.
            self._log.warning("Could not interrupt kernel %s: %s", kernel_id, describe(error))

    def _discard_output(self, headroom: Headroom, server: Culprit) -> None:
        kernel_id = discard_one(buffered_messages(self._serverapp), headroom, server)
        for kernel in (each for each in self.workload().kernels if each.id == kernel_id):
            return_freed_memory()
            memory, limit = memory_then(self.latest(), headroom), (headroom.limit, headroom.source)
            whose = (memory, kernel.id, kernel.paths)
            self.announce(OutputDiscarded(*whose, *limit, None, None, "server_growing"))

    def _observe(self, now: Observation) -> None:
        self._thread.observe(now)
        self._shortage.observe(now.snapshot, enabled=self._thread.enabled)
        for pause in self._thread.guard.paused:
            if pause.kernel_id:
                self._serverapp.io_loop.add_callback(self._keep_from_culler, pause.kernel_id)

    def _keep_from_culler(self, kernel_id: str) -> None:
        if kernel_id in self._serverapp.kernel_manager:
            manager: Any = self._serverapp.kernel_manager.get_kernel(kernel_id)
            manager.last_activity = datetime.now(timezone.utc)

    def _stored_choice(self) -> bool | None:
        try:
            return read_choice(self._choice_file)
        except (OSError, ValueError) as error:
            self._log.warning("%s", printable(f"Ignored {self._choice_file}: {describe(error)}."))
            return None

    def _store_choice(self, refuse_allocations: bool) -> None:
        try:
            write_choice(self._choice_file, refuse_allocations)
        except OSError as error:
            line = f"refuse_allocations lasts only until the server stops: {describe(error)}."
            self._log.warning("%s", printable(line))
