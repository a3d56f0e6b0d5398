"""The one way in which we send an HTTP request. It blocks, so it is never on an event loop.

A credential goes only to the address that the caller gives. No proxy is used, no redirect is
followed, and no error quotes the request or the reply.
"""

from __future__ import annotations

import http.client
import socket
import ssl
import time
from contextlib import ExitStack, closing
from typing import NamedTuple

from .units import MIB

Address = tuple[str, int] | str
"""A host and a port, or the path of a Unix socket."""
LARGEST_REPLY = 64 * MIB


class Reply(NamedTuple):
    status: int
    body: bytes


class NoReplyError(Exception):
    """Its text goes on from a subject such as "The server". Its cause is the original error."""


def request(
    address: Address,
    path: str,
    *,
    seconds: float,
    authorization: str | None = None,
    body: bytes | None = None,
    tls: ssl.SSLContext | None = None,
) -> Reply:
    """Send a GET, or a POST of `body`, which is JSON."""
    headers = {"Authorization": authorization} if authorization else {}
    headers |= {} if body is None else {"Content-Type": "application/json"}
    if not all(value.isascii() and value.isprintable() for value in headers.values()):
        raise NoReplyError("was not asked, because the token is not one line of plain text")
    deadline = time.monotonic() + seconds
    try:
        with ExitStack() as stack:
            connection = _connect(stack, address, seconds, tls)
            connection.request("GET" if body is None else "POST", path, body, headers)
            reply = stack.enter_context(closing(connection.getresponse()))
            return Reply(reply.status, _read(reply, deadline))
    except TimeoutError as error:
        raise NoReplyError(f"did not answer within {seconds:g} s") from error
    except ssl.SSLError as error:
        raise NoReplyError(f"could not be reached securely: {error.reason}") from error
    except OSError as error:
        reason = error.strerror or "it closed the connection"
        raise NoReplyError(f"could not be reached: {reason}") from error
    except (http.client.HTTPException, ValueError):  # These quote what was sent or received.
        raise NoReplyError("sent something other than HTTP: check its address and port") from None


def _connect(
    stack: ExitStack, address: Address, seconds: float, tls: ssl.SSLContext | None
) -> http.client.HTTPConnection:
    if isinstance(address, str):
        connection = http.client.HTTPConnection("localhost")
        stream = stack.enter_context(socket.socket(socket.AF_UNIX))
        stream.settimeout(seconds)
        stream.connect(address)
    else:
        connection = http.client.HTTPConnection(*address)
        stream = stack.enter_context(socket.create_connection(address, seconds))
    if tls:
        connection.default_port = http.client.HTTPS_PORT  # The Host header leaves it out.
        stream = stack.enter_context(tls.wrap_socket(stream, server_hostname=connection.host))
    connection.sock = stream
    return connection


def _read(reply: http.client.HTTPResponse, deadline: float) -> bytes:
    body = bytearray()
    while len(body) + (reply.length or 0) <= LARGEST_REPLY:
        if time.monotonic() > deadline:
            raise TimeoutError
        if not (chunk := reply.read1(MIB)):
            if reply.length:
                raise ConnectionError
            return bytes(body)
        body += chunk
    raise NoReplyError(f"sent a reply that is larger than {LARGEST_REPLY // MIB} MiB")
