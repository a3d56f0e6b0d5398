"""Tells the sampler about the server's kernels and terminals, without sending them any message."""

import asyncio
import re
import subprocess
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import suppress
from functools import partial
from typing import Any, Literal

from jupyter_events import EventLogger
from jupyter_server.serverapp import ServerApp
from traitlets import TraitError

from .._common.listeners import Listeners
from .._processes.workload import KernelExit, KernelInfo, Workload
from .jupyter_internals import ConnectionCounts, SessionPaths
from .notebook_files import NotebookFiles
from .patches import Patches
from .remote.kernels import RemoteKernels
from .runs.service import RunService

_KERNEL_ACTIONS = "https://events.jupyter.org/jupyter_server/kernel_actions/v1"
_QUICK_END_SECONDS = 4
_XEUS = re.compile(r"\b(xeus|x(python|r|cpp|lua|octave|sql|sqlite)(_launcher)?)(\.exe)?( |$)")


class WorkloadTracker:
    def __init__(
        self, serverapp: ServerApp, patches: Patches, runs: RunService, remote: RemoteKernels
    ) -> None:
        self._remote = remote
        self._serverapp, self._patches, self._runs = serverapp, patches, runs
        self._restarted_at: weakref.WeakKeyDictionary[Any, float] = weakref.WeakKeyDictionary()
        self._being_revived: weakref.WeakSet[Any] = weakref.WeakSet()
        """Jupyter's event for the restart after a death looks like that of any other."""
        self.changed, self.culled = Listeners[[]](), Listeners[[KernelInfo]]()
        self._paused: Set[str | None] = frozenset()
        self._sessions = SessionPaths(serverapp.session_manager, patches)
        self._files = NotebookFiles(serverapp, self._sessions, self.changed.tell)
        self.renamed = self._files.renamed
        self._connections = ConnectionCounts(serverapp, patches)
        self._observed: set[str] = set()
        self._cells_started: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()
        self._exits_lock = threading.Lock()
        self._exits: list[KernelExit] = []
        self._exited: weakref.WeakSet[subprocess.Popen[bytes]] = weakref.WeakSet()
        self._first_seen: weakref.WeakKeyDictionary[Any, float] = weakref.WeakKeyDictionary()
        self._answered: weakref.WeakSet[subprocess.Popen[bytes]] = weakref.WeakSet()
        assert serverapp.event_logger is not None
        self._events = serverapp.event_logger
        self._events.add_listener(schema_id=_KERNEL_ACTIONS, listener=self._on_action)
        patches.around_culling(self._before_culling)
        patches.before_launch(_clear_busy_state, "A restarted kernel may be shown as busy")

    def read(self) -> Workload:
        """Return what is running. The sampler's thread calls this, and it reaps kernels that ended.

        A kernel's exit is in every reading until it is acknowledged.
        """
        self._files.look()
        kernels = []
        for kernel_id, manager in self._managers():
            if kernel_id not in self._observed:
                self._serverapp.io_loop.add_callback(self._observe, kernel_id, manager)
            kernels.append(self._describe_and_note_exit(kernel_id, manager))
        self._observed = {kernel.id for kernel in kernels}
        with self._exits_lock:
            exits = list(self._exits)
        problems = [*self._patches.problems.values(), *self._runs.problems]
        return Workload(kernels, exits, self._terminals(), problems)

    def peek(self) -> Workload:
        """Return what is running, without looking for exits. Any thread may call this."""
        return Workload([self._describe(*each) for each in self._managers()], (), self._terminals())

    def mark_paused(self, kernel_ids: Set[str | None]) -> None:
        if kernel_ids != self._paused:
            self._paused = kernel_ids
            self.changed.tell()

    def acknowledge(self, exits: Sequence[KernelExit]) -> None:
        with self._exits_lock:
            self._exits = [each for each in self._exits if each not in exits]

    def refresh_paths(self) -> None:
        """For the event loop. Jupyter announces no change to a session, so we look now and then."""
        if self._sessions.refresh():
            self.changed.tell()

    def close(self) -> None:
        self._files.close()
        self._events.remove_listener(schema_id=_KERNEL_ACTIONS, listener=self._on_action)

    def _managers(self) -> Iterator[tuple[str, Any]]:
        for kernel_id in self._serverapp.kernel_manager.list_kernel_ids():
            try:
                manager = self._serverapp.kernel_manager.get_kernel(kernel_id)
            except Exception:  # Shut down since it was listed.
                continue
            yield kernel_id, manager

    def _describe(self, kernel_id: str, manager: Any) -> KernelInfo:
        process = _local_process(manager)
        try:
            last_activity = manager.last_activity
        except (AttributeError, TraitError):  # It is set only once the kernel has started.
            last_activity = None
        state = self._remote.state_of(kernel_id) or getattr(manager, "execution_state", None)
        state = state or "starting"
        paths = self._sessions.by_kernel.get(kernel_id, ())
        running, last_run = self._runs.state_of(kernel_id)
        return KernelInfo(
            id=kernel_id,
            name=manager.kernel_name,
            paths=paths,
            missing_paths=tuple(filter(self._files.is_missing, paths)),
            state=state,
            remote=self._remote.includes(kernel_id, manager),
            pid=process.pid if process else None,
            cells_started=self._cells_started.get(manager, 0),
            connections=self._connections.of(kernel_id),
            last_message=last_activity.timestamp() if last_activity else None,
            interrupt_mode=_interrupt_mode(manager.kernel_spec) if process else None,
            shutting_down=bool(process and manager.shutting_down),
            paused=kernel_id in self._paused,
            cull_after=self._cull_after(kernel_id, manager, state) if process else None,
            running=running,
            last_run=last_run,
            restarted_at=self._restarted_at.get(manager),
        )

    def _cull_after(self, kernel_id: str, manager: Any, state: str) -> float | None:
        """Follows the rule of Jupyter's `cull_kernel_if_idle`."""
        culler = self._serverapp.kernel_manager
        timeout = getattr(culler, "cull_idle_timeout", 0)
        if timeout <= 0 or (state == "busy" and not culler.cull_busy):
            return None
        if self._connections.seen_by_culler(kernel_id) and not culler.cull_connected:
            return None
        own = manager.kernel_spec.metadata.get("cull_idle_timeout")
        return float(own if isinstance(own, int | float) and own >= 0 else timeout)

    def _before_culling(self, kernel_id: str) -> Callable[[], None]:
        self._sessions.refresh()
        info = self._describe(kernel_id, self._serverapp.kernel_manager.get_kernel(kernel_id))

        def tell() -> None:
            if info.state != "dead":  # The culler also clears away kernels that have died.
                self.culled.tell(info)

        return tell

    def _describe_and_note_exit(self, kernel_id: str, manager: Any) -> KernelInfo:
        process, info = _local_process(manager), self._describe(kernel_id, manager)
        if process is None or info.remote:
            return info
        age = time.monotonic() - self._first_seen.setdefault(process, time.monotonic())
        if (status := process.poll()) is None:
            return info
        # A restart leaves an idle state as it was, so there only a quick end shows a failed start.
        had_started = process in self._answered or (
            info.state != "starting" and age > _QUICK_END_SECONDS
        )
        # A restart clears the flag only after it has dropped the process, hence this order.
        if not manager.shutting_down and _local_process(manager) is process:
            with self._exits_lock:
                if process not in self._exited:
                    self._exited.add(process)
                    self._exits.append(KernelExit(info, status, had_started))
                    self._runs.note_exit(kernel_id)
        return info._replace(state="dead", pid=None, running=None)

    def _terminals(self) -> dict[int, str]:
        manager = self._serverapp.web_app.settings.get("terminal_manager")
        terminals = dict(getattr(manager, "terminals", {}))
        return {terminal.ptyproc.pid: name for name, terminal in terminals.items()}

    async def _observe(self, kernel_id: str, manager: Any) -> None:
        if manager.has_trait("execution_state"):
            manager.observe(self._on_state, "execution_state")
            self._note_answer(manager)
        self.refresh_paths()
        # Callbacks are silently dropped until the kernel has started.
        with suppress(Exception):
            await asyncio.shield(asyncio.wrap_future(manager.ready))
            for event in ("restart", "dead"):
                manager.add_restart_callback(partial(self._on_death, kernel_id, manager), event)

    def _on_death(self, kernel_id: str, manager: Any) -> None:
        # Jupyter is about to replace the process, and its exit status would then be lost.
        self._being_revived.add(manager)
        self._sessions.refresh()
        if self._describe_and_note_exit(kernel_id, manager).remote:
            self._remote.note_death(kernel_id)
        self.changed.tell()

    def _on_state(self, change: Any) -> None:
        if change.new == "busy":
            self._cells_started[change.owner] = self._cells_started.get(change.owner, 0) + 1
        self._note_answer(change.owner)
        self._sessions.refresh()
        self.changed.tell()

    def _note_answer(self, manager: Any) -> None:
        if manager.execution_state in ("busy", "idle") and (process := _local_process(manager)):
            self._answered.add(process)

    # Old jupyter_events insists on exactly these annotations, and not as strings.
    async def _on_action(self, logger: EventLogger, schema_id: str, data: dict) -> None:  # type: ignore[type-arg]
        kernel_id, kernels = data.get("kernel_id", ""), self._serverapp.kernel_manager
        if data.get("action") == "restart" and kernel_id in kernels:
            manager = kernels.get_kernel(kernel_id)
            if manager not in self._being_revived:
                self._restarted_at[manager] = round(time.time(), 3)
                self._remote.note_restart(kernel_id)
            self._being_revived.discard(manager)
        self.changed.tell()


def _clear_busy_state(manager: Any, environment: dict[str, str]) -> dict[str, str]:
    """Jupyter can miss a new process's first message, and would call it busy until a cell ran."""
    if getattr(manager, "execution_state", None) == "busy":
        manager.execution_state = "starting"
    return environment


def _local_process(manager: Any) -> subprocess.Popen[bytes] | None:
    # Not `provisioner.pid`: it outlives the process, and may be a PID on another machine.
    process = getattr(getattr(manager, "provisioner", None), "process", None)
    return process if isinstance(process, subprocess.Popen) else None


def _interrupt_mode(spec: Any) -> Literal["signal", "message"] | None:
    if spec.interrupt_mode == "message":
        return "message"
    return None if _XEUS.search(" ".join(spec.argv)) else "signal"  # They exit on SIGINT.
