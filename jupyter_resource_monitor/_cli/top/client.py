"""Asks one server for its figures.

It uses http.client, which neither reads proxy settings nor follows redirects, so the token goes
only to the server's own socket. No error quotes a request or a reply, for the same reason.
"""

from __future__ import annotations

import http.client
import json
import socket
import ssl
from contextlib import ExitStack, closing

from .report import Json, Status
from .runtime_files import Address, RuntimeFile

TIMEOUT_SECONDS = 5
_LARGEST_REPLY = 32 * 2**20


class RequestError(Exception):
    """Its text is for the user."""

    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status = status


def get(server: RuntimeFile, address: Address, route: str) -> Json:
    try:
        status, body = _request(server, address, route)
    except TimeoutError:
        raise RequestError("not_answering", "It is not answering.") from None
    except ssl.SSLError:
        message = "The https connection failed. The server may want a client certificate."
        raise RequestError("failed", message) from None
    except (OSError, ValueError, http.client.HTTPException) as error:
        message = f"The connection failed ({type(error).__name__})."
        raise RequestError("not_answering", message) from None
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


def _request(server: RuntimeFile, address: Address, route: str) -> tuple[int, bytes]:
    # Our routes never count as activity. The parameter tells any other handler the same.
    path = f"{server.base_url.rstrip('/')}/api/resources/v1/{route}?no_track_activity=1"
    headers = {"Authorization": f"token {server.token}"} if server.token else {}
    with ExitStack() as stack:
        if isinstance(address, str):
            connection = http.client.HTTPConnection("localhost")
            stream = stack.enter_context(socket.socket(socket.AF_UNIX))
            stream.settimeout(TIMEOUT_SECONDS)
            stream.connect(address)
        else:
            connection = http.client.HTTPConnection(*address)
            stream = stack.enter_context(socket.create_connection(address, TIMEOUT_SECONDS))
        if server.secure:
            # The socket is known to be the server's own. Its certificate is often self-signed,
            # and names the public host rather than this address.
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            stream = stack.enter_context(context.wrap_socket(stream))
        connection.sock = stream
        connection.request("GET", path, headers=headers)
        with closing(connection.getresponse()) as reply:
            return reply.status, reply.read(_LARGEST_REPLY)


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
