"""The server extension: its settings, and the wiring."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from jupyter_server.extension.application import ExtensionApp
from traitlets import Any

from .._sources.declared import Settings
from .._sources.problem import Problem, ignored
from .._sources.quantities import parse_switch
from .handlers import API_ROOT, ROUTES
from .monitor import Monitor, Options

_T = TypeVar("_T")


class ResourceMonitor(ExtensionApp):
    name = "resource_monitor"
    description = "Measures memory, CPU and GPU use against the limits that apply."

    # Any, since a stricter trait would stop the extension from loading over a mistyped value.
    mem_limit = Any(
        None,
        allow_none=True,
        help="""A memory limit to show, which nothing enforces: bytes, a size such as "2G", or a
        callable that returns either. It replaces MEM_LIMIT and Slurm's variables; 0 declares no
        limit. A tighter limit that is enforced still wins.""",
    ).tag(config=True)

    cpu_limit = Any(
        None,
        allow_none=True,
        help="""A CPU limit to show, which nothing enforces: cores such as 2, 0.5 or "500m", or a
        callable that returns them. It replaces CPU_LIMIT and Slurm's variables; 0 declares no
        limit. A tighter limit that is enforced still wins.""",
    ).tag(config=True)

    guard = Any(
        False,
        help="""Whether to interrupt a runaway cell just before the OOM killer would end its
        kernel.""",
    ).tag(config=True)

    allow_user_guard = Any(True, help="Whether a user may switch the guard on and off.").tag(
        config=True
    )

    _monitor: Monitor | None = None

    def initialize_handlers(self) -> None:
        assert self.serverapp is not None
        monitor = self._monitor = Monitor(self.serverapp, self.log, self._options())
        self.handlers += [
            (f"{API_ROOT}/{route}", handler, {"monitor": monitor})
            for route, handler in ROUTES.items()
        ]
        self.serverapp.io_loop.add_callback(monitor.start)

    async def stop_extension(self) -> None:
        if self._monitor is not None:
            await self._monitor.stop()

    def _options(self) -> Options:
        problems: list[Problem] = []

        def read(name: str, parse: Callable[[object], _T]) -> _T:
            try:
                return parse(getattr(self, name))
            except ValueError as error:
                problems.append(ignored(f"ResourceMonitor.{name}", getattr(self, name), error))
                return parse(self.trait_defaults(name))

        return Options(
            memory_settings=self._limit_settings("mem_limit"),
            cpu_settings=self._limit_settings("cpu_limit"),
            guard=read("guard", parse_switch),
            allow_user_guard=read("allow_user_guard", parse_switch),
            problems=problems,
        )

    def _limit_settings(self, name: str) -> Settings:
        return {
            f"ResourceMonitor.{name}": getattr(self, name),
            f"ResourceUseDisplay.{name}": self.config.get("ResourceUseDisplay", {}).get(name),
        }
