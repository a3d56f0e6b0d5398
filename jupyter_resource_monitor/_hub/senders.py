"""The keys with which servers sign their reports. The hub and the service share their secret."""

from __future__ import annotations

import hmac
import json
from typing import NamedTuple

from .._common.hub import authorization, sign

SECRET_VARIABLE = "JUPYTER_RESOURCE_MONITOR_HUB_SECRET"


class Sender(NamedTuple):
    user: str
    server: str
    user_created: float
    """It tells the user from an earlier or a later one of the same name."""

    def key(self, secret: str) -> str:
        return _with_key(json.dumps(self).encode().hex(), secret)


def signer_of(report: bytes, header: str, secret: str) -> Sender | None:
    sender = header.removeprefix("signed ").partition(".")[0]
    expected = authorization(_with_key(sender, secret), report)
    if not hmac.compare_digest(header.encode(), expected.encode()):
        return None
    return Sender(*json.loads(bytes.fromhex(sender)))


def _with_key(sender: str, secret: str) -> str:
    return f"{sender}.{sign(secret, sender.encode())}"
