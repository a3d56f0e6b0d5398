"""Asks the hub about a user, with the service's own token, which can only read."""

from __future__ import annotations

import json
import os
import ssl
from collections.abc import Sequence
from datetime import datetime, timezone
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from .._common.http_client import Address, NoReplyError, request

SCOPES = ["read:users", "read:servers"]
_PATIENCE_SECONDS = 10


class Account(NamedTuple):
    created: float
    groups: Sequence[str] = ()
    running: Sequence[str] = ()
    """The names of its servers that are running, starting or stopping."""


def is_same_moment(created: float, other: float) -> bool:
    return abs(created - other) <= 1  # MySQL stores it in whole seconds.


def creation_time(created: datetime | None) -> float:
    """The hub's times are in UTC. It has none for users who date from its earliest versions."""
    return created.replace(tzinfo=timezone.utc).timestamp() if created else 0


def read_account(user: str) -> Account | None:
    """Return None if the hub has no such user. Raises NoReplyError."""
    api = urlsplit(os.environ["JUPYTERHUB_API_URL"])
    is_secure = api.scheme == "https"
    address: Address = (api.hostname or "", api.port or (443 if is_secure else 80))
    status, body = request(
        unquote(api.netloc) if "unix" in api.scheme else address,
        f"{api.path.rstrip('/')}/users/{quote(user, safe='')}",
        authorization=f"token {os.environ['JUPYTERHUB_API_TOKEN']}",
        tls=ssl.create_default_context() if is_secure else None,
        seconds=_PATIENCE_SECONDS,
    )
    if status == 404:
        return None
    if status != 200:
        raise NoReplyError(f"answered with HTTP {status}")
    model = json.loads(body)
    created = model["created"] and datetime.fromisoformat(model["created"].removesuffix("Z"))
    return Account(creation_time(created), model["groups"], list(model["servers"]))
