"""Wraps methods of Jupyter's, where it has no public hook. Each wrapper fails alone."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from jupyter_client.provisioning.local_provisioner import LocalProvisioner
from jupyter_server.serverapp import ServerApp

from .._common.problems import Problem, describe

Environment = dict[str, str]
_BROWSER_START_SECONDS = 0.5


class Patches:
    def __init__(self, serverapp: ServerApp) -> None:
        self._serverapp: Any = serverapp
        self.problems: dict[str, Problem] = {}
        """By what has been lost. It is replaced whole, so any thread may read it."""

    @contextmanager
    def or_else(self, loss: str) -> Iterator[None]:
        """An error inside costs only what `loss` says, and never Jupyter's own work."""
        try:
            yield
        except Exception as error:
            problem = Problem("jupyter_server", f"{loss}: {describe(error)}.")
            self.problems = {loss: problem} | self.problems

    def around_browser_launch(self, context: Callable[[], AbstractContextManager[None]]) -> None:
        """Jupyter opens it from a new thread before the event loop runs, so no kernel starts."""

        def launch_in_context() -> None:
            threads_before = set(threading.enumerate())
            with context():
                launch_browser()
                for thread in set(threading.enumerate()) - threads_before:
                    thread.join(_BROWSER_START_SECONDS)

        with self.or_else("A browser that the server opens may be counted as ours"):
            launch_browser = self._serverapp.launch_browser
            self._serverapp.launch_browser = launch_in_context

    def on_new_kernel(self, callback: Callable[[str, Any], None], loss: str) -> None:
        """Pass each kernel's ID and manager to `callback`, before anything connects to it."""

        def with_hook(*arguments: Any, **keywords: Any) -> Any:
            prepared = pre_start_kernel(*arguments, **keywords)
            with self.or_else(loss):
                callback(prepared[2], prepared[0])
            return prepared

        with self.or_else(loss):
            kernels = self._serverapp.kernel_manager
            pre_start_kernel, kernels.pre_start_kernel = kernels.pre_start_kernel, with_hook

    def before_launch(self, adjust: Callable[[Any, Environment], Environment], loss: str) -> None:
        """Pass each local kernel's manager and environment to `adjust`, at each (re)start."""

        def wrap_launch(_: str, manager: Any) -> None:
            def adjusted_launch(command: list[str], **options: Any) -> Any:
                with self.or_else(loss):
                    if isinstance(manager.provisioner, LocalProvisioner):
                        options["env"] = adjust(manager, dict(options.get("env", os.environ)))
                return launch(command, **options)

            launch, manager._async_launch_kernel = manager._async_launch_kernel, adjusted_launch

        self.on_new_kernel(wrap_launch, loss)

    def on_terminal_output(self, callback: Callable[[], None]) -> None:
        """Call `callback` each time that a terminal is about to show something."""
        loss = "A terminal's new work is noticed late"

        def tell_first(terminal: object) -> None:
            with self.or_else(loss):
                callback()
            hook(terminal)

        with self.or_else(loss):
            if terminals := self._serverapp.web_app.settings.get("terminal_manager"):
                hook, terminals.pre_pty_read_hook = terminals.pre_pty_read_hook, tell_first

    def around_culling(self, before: Callable[[str], Callable[[], None]]) -> None:
        """Call `before` as the culler looks at a kernel, and its result if that was shut down.

        Jupyter's event for that shutdown is the same as for one that a user asks for.
        """
        kernels, loss = self._serverapp.kernel_manager, "Culled kernels are not reported"

        async def cull_and_tell(kernel_id: str) -> None:
            if kernel_id not in kernels:  # It has gone since the culler listed it.
                return
            manager, on_culled = kernels.get_kernel(kernel_id), None
            with self.or_else(loss):
                on_culled = None if manager.shutting_down else before(kernel_id)
            await cull(kernel_id)
            with self.or_else(loss):
                if on_culled and (kernel_id not in kernels or manager.shutting_down):
                    on_culled()

        with self.or_else(loss):
            cull, kernels.cull_kernel_if_idle = kernels.cull_kernel_if_idle, cull_and_tell
