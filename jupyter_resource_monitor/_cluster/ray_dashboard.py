"""Asks the dashboard for its nodes. It blocks, so it is never called on the event loop."""

from __future__ import annotations

import os
import ssl
import time
from collections.abc import Callable, Mapping

from .._common.http_client import NoReplyError, request
from .._config.ray_address import Address
from .ray_nodes import Node, parse_nodes

# Ray otherwise answers with what it worked out for the previous request, however long ago.
_ROUTE = "/nodes?view=summary&nocache=1"
_PATIENCE_SECONDS = 20
_FROZEN_SECONDS = 30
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
        except NoReplyError as error:
            message = str(error)
        except ValueError:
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
        status, body = request(
            (host, port or (443 if secure else 80)),
            prefix + _ROUTE,
            authorization=offered and f"Bearer {offered}",
            tls=ssl.create_default_context() if secure else None,
            seconds=self._patience,
        )
        if status in (401, 403):
            # A cluster that needs no token refuses one, so the other way is tried next.
            self._offer_token = not offered
            raise DashboardError(_refusal(has_token=token is not None))
        _check(status)
        return body.decode()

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
