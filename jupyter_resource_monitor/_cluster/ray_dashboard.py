"""Asks the dashboard for its nodes. It blocks, so it is never called on the event loop.

http.client follows no redirect and uses no proxy, so the token goes only where it was meant to.
"""

from __future__ import annotations

import http.client
import os
import ssl
import time
from collections.abc import Callable, Mapping
from contextlib import closing

from .._common.units import MIB
from .._config.ray_address import Address
from .ray_nodes import Node, parse_nodes

# Ray otherwise answers with what it worked out for the previous request, however long ago.
_ROUTE = "/nodes?view=summary&nocache=1"
_PATIENCE_SECONDS = 20
_FROZEN_SECONDS = 30
_LARGEST_REPLY = 64 * MIB
_LONGEST_TOKEN = 8192


class DashboardError(Exception):
    """Its message is for the user, and quotes nothing that was sent or received."""


class Dashboard:
    def __init__(
        self,
        address: Address,
        environment: Mapping[str, str] = os.environ,
        patience: float = _PATIENCE_SECONDS,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._address, self._environment, self._patience = address, environment, patience
        self._clock = clock
        self._offer_token = True
        self._first_seen: dict[tuple[str, float | None], float] = {}

    def read(self) -> list[Node]:
        """Return the nodes from at most one request, or raise DashboardError."""
        try:
            return self._without_frozen_figures(parse_nodes(self._fetch()))
        except TimeoutError:
            message = f"did not answer within {self._patience:g} s"
        except ssl.SSLError as error:
            message = f"could not be reached securely: {error.reason}"
        except OSError as error:
            message = f"could not be reached: {error.strerror or 'it closed the connection'}"
        except (http.client.HTTPException, ValueError):
            message = "sent something other than Ray's list of nodes: check its address and port"
        raise DashboardError(f"The dashboard {message}.")

    def _without_frozen_figures(self, nodes: list[Node]) -> list[Node]:
        """Drop the figures of a node whose time has stood still, since Ray keeps repeating them."""
        now = self._clock()
        seen = self._first_seen = {
            key: self._first_seen.get(key, now) for key in ((node.id, node.time) for node in nodes)
        }
        return [
            node.without_figures()
            if node.time and now - seen[node.id, node.time] >= _FROZEN_SECONDS
            else node
            for node in nodes
        ]

    def _fetch(self) -> str:
        token = self._find_token()
        offered = token if self._offer_token else None
        secure, host, port, prefix = self._address
        kind = http.client.HTTPSConnection if secure else http.client.HTTPConnection
        deadline = time.monotonic() + self._patience
        with closing(kind(host, port or kind.default_port, timeout=self._patience)) as connection:
            headers = {"Authorization": f"Bearer {offered}"} if offered else {}
            connection.request("GET", prefix + _ROUTE, headers=headers)
            with connection.getresponse() as reply:
                if reply.status in (401, 403):
                    # A cluster that needs no token refuses one, so the other way is tried next.
                    self._offer_token = not offered
                    raise DashboardError(_refusal(has_token=token is not None))
                _check(reply.status)
                return _read_bounded(reply, deadline)

    def _find_token(self) -> str | None:
        """Return the token from where Ray's clients look. A new cluster may have changed it."""
        token = self._environment.get("RAY_AUTH_TOKEN", "").strip()
        if not token:
            named = self._environment.get("RAY_AUTH_TOKEN_PATH")
            try:
                with open(os.path.expanduser(named or "~/.ray/auth_token"), "rb") as file:
                    token = file.read(_LONGEST_TOKEN).decode("utf-8-sig", "replace").strip()
            except OSError as error:
                if named:
                    message = f"RAY_AUTH_TOKEN_PATH could not be read: {error.strerror}."
                    raise DashboardError(message) from None
        if not (token.isascii() and token.isprintable()):
            raise DashboardError("Ray's token must be one line of plain ASCII text.")
        return token or None


def _refusal(*, has_token: bool) -> str:
    places = "RAY_AUTH_TOKEN, the file that RAY_AUTH_TOKEN_PATH names, or ~/.ray/auth_token"
    if has_token:
        return f"The dashboard refused the request. Check the Jupyter server's token in {places}."
    return f"The dashboard asks for a token. Give it to the Jupyter server in {places}."


def _check(status: int) -> None:
    if 300 <= status < 400:
        raise DashboardError(
            f"The dashboard's address redirects (HTTP {status}), which is not followed. "
            "Set ResourceMonitor.ray_dashboard_url to the dashboard itself."
        )
    if status != 200:
        raise DashboardError(f"The dashboard answered with HTTP {status}.")


def _read_bounded(reply: http.client.HTTPResponse, deadline: float) -> str:
    body = bytearray()
    while len(body) + (reply.length or 0) <= _LARGEST_REPLY:
        if time.monotonic() > deadline:
            raise TimeoutError
        if not (chunk := reply.read1(MIB)):
            if reply.length:
                raise ConnectionError
            return body.decode()
        body += chunk
    raise DashboardError(f"The dashboard's reply is larger than {_LARGEST_REPLY // MIB} MiB.")
