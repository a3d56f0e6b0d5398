"""The REST routes. They measure nothing: they hand over what the monitor already has."""

from __future__ import annotations

import json
from typing import TypeVar, cast

from jupyter_server.auth.decorator import authorized
from jupyter_server.utils import url_path_join
from tornado import web

from .._common.json_encoding import to_json
from .._inspection.replies import LEFTOVER_KINDS
from .._saving.replies import MOST_VARIABLES
from . import parameters
from .body_limit import SmallBodyHandler
from .history_replies import MOST_POINTS
from .monitor import Monitor
from .openapi import read_document
from .replies import Measured
from .subscribe.handler import SubscribeHandler

API_ROOT = "/api/resources/v1"
_Method = TypeVar("_Method")


def _may_run_cells(method: _Method) -> _Method:
    return cast(_Method, authorized(action="execute", resource="kernels")(method))


class ResourcesHandler(SmallBodyHandler):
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
        self.monitor.guard.note_page()
        self.finish(self.monitor.usage_json_of(await self.monitor.observe()))


class HistoryHandler(ResourcesHandler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        since = parameters.unix_time(self, "since", default=0)
        points = parameters.whole_number(self, "points", MOST_POINTS, lowest=1, highest=MOST_POINTS)
        kernel_id = parameters.text(self, "kernel_id")
        accepted = "csv" if "text/csv" in self.request.headers.get("Accept", "") else "json"
        wants_csv = (parameters.choice(self, "format", ["json", "csv"]) or accepted) == "csv"
        await self.monitor.observe()
        body = await self.monitor.history.get(since, points, kernel_id, csv=wants_csv)
        if wants_csv:
            self.set_header("Content-Disposition", 'attachment; filename="resource-history.csv"')
        self.finish(
            body, set_content_type="text/csv; charset=utf-8" if wants_csv else "application/json"
        )


class ProcessesHandler(ResourcesHandler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        self.finish(await self.monitor.processes_json_of(await self.monitor.observe()))


class ProcessHandler(ResourcesHandler):
    @web.authenticated
    @authorized
    async def delete(self, pid: str) -> None:
        number = _pid(pid)
        start_time = parameters.unix_time(self, "start_time")
        force, tree = parameters.switch(self, "force"), parameters.switch(self, "tree")
        await self.monitor.stop_process(number, start_time, force=force, tree=tree)
        self.set_status(204)
        self.finish()


class EventsHandler(ResourcesHandler):
    @web.authenticated
    @authorized
    def get(self) -> None:
        after = parameters.event_id(self, "after")
        self.finish(to_json({"events": self.monitor.events.after(after)}))


class GuardHandler(ResourcesHandler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        await self.monitor.observe()
        self.finish(to_json(self.monitor.guard.state()))

    @web.authenticated
    @authorized
    async def put(self) -> None:
        switches = parameters.switches_in_body(self, "enabled", "refuse_allocations")
        await self.monitor.guard.switch(*switches)
        self.finish(to_json(self.monitor.guard.state()))


class PausedHandler(ResourcesHandler):
    @web.authenticated
    @authorized
    async def delete(self, pid: str) -> None:
        await self.monitor.guard.end_paused(_pid(pid))
        self.set_status(204)
        self.finish()


class UncheckedHandler(ResourcesHandler):
    @web.authenticated
    @authorized
    def post(self, kernel_id: str) -> None:
        self.monitor.guard.skip_check(kernel_id)
        self.set_status(204)
        self.finish()


class InspectHandler(ResourcesHandler):
    @web.authenticated
    @authorized
    @_may_run_cells
    async def post(self, kernel_id: str) -> None:
        self.finish(to_json(await self.monitor.inspector.inspect(kernel_id)))


class FreeHandler(ResourcesHandler):
    @web.authenticated
    @authorized
    @_may_run_cells
    async def post(self, kernel_id: str) -> None:
        leftovers = parameters.names_in_body(self, "leftovers", LEFTOVER_KINDS)
        variables = parameters.names_in_body(self, "variables")
        self.finish(to_json(await self.monitor.inspector.free(kernel_id, leftovers, variables)))


class MeasureHandler(ResourcesHandler):
    @web.authenticated
    @authorized
    @_may_run_cells
    async def post(self, kernel_id: str) -> None:
        self.finish(to_json(Measured(await self.monitor.measuring.start(kernel_id))))


class SaveHandler(ResourcesHandler):
    @web.authenticated
    @authorized
    @_may_run_cells
    async def post(self, kernel_id: str) -> None:
        keeps = bool(parameters.in_body(self, "keep_earlier", bool, "true or false"))
        self.finish(to_json(await self.monitor.saver.save(kernel_id, keep_earlier=keeps)))


class CompareHandler(ResourcesHandler):
    @web.authenticated
    @authorized
    @_may_run_cells
    async def post(self, kernel_id: str) -> None:
        self.finish(to_json(await self.monitor.saver.compare(kernel_id, _save_id(self))))


class RestoreHandler(ResourcesHandler):
    @web.authenticated
    @authorized
    @_may_run_cells
    async def post(self, kernel_id: str) -> None:
        save_id, names = _save_id(self), None
        if parameters.in_body(self, "variables", list, "a list of names") is not None:
            names = parameters.names_in_body(self, "variables", most=MOST_VARIABLES)
        overwrite = bool(parameters.in_body(self, "overwrite", bool, "true or false"))
        result = await self.monitor.saver.restore(kernel_id, save_id, names, overwrite=overwrite)
        self.finish(to_json(result))


class TransferHandler(ResourcesHandler):
    @web.authenticated
    @authorized
    @_may_run_cells
    def delete(self, kernel_id: str) -> None:
        self.monitor.saver.cancel(kernel_id)
        self.set_status(204)
        self.finish()


class SavesHandler(ResourcesHandler):
    @web.authenticated
    @authorized
    @_may_run_cells
    async def get(self) -> None:
        self.finish(to_json(await self.monitor.saver.list()))


class SavedHandler(ResourcesHandler):
    @web.authenticated
    @authorized
    @_may_run_cells
    async def delete(self, save_id: str) -> None:
        await self.monitor.saver.discard(save_id)
        self.set_status(204)
        self.finish()


class RunsHandler(ResourcesHandler):
    @web.authenticated
    @authorized
    async def get(self, kernel_id: str | None = None) -> None:
        since, path = parameters.unix_time(self, "since", default=0), parameters.path(self, "path")
        self.finish(to_json(await self.monitor.runs(since, kernel_id, path)))


class ClusterHandler(ResourcesHandler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        self.finish(await self.monitor.cluster_json())


class OpenApiHandler(ResourcesHandler):
    @web.authenticated
    @authorized
    def get(self) -> None:
        document = read_document()
        document["servers"] = [{"url": url_path_join(self.base_url, API_ROOT)}]
        self.finish(json.dumps(document))


def _save_id(handler: web.RequestHandler) -> str:
    expected = 'the ID of a save, in a JSON body such as {"id": "0123456789abcdef"}'
    if not (save_id := parameters.in_body(handler, "id", str, expected)):
        raise parameters.bad_request("id", expected)
    return save_id


def _pid(text: str) -> int:
    return parameters.parse_whole_number("pid", text, lowest=1, highest=2**31 - 1)


ROUTES: dict[str, type[web.RequestHandler]] = {
    "usage": UsageHandler,
    "subscribe": SubscribeHandler,
    "history": HistoryHandler,
    "processes": ProcessesHandler,
    "processes/([^/]+)": ProcessHandler,
    "events": EventsHandler,
    "guard": GuardHandler,
    "guard/paused/([^/]+)": PausedHandler,
    "guard/unchecked/([^/]+)": UncheckedHandler,
    "kernels/([^/]+)/inspect": InspectHandler,
    "kernels/([^/]+)/free": FreeHandler,
    "kernels/([^/]+)/measure": MeasureHandler,
    "kernels/([^/]+)/runs": RunsHandler,
    "kernels/([^/]+)/save": SaveHandler,
    "kernels/([^/]+)/compare": CompareHandler,
    "kernels/([^/]+)/restore": RestoreHandler,
    "kernels/([^/]+)/transfer": TransferHandler,
    "saved": SavesHandler,
    "saved/([^/]+)": SavedHandler,
    "runs": RunsHandler,
    "cluster": ClusterHandler,
    r"openapi\.json": OpenApiHandler,
}
