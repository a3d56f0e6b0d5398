"""The server extension, which starts the monitor and adds its routes."""

from __future__ import annotations

from jupyter_server.extension.application import ExtensionApp

from .._config.options import read_options
from .._config.settings import ResourceMonitorSettings
from .._os.allocator import save_address_space
from .handlers import API_ROOT, ROUTES
from .monitor import Monitor


class ResourceMonitor(ResourceMonitorSettings, ExtensionApp):
    name = "resource_monitor"
    description = "Measures memory, CPU and GPU use against the limits that apply."

    monitor: Monitor | None = None

    def initialize_handlers(self) -> None:
        assert self.serverapp is not None
        save_address_space()
        options = read_options(self, self.serverapp.root_dir, self._present_use)
        monitor = self.monitor = Monitor(self.serverapp, self.log, options)
        self.handlers += [
            (f"{API_ROOT}/{route}", handler, {"monitor": monitor})
            for route, handler in ROUTES.items()
        ]
        self.serverapp.io_loop.add_callback(monitor.start)

    async def stop_extension(self) -> None:
        if self.monitor is not None:
            await self.monitor.stop()

    def _present_use(self) -> tuple[int, float]:
        if self.monitor is None:
            return 0, 0
        return self.monitor.snapshot.memory.used or 0, self.monitor.snapshot.cpu.used or 0
