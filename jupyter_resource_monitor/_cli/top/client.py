"""Asks one server for its figures."""

from __future__ import annotations

import json
import ssl

from ..._common.http_client import Address, NoReplyError, Reply, request
from .report import Json, Status
from .runtime_files import RuntimeFile

TIMEOUT_SECONDS = 5


class RequestError(Exception):
    """Its text is for the user."""

    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status = status


def get(server: RuntimeFile, address: Address, route: str) -> Json:
    try:
        status, body = _request(server, address, route)
    except NoReplyError as error:
        if isinstance(error.__cause__, ssl.SSLError):
            message = "The https connection failed. The server may want a client certificate."
            raise RequestError("failed", message) from None
        raise RequestError("not_answering", f"It {error}.") from None
    if status == 404:
        message = "It runs without jupyter-resource-monitor. Install that there, and restart it."
        raise RequestError("no_extension", message)
    if status in (301, 302, 303, 307, 401, 403):
        raise RequestError("refused", _refusal(server))
    if status != 200:
        raise RequestError("failed", f"It answered with HTTP {status}. Its log may say why.")
    try:
        return dict(json.loads(body))
    except (ValueError, TypeError):
        raise RequestError("failed", "Its reply is not the JSON that was expected.") from None


def _request(server: RuntimeFile, address: Address, route: str) -> Reply:
    # Our routes never count as activity. The parameter tells any other handler the same.
    path = f"{server.base_url.rstrip('/')}/api/resources/v1/{route}?no_track_activity=1"
    tls = None
    if server.secure:
        # The socket is known to be the server's own. Its certificate is often self-signed, and
        # names the public host rather than this address.
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    token = server.token and f"token {server.token}"
    return request(address, path, authorization=token, tls=tls, seconds=TIMEOUT_SECONDS)


def _refusal(server: RuntimeFile) -> str:
    if not server.token:
        return (
            "It asks for a password or another login, and has no token for this command. "
            "Set JUPYTER_TOKEN when you start the server."
        )
    if "/user/" in server.base_url:
        return (
            "It refused the token that the hub gave it. The hub may be down, or its server role "
            "may lack the access:servers scope."
        )
    return "It refused the token in its own runtime file. Its log may say why."
