"""The two routes of jupyter-resource-usage."""

from __future__ import annotations

import json

from jupyter_server.auth.decorator import authorized
from tornado import web

from .._server.handlers import ResourcesHandler
from .._server.monitor import Monitor
from . import replies
from .settings import Display


class _Handler(ResourcesHandler):
    def initialize(self, monitor: Monitor, display: Display) -> None:  # type: ignore[override]
        super().initialize(monitor)
        self.display = display


class MetricsHandler(_Handler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        self.finish(json.dumps(replies.metrics(await self.monitor.observe(), self.display)))


class KernelUsageHandler(_Handler):
    @web.authenticated
    @authorized
    async def get(self, kernel_id: str) -> None:
        if kernel_id not in self.kernel_manager:
            raise web.HTTPError(404, "kernel_id names no kernel.")
        content = replies.kernel_usage(await self.monitor.observe(), kernel_id, self.display)
        self.finish(json.dumps({"kernel_id": kernel_id, "content": content}))
