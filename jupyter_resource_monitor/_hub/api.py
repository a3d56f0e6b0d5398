"""The routes that programs call."""

from __future__ import annotations

import time
from http.client import responses
from typing import Any

from jupyterhub.services.auth import HubOAuthenticated
from pydantic import ValidationError
from tornado.web import HTTPError, RequestHandler

from .._common.http_client import NoReplyError
from .._common.hub import URGENT_SECONDS
from .._common.json_encoding import to_json
from .access import READ_SCOPE, Viewer
from .accounts import Account, is_same_moment
from .metrics import as_metrics
from .reports import LARGEST_REPORT_BYTES, Report
from .rows import machines, row
from .senders import Sender, signer_of
from .server import Server
from .servers import TooManyServersError
from .service import Service
from .sizing import recommend
from .spreadsheet import as_csv
from .storage import STEPS, Interval

PERIODS = dict(zip(("day", "week", "month"), STEPS, strict=True))
_ACCOUNT_SECONDS = 300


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

    async def ask_hub(self, user: str, most_age: float = 0) -> Account | None:
        try:
            return await self.service.ask_hub(user, most_age)
        except NoReplyError as error:
            raise RefusedError(503, f"The hub {error}.") from None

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


class ReportHandler(Handler):
    async def post(self) -> None:
        body, header = self.request.body, self.request.headers.get("Authorization", "")
        if len(body) > LARGEST_REPORT_BYTES:
            raise RefusedError(413, f"A report may have at most {LARGEST_REPORT_BYTES} bytes.")
        if not (sender := signer_of(body, header, self.settings["secret"])):
            raise RefusedError(403, "A report must be signed with the key that the hub gave.")
        user, server, _ = sender
        # A user can add named servers, so all of a user's new servers share one allowance.
        allowance = user, server if self.service.servers.find(user, server) else None
        if not self.settings["rate_limit"].allows(allowance, time.monotonic()):
            raise RefusedError(429, f"A server may report once in {URGENT_SECONDS} seconds.")
        # What the hub said earlier may be about an earlier user of that name.
        account = await self._signer(sender, _ACCOUNT_SECONDS) or await self._signer(sender, 0)
        if not account:
            raise RefusedError(403, "This key's user has been deleted or renamed.")
        try:
            report = Report.model_validate_json(body)
            self.service.servers.receive(user, server, account, report, time.time())
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"])) or "The report"
            raise RefusedError(400, f"{where}: {first['msg']}.") from None
        except TooManyServersError as error:
            raise RefusedError(409, str(error)) from None
        self.set_status(204)

    async def _signer(self, sender: Sender, most_age: float) -> Account | None:
        account = await self.ask_hub(sender.user, most_age)
        return account if account and is_same_moment(account.created, sender.user_created) else None


class ViewHandler(Handler):
    async def prepare(self) -> None:
        owner = await self.hub_auth.get_user(self, sync=False)
        if owner is None:
            self.ask_to_log_in()
        elif viewer := Viewer.of(owner):
            self.viewer = viewer
            await self.service.wait_for_stored()
            if owner["kind"] == "user":  # This sets aside an earlier account of the same name.
                await self.ask_hub(viewer.name)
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
                    "memory_mean": each.memory_mean,
                    "memory_peak": each.memory_peak,
                    "memory_limit": each.memory_limit,
                    "cpu": each.cpu_mean,
                    "waiting": each.waiting_mean,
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
