"""The REST routes. They measure nothing: they hand over what the monitor already has."""

from __future__ import annotations

import json
from pathlib import Path

from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler
from jupyter_server.utils import url_path_join
from tornado import web

from . import parameters
from .monitor import Monitor, to_json

API_ROOT = "/api/resources/v1"


class ResourcesHandler(APIHandler):
    auth_resource = "resources"
    _track_activity = False  # An open tab must not keep an idle server from being culled.

    def initialize(self, monitor: Monitor) -> None:
        self.monitor = monitor

    def set_default_headers(self) -> None:
        super().set_default_headers()
        self.set_header("Cache-Control", "no-store")

    def compute_etag(self) -> None:
        """Replies are never cached, so hashing them would be wasted."""


class UsageHandler(ResourcesHandler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        self.finish(await self.monitor.usage_json())


class EventsHandler(ResourcesHandler):
    @web.authenticated
    @authorized
    def get(self) -> None:
        after = parameters.whole_number(self, "after", default=0, lowest=0, highest=2**53)
        self.finish(to_json({"events": self.monitor.events.after(after)}))


class GuardHandler(ResourcesHandler):
    @web.authenticated
    @authorized
    def get(self) -> None:
        self.finish(to_json(self.monitor.guard_state()))

    @web.authenticated
    @authorized
    def put(self) -> None:
        enabled = parameters.switch_in_body(self, "enabled")
        if not self.monitor.guard_state()["changeable"]:
            raise web.HTTPError(403, "The guard is fixed by ResourceMonitor.allow_user_guard.")
        self.monitor.switch_guard(enabled)
        self.finish(to_json(self.monitor.guard_state()))


class OpenApiHandler(ResourcesHandler):
    @web.authenticated
    @authorized
    def get(self) -> None:
        document = json.loads(Path(__file__).with_name("openapi.json").read_bytes())
        document["servers"] = [{"url": url_path_join(self.base_url, API_ROOT)}]
        self.finish(json.dumps(document))


ROUTES: dict[str, type[ResourcesHandler]] = {
    "usage": UsageHandler,
    "events": EventsHandler,
    "guard": GuardHandler,
    r"openapi\.json": OpenApiHandler,
}
