"""The settings with which an admin shapes the warnings: when they come, and what they add."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlsplit

from .._common.figures import About
from .._common.problems import printable
from .quantities import parse_fraction

_LOWEST_LEVEL = 0.1
_LONGEST_TEXT, _LONGEST_URL = 500, 2000


@dataclass(frozen=True)
class Help:
    """The admin's own advice, to show with warnings and deaths."""

    text: Annotated[str | None, About("Plain text, on one line.")]
    url: Annotated[str | None, About("An http or https address.")]


def parse_level(value: object) -> float:
    fraction = parse_fraction(value)
    if fraction < _LOWEST_LEVEL:
        raise ValueError(f"expected a share such as 80% or 0.8, of at least {_LOWEST_LEVEL:.0%}")
    return round(fraction, 6)


def parse_help_text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("expected text")
    text = printable(" ".join(value.split()))
    if len(text) > _LONGEST_TEXT:
        raise ValueError(f"it is longer than {_LONGEST_TEXT} characters; link to it with help_url")
    return text


def parse_help_url(value: object) -> str:
    url = str(value).strip().strip("\"'")
    parts = urlsplit(url)
    is_plain = url.isprintable() and len(url) <= _LONGEST_URL
    if parts.scheme not in ("http", "https") or not parts.hostname or not is_plain:
        raise ValueError("expected an address that starts with https:// or http://")
    return url
