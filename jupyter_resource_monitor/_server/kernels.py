"""Tells the sampler which kernels there are, without sending them any message."""

from __future__ import annotations

import subprocess
from collections.abc import Callable
from typing import Any

from jupyter_client.provisioning.local_provisioner import LocalProvisioner
from jupyter_server.gateway.managers import GatewayKernelManager
from jupyter_server.serverapp import ServerApp

from .._model.sample import KernelInfo
from .sessions import SessionPaths

_KERNEL_ACTIONS = "https://events.jupyter.org/jupyter_server/kernel_actions/v1"


class KernelTracker:
    def __init__(self, serverapp: ServerApp, on_change: Callable[[], None]) -> None:
        self._serverapp, self._on_change = serverapp, on_change
        self._sessions = SessionPaths(serverapp.session_manager)
        self._observed: set[str] = set()
        assert serverapp.event_logger is not None
        self._events = serverapp.event_logger
        self._events.add_listener(schema_id=_KERNEL_ACTIONS, listener=self._on_action)

    def list_kernels(self) -> list[KernelInfo]:
        """For the sampler's thread. It reads only attributes, and leaves the rest to the loop."""
        kernels, observed = [], set()
        for kernel_id in self._serverapp.kernel_manager.list_kernel_ids():
            try:
                manager = self._serverapp.kernel_manager.get_kernel(kernel_id)
            except Exception:  # Shut down since it was listed.
                continue
            if kernel_id not in self._observed:
                self._serverapp.io_loop.add_callback(self._observe, manager)
            observed.add(kernel_id)
            kernels.append(self._describe(kernel_id, manager))
        self._observed = observed
        return kernels

    def refresh_paths(self) -> None:
        """For the event loop. Jupyter announces no change to a session, so we look now and then."""
        if self._sessions.refresh():
            self._on_change()

    def close(self) -> None:
        self._events.remove_listener(schema_id=_KERNEL_ACTIONS, listener=self._on_action)

    def _describe(self, kernel_id: str, manager: Any) -> KernelInfo:
        process = _local_process(manager)
        ended = process is not None and process.poll() is not None
        return KernelInfo(
            id=kernel_id,
            name=manager.kernel_name,
            paths=self._sessions.by_kernel.get(kernel_id, ()),
            state="dead" if ended else getattr(manager, "execution_state", None) or "starting",
            remote=process is None and _runs_elsewhere(manager),
            pid=process.pid if process and not ended else None,
        )

    def _observe(self, manager: Any) -> None:
        if manager.has_trait("execution_state"):
            manager.observe(self._on_state, "execution_state")
        self.refresh_paths()

    def _on_state(self, change: object) -> None:
        self.refresh_paths()
        self._on_change()

    async def _on_action(self, logger: Any, schema_id: str, data: dict) -> None:  # type: ignore[type-arg]
        self._on_change()


def _local_process(manager: Any) -> subprocess.Popen[bytes] | None:
    # Not `provisioner.pid`: it outlives the process, and may be a PID on another machine.
    process = getattr(getattr(manager, "provisioner", None), "process", None)
    return process if isinstance(process, subprocess.Popen) else None


def _runs_elsewhere(manager: Any) -> bool:
    if isinstance(manager, GatewayKernelManager) or not getattr(manager, "owns_kernel", True):
        return True
    provisioner = getattr(manager, "provisioner", None)
    return provisioner is not None and not isinstance(provisioner, LocalProvisioner)
