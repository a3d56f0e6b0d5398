"""The dashboard's address, as people write it."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote, urlsplit

_USUAL_PORT = 8265


class Address(NamedTuple):
    secure: bool
    host: str
    port: int | None
    prefix: str
    """The path at which a proxy serves the dashboard."""


def parse_address(value: object) -> Address:
    """Raises ValueError with words fit for the user. They never quote it: it may hold a secret."""
    text = value.strip().strip("\"'").strip() if isinstance(value, str) else ""
    bare = "://" not in text  # As `ray start` prints it.
    parts = port = None
    with suppress(ValueError):
        split = urlsplit(f"http://{text}" if bare else text)
        (split.hostname or "").encode("idna")
        parts, port = split, split.port
    if (
        parts is None
        or parts.scheme not in ("http", "https")
        or not parts.hostname
        or not text.isprintable()
        or " " in parts.netloc
    ):
        raise ValueError(f"expected an address such as http://ray-head:{_USUAL_PORT}")
    if "@" in parts.netloc or parts.query:
        raise ValueError("it may hold no user name or query; put a token in RAY_AUTH_TOKEN")
    return Address(
        secure=parts.scheme == "https",
        host=parts.hostname,
        port=port or (_USUAL_PORT if bare else None),
        prefix=quote(parts.path.rstrip("/"), safe="/%"),
    )
