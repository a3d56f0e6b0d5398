"""Takes in remote kernels' reports, and notices when one of their processes has gone."""

from __future__ import annotations

import json
import math
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from jupyter_client.provisioning.local_provisioner import LocalProvisioner
from jupyter_server.gateway.managers import GatewayKernelManager
from jupyter_server.serverapp import ServerApp
from tornado.httpclient import HTTPClientError
from tornado.web import HTTPError

from ..._common.listeners import Listeners
from ..._remote.report import LARGEST_BYTES, MESSAGE_TYPE, read_report
from ..._sampling.remote_kernels import RemoteKernel
from ..._sampling.snapshot import Observation
from ..event_log import EventLog
from ..kernel_messages import KernelMessages, Message
from ..runs.service import RunService
from .figures import Reported, death_of, figures_of

_SHORTEST_INTERVAL = 0.05
_REFRESH_SECONDS = 5


@dataclass
class _Process:
    """What is known of a kernel's present process."""

    session: str | None = None
    """From its messages' headers. None until it has answered a request."""
    last: Reported | None = None
    clock_offset: float = math.inf
    pending: bytes | None = None
    is_throttled: bool = False
    model_at_gap: object = None
    """The gateway's model of it when we stopped hearing it. None if we have missed nothing."""


class RemoteKernels:
    """Only the event loop's thread may call this, apart from the methods that say otherwise."""

    def __init__(
        self, serverapp: ServerApp, messages: KernelMessages, runs: RunService, events: EventLog
    ) -> None:
        self._kernels: Any = serverapp.kernel_manager
        self._loop, self._gateway = serverapp.io_loop, messages.gateway
        self._runs, self._events = runs, events
        self.changed, self.reported = Listeners[[]](), Listeners[[]]()
        self.replaced, self.ended = Listeners[[str]](), Listeners[[str]]()
        self._processes: dict[str, _Process] = {}
        self._behind_launchers: set[str] = set()
        """A kernel that is started through ssh or Docker looks local until it reports."""
        self._paths: dict[str, tuple[str, ...]] = {}
        self._refreshed_at = -math.inf
        messages.passing.add(self._on_message)
        self._gateway.went_unheard.add(self._on_gap)
        self._gateway.is_working = runs.is_working

    def includes(self, kernel_id: str, manager: Any = None) -> bool:
        """Any thread may call this, if it gives the kernel's manager."""
        if manager is None and kernel_id in self._kernels:
            manager = self._kernels.get_kernel(kernel_id)
        if isinstance(manager, GatewayKernelManager) or not getattr(manager, "owns_kernel", True):
            return True
        provisioner = getattr(manager, "provisioner", None)
        is_local = provisioner is None or isinstance(provisioner, LocalProvisioner)
        return not is_local or kernel_id in self._behind_launchers

    def state_of(self, kernel_id: str) -> str | None:
        """Jupyter learns a gateway's states only now and then. Any thread may call this."""
        process = self._processes.get(kernel_id)
        if process and process.session and not process.model_at_gap:
            return "busy" if self._runs.is_working(kernel_id) else "idle"
        return None

    def read(self) -> tuple[RemoteKernel, ...]:
        """Any thread may call this."""
        return tuple(
            figures_of(name, last, time.time(), is_cut_off=self._gateway.is_cut_off(name))
            for name, process in list(self._processes.items())
            if (last := process.last) and name in self._kernels
        )

    def observe(self, now: Observation) -> None:
        """For the sampler's thread."""
        self._paths = {each.id: each.paths for each in now.snapshot.kernels if each.remote}
        if self._processes:
            self._loop.add_callback(self._review)

    def add_report(self, kernel_id: str, content: object) -> None:
        """One that cannot be read is dropped."""
        try:
            report, now = read_report(content), time.time()
        except ValueError:
            return
        if report.beside_server and not self.includes(kernel_id):
            return
        if not self.includes(kernel_id):
            self._behind_launchers.add(kernel_id)
        process = self._processes.setdefault(kernel_id, _Process())
        # The least delayed report gives the offset between the clocks, so a late one shows its age.
        process.clock_offset = min(process.clock_offset, now - report.clock)
        before = process.last
        made = max(report.clock + process.clock_offset, before.time if before else 0)
        sizes = [n for n in (report.memory.own, before and before.peak) if n is not None]
        process.last = None if report.unloaded else Reported(report, made, max(sizes, default=None))
        self._runs.add_report(kernel_id, report, before.time if before else made, made)
        is_more_of_the_same = before and before.report.running and report.running
        (self.reported if is_more_of_the_same else self.changed).tell()

    def note_death(self, kernel_id: str, *, was_heard: bool = True) -> None:
        """Each client is told of a death, and again after each restart that fails."""
        self._take_pending(kernel_id)
        process = self._processes.get(kernel_id)
        if process and (process.session or process.last):
            self._runs.note_exit(kernel_id)
            paths = self._paths.get(kernel_id, ())
            self._events.announce(death_of(kernel_id, paths, process.last, was_heard=was_heard))
            self._replace(kernel_id)

    def note_restart(self, kernel_id: str) -> None:
        if kernel_id in self._processes:
            self._runs.abandon(kernel_id)
            self._replace(kernel_id)

    def _replace(self, kernel_id: str) -> None:
        self._processes[kernel_id] = _Process()
        self.replaced.tell(kernel_id)
        self.changed.tell()

    def _on_message(self, kernel_id: str, message: Message) -> None:
        kind = message.type
        if kind == MESSAGE_TYPE and len(message.content) <= LARGEST_BYTES:
            process = self._processes.setdefault(kernel_id, _Process())
            process.pending = message.content
            if not process.is_throttled:
                self._take_pending(kernel_id)
        elif kind == "execute_request" and kernel_id in self._processes:
            self._processes[kernel_id].clock_offset = math.inf  # In case either clock has jumped.
        elif kind == "status" and self.includes(kernel_id):
            if json.loads(message.content).get("execution_state") in ("restarting", "dead"):
                self.note_death(kernel_id)
            elif b"msg_id" in message.parent:
                self._note_session(kernel_id, str(json.loads(message.header).get("session")))

    def _take_pending(self, kernel_id: str) -> None:
        """Of reports that come too quickly, only the newest is read."""
        if process := self._processes.get(kernel_id):
            content, process.pending = process.pending, None
            process.is_throttled = content is not None
            if content is not None:
                self._loop.call_later(_SHORTEST_INTERVAL, self._take_pending, kernel_id)
                with suppress(ValueError, RecursionError):
                    self.add_report(kernel_id, json.loads(content))

    def _note_session(self, kernel_id: str, session: str) -> None:
        process = self._processes.setdefault(kernel_id, _Process())
        if process.session not in (None, session):
            if process.model_at_gap:
                self.note_death(kernel_id, was_heard=False)
            else:
                self.note_restart(kernel_id)
        elif not self._runs.is_working(kernel_id):
            process.model_at_gap = None
        self._processes[kernel_id].session = session

    def _on_gap(self, kernel_id: str) -> None:
        if kernel_id in self._processes and kernel_id in self._kernels:
            self._processes[kernel_id].model_at_gap = self._kernels.get_kernel(kernel_id).kernel

    def _review(self) -> None:
        """What we did not hear shows in the gateway's model of the kernel."""
        for kernel_id, process in list(self._processes.items()):
            if kernel_id not in self._kernels:
                del self._processes[kernel_id]
                self._behind_launchers.discard(kernel_id)
                self._gateway.forget(kernel_id)
                self.ended.tell(kernel_id)
            elif process.model_at_gap:
                manager = self._kernels.get_kernel(kernel_id)
                is_short = process.last and process.last.report.memory.level != "ok"
                if is_short or self._runs.is_working(kernel_id):
                    self._loop.add_callback(self._refresh_models)
                if manager.kernel is process.model_at_gap:
                    continue
                if manager.execution_state in ("starting", "restarting", "dead"):
                    self.note_death(kernel_id, was_heard=False)
                elif manager.execution_state == "idle" and self._runs.is_working(kernel_id):
                    self._runs.abandon(kernel_id)

    async def _refresh_models(self) -> None:
        """This request does not reach the kernels, so it is no activity of theirs."""
        if time.monotonic() - self._refreshed_at > _REFRESH_SECONDS:
            self._refreshed_at = time.monotonic()
            with suppress(HTTPError, HTTPClientError, OSError):
                await self._kernels.list_kernels()
                self._review()
