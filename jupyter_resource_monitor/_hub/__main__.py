"""Runs the service. JupyterHub starts it, with the options that `configure_hub` chose."""

from __future__ import annotations

import argparse
import asyncio
import logging
import os
import re
import secrets
import signal
from pathlib import Path
from typing import Any

from jupyterhub.services.auth import HubOAuthCallbackHandler
from tornado.ioloop import PeriodicCallback
from tornado.web import Application, RequestHandler, StaticFileHandler

from .._common.hub import REPORT_ROUTE
from . import api
from .page import handlers as page
from .rate_limit import RateLimit
from .senders import SECRET_VARIABLE
from .service import Service
from .storage import Storage

_log = logging.getLogger("resources")
_LARGEST_BODY_BYTES = 2**20


def make_application(service: Service, prefix: str) -> Application:
    routes: list[tuple[Any, ...]] = [
        (REPORT_ROUTE, api.ReportHandler),
        ("api/v1/servers", api.ServersHandler),
        (r"api/v1/servers\.csv", api.CsvHandler),
        ("api/v1/users/([^/]+)/history", api.HistoryHandler),
        ("api/v1/sizing", api.SizingHandler),
        ("metrics", api.MetricsHandler),
        ("oauth_callback", HubOAuthCallbackHandler),
        ("?", page.OverviewHandler),
        ("users/([^/]+)", page.UserHandler),
        ("static/(.+)", StaticFileHandler, {"path": page.STATIC_FOLDER}),
    ]
    return Application(
        [(re.escape(prefix) + route, *handler) for route, *handler in routes],
        service=service,
        secret=os.environ[SECRET_VARIABLE],
        rate_limit=RateLimit(),
        cookie_secret=secrets.token_bytes(32),
        log_function=_log_failure,
    )


def _log_failure(handler: RequestHandler) -> None:
    """A line for each report would fill the hub's log, and a query can hold an OAuth code."""
    if handler.get_status() >= 500:
        _log.error("%d %s %r", handler.get_status(), handler.request.method, handler.request.path)


async def _serve(ip: str, port: int, database: Path) -> None:
    service, stop = Service(Storage(database), _log), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    application = make_application(service, os.environ["JUPYTERHUB_SERVICE_PREFIX"])
    application.listen(port, ip, xheaders=True, max_body_size=_LARGEST_BODY_BYTES)
    # A hub that is killed cannot stop us, and the next one needs the port.
    hub = os.getppid()
    PeriodicCallback(lambda: stop.set() if os.getppid() != hub else None, 500).start()
    await service.run(stop)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ip", required=True)
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--database", type=Path, required=True)
    logging.basicConfig(format="[%(levelname).1s %(asctime)s resources] %(message)s")
    asyncio.run(_serve(**vars(parser.parse_args())))
