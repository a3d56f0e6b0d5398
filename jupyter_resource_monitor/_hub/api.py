"""The routes that programs call. Each asks the hub who holds the token, and keeps only its hash."""

from __future__ import annotations

import time
from http.client import responses
from typing import Any

from jupyterhub.services.auth import HubOAuthenticated
from pydantic import ValidationError
from tornado.web import HTTPError, RequestHandler, stream_request_body

from .._common.hub import URGENT_SECONDS
from .._common.json_encoding import to_json
from .access import READ_SCOPE, Viewer, reporting_server
from .metrics import as_metrics
from .reports import LARGEST_REPORT_BYTES, Report
from .rows import machines, row
from .server import Server
from .servers import TooManyServersError
from .service import Service
from .sizing import recommend
from .spreadsheet import as_csv
from .storage import STEPS, Interval

PERIODS = dict(zip(("day", "week", "month"), STEPS, strict=True))
_LONGEST_SERVER_NAME = 255


class RefusedError(HTTPError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(status)  # With no message of its own, tornado does not log each refusal.
        self.message = message


class Handler(HubOAuthenticated, RequestHandler):  # type: ignore[misc]
    @property
    def service(self) -> Service:
        service: Service = self.settings["service"]
        return service

    def set_default_headers(self) -> None:
        self.set_header("Cache-Control", "no-store")
        self.set_header("X-Content-Type-Options", "nosniff")

    def compute_etag(self) -> None:
        return None

    async def token_owner(self) -> dict[str, Any] | None:
        owner: dict[str, Any] | None = await self.hub_auth.get_user(self, sync=False)
        return owner

    def send_json(self, reply: object) -> None:
        self.set_header("Content-Type", "application/json")
        self.finish(to_json(reply))

    def error_message(self, status_code: int, details: dict[str, Any]) -> str:
        _, error, _ = details.get("exc_info", (None, None, None))
        return error.message if isinstance(error, RefusedError) else responses[status_code]

    def write_error(self, status_code: int, **details: Any) -> None:
        if status_code == 429:
            self.set_header("Retry-After", URGENT_SECONDS)
        self.send_json({"status": status_code, "message": self.error_message(status_code, details)})


@stream_request_body
class ReportHandler(Handler):
    """It reads the body only after the token has been checked, and only up to the limit."""

    async def prepare(self) -> None:
        self._body = b""
        self._refuse_if_larger(self.request.headers.get("Content-Length", "0"))
        has_token = self.hub_auth.get_token(self, in_cookie=False)
        owner = await self.token_owner() if has_token else None
        claimed = self.get_query_argument("server", "", strip=False)[:_LONGEST_SERVER_NAME]
        server = owner and reporting_server(owner, claimed)
        if not owner or not isinstance(server, str):
            raise RefusedError(403, "A report needs the token that the hub gave to a server.")
        self._sender = owner["name"], server, owner.get("groups", [])
        # A user can make names up, so all of a user's new servers share one allowance.
        is_known = self.service.servers.find(owner["name"], server) is not None
        sender = owner["name"], server if is_known else None
        if not self.settings["rate_limit"].allows(sender, time.monotonic()):
            raise RefusedError(429, f"A server may report once in {URGENT_SECONDS} seconds.")

    def data_received(self, chunk: bytes) -> None:
        self._body = (self._body + chunk)[: LARGEST_REPORT_BYTES + 1]

    def post(self) -> None:
        self._refuse_if_larger(str(len(self._body)))
        try:
            report = Report.model_validate_json(self._body)
            self.service.servers.receive(*self._sender, report, time.time())
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"])) or "The report"
            raise RefusedError(400, f"{where}: {first['msg']}.") from None
        except TooManyServersError as error:
            raise RefusedError(409, str(error)) from None
        self.set_status(204)

    def _refuse_if_larger(self, length: str) -> None:
        if not length.isdecimal() or len(length) > 9 or int(length) > LARGEST_REPORT_BYTES:
            raise RefusedError(413, f"A report may have at most {LARGEST_REPORT_BYTES} bytes.")


class ViewHandler(Handler):
    async def prepare(self) -> None:
        owner = await self.token_owner()
        if owner is None:
            self.ask_to_log_in()
        elif viewer := Viewer.of(owner):
            self.viewer = viewer
        else:
            raise RefusedError(403, f"This token lacks the scope {READ_SCOPE}.")

    def ask_to_log_in(self) -> None:
        raise RefusedError(403, "Log in to the hub, or send one of its tokens.")

    def servers(self, user: str | None = None) -> list[Server]:
        """Another user's servers get the same answer as those that do not exist."""
        servers = self.service.servers.visible_to(self.viewer)
        if user is not None and not (servers := [each for each in servers if each.user == user]):
            raise RefusedError(404, "No server of that user has reported, or you may not see it.")
        return sorted(servers, key=lambda server: (server.user, server.server))

    def period(self) -> str:
        period = self.get_query_argument("period", "day")
        if period not in PERIODS:
            raise RefusedError(400, "The period must be day, week or month.")
        return period


class ServersHandler(ViewHandler):
    def get(self) -> None:
        servers, now = self.servers(), time.time()
        self.send_json(
            {
                "servers": [_describe(server, now) for server in servers],
                "machines": machines(servers),
                "is_storing": self.service.problem is None,
            }
        )


class HistoryHandler(ViewHandler):
    async def get(self, user: str) -> None:
        step, histories = PERIODS[self.period()], []
        for server in self.servers(user):
            intervals = _readable(await self.service.history(server, step))
            points = [
                {
                    "time": each.time,
                    "memory_mean": each.mean(each.memory_seconds),
                    "memory_peak": each.memory_peak,
                    "memory_limit": each.memory_limit,
                    "cpu": each.mean(each.cpu_seconds),
                    "waiting": each.mean(each.waiting_seconds),
                }
                for each in intervals
            ]
            histories.append({"server": server.server, "points": points, "events": server.events})
        self.send_json({"user": user, "step": step, "servers": histories})


class SizingHandler(ViewHandler):
    async def get(self) -> None:
        totals = _readable(await self.service.totals(self.servers()))
        self.send_json({"recommendation": recommend(totals, time.time())})


class CsvHandler(ViewHandler):
    async def get(self) -> None:
        servers = self.servers()
        totals = _readable(await self.service.totals(servers))
        self.set_header("Content-Type", "text/csv; charset=utf-8")
        self.set_header("Content-Disposition", 'attachment; filename="servers.csv"')
        # Excel reads UTF-8 only after a byte order mark.
        self.finish(
            as_csv([row(each, time.time()) for each in servers], totals).encode("utf-8-sig")
        )


class MetricsHandler(ViewHandler):
    def get(self) -> None:
        self.set_header("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
        self.finish(as_metrics(self.servers(), self.service.problem is None, time.time()))


def _describe(server: Server, now: float) -> dict[str, Any]:
    today = server.today(now)
    return {
        **{name: getattr(server, name) for name in ("user", "server", "time", "status")},
        **vars(server.figures),
        "memory_peak_today": today.memory_peak,
        "deaths": today.deaths,
        "saves": today.saves,
    }


def _readable(stored: list[Interval] | None) -> list[Interval]:
    if stored is None:
        raise RefusedError(503, "The stored history cannot be read. The hub's log says why.")
    return stored
