"""The server extension: its settings, and the wiring."""

from __future__ import annotations

from jupyter_server.extension.application import ExtensionApp
from traitlets import Any

from .._sources.declared import Settings
from .handlers import API_ROOT, ROUTES
from .monitor import Monitor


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

    _monitor: Monitor | None = None

    def initialize_handlers(self) -> None:
        assert self.serverapp is not None
        monitor = self._monitor = Monitor(
            self.serverapp,
            self.log,
            memory_settings=self._limit_settings("mem_limit"),
            cpu_settings=self._limit_settings("cpu_limit"),
        )
        self.handlers += [
            (f"{API_ROOT}/{route}", handler, {"monitor": monitor})
            for route, handler in ROUTES.items()
        ]
        self.serverapp.io_loop.add_callback(monitor.start)

    async def stop_extension(self) -> None:
        if self._monitor is not None:
            self._monitor.stop()

    def _limit_settings(self, name: str) -> Settings:
        return {
            f"ResourceMonitor.{name}": getattr(self, name),
            f"ResourceUseDisplay.{name}": self.config.get("ResourceUseDisplay", {}).get(name),
        }
