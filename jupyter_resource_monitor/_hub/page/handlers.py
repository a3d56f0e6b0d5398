"""The page of all servers, and the page of one user's history."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..._common import text
from ..._common.units import MIB
from .. import sizing
from ..api import PERIODS, RefusedError, ViewHandler
from ..rows import Row, machines, row, total
from ..storage import DAY
from . import words
from .chart import charts
from .words import troubles

STATIC_FOLDER = str(Path(__file__).with_name("static"))
_COLUMNS = {
    "user": "User",
    "status": "Status",
    "fullness": "Memory",
    "memory_peak_today": "Peak today",
    "cpu_used": "CPU",
    "waiting": "Waiting",
    "gpu_memory": "GPU memory",
    "remote_memory": "In remote kernels",
    "idle_memory": "In idle kernels",
    "deaths_today": "Deaths today",
    "saves_today": "Saves today",
}
_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(words=words, text=text, MIB=MIB, total=total, quote=quote)


class PageHandler(ViewHandler):
    def ask_to_log_in(self) -> None:
        """Only a browser that is opening the page can go through the hub's login."""
        headers = self.request.headers
        if "Authorization" in headers or "X-XSRFToken" in headers:
            super().ask_to_log_in()
        self.redirect(self.get_login_url())

    def show(self, template: str, **values: Any) -> None:
        hub = self.hub_auth
        # Under subdomains the hub's styles come from its own host.
        policy = f"default-src 'self' {hub.hub_host} data:; frame-ancestors 'none'"
        self.set_header("Content-Security-Policy", policy)
        values |= {
            "hub": hub.hub_host + hub.hub_prefix,
            "prefix": hub.base_url,
            "viewer": getattr(self, "viewer", None),
            "xsrf": self.xsrf_token.decode(),
            "now": time.time(),
            "problem": self.service.problem,
        }
        self.finish(_TEMPLATES.get_template(template).render(values))

    def write_error(self, status_code: int, **details: Any) -> None:
        self.show("error.html", message=self.error_message(status_code, details))


class OverviewHandler(PageHandler):
    async def get(self) -> None:
        order = self.get_query_argument("sort", "")
        if order and order.removeprefix("-") not in _COLUMNS:
            raise RefusedError(400, "The table has no such column to sort by.")
        servers = self.servers()
        totals = await self.service.totals(servers) if self.viewer.sees_others else []
        now = time.time()
        rows = [row(server, now) for server in servers if now - server.time < DAY]
        self.show(
            "overview.html",
            rows=_sorted(rows, order) if order else _neediest_first(rows),
            columns=_COLUMNS,
            order=order,
            machines=machines(servers),
            is_history_readable=totals is not None,
            sizing=sizing.recommend(totals or [], now),
            least_hours=sizing.LEAST_HOURS,
            least_minutes=sizing.LEAST_MINUTES_OF_A_SERVER,
        )


class UserHandler(PageHandler):
    async def get(self, user: str) -> None:
        period, histories = self.period(), []
        for server in self.servers(user):
            intervals = await self.service.history(server, PERIODS[period])
            drawn = intervals and charts(intervals, PERIODS[period], time.time())
            histories.append((server, drawn))
        self.show("user.html", user=user, histories=histories, period=period, periods=PERIODS)


def _sorted(rows: list[Row], order: str) -> list[Row]:
    column = order.removeprefix("-")
    known = [each for each in rows if getattr(each, column) is not None]
    known.sort(key=lambda each: getattr(each, column), reverse=order.startswith("-"))
    return known + [each for each in rows if getattr(each, column) is None]


def _neediest_first(rows: list[Row]) -> list[Row]:
    """Among those with the same troubles, the fullest comes first."""
    return sorted(_sorted(rows, "-fullness"), key=lambda row: [not each for each in troubles(row)])
