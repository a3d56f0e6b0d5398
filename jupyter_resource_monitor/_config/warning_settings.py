"""The settings with which an admin shapes the warnings: when they come, and what they add."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlsplit

from .._common.figures import About
from .._common.problems import printable
from .plan import Thresholds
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
    return fraction


def thresholds_from(warning: float | None, critical: float | None) -> Thresholds:
    """One that is not set moves as far as it must to stay on its side of the other."""
    usual = Thresholds()
    if warning and critical and warning > critical:
        raise ValueError(f"it is above critical_level, {critical:g}, so both keep their defaults")
    return Thresholds(
        warning or min(usual.warning, critical or 1), critical or max(usual.critical, warning or 0)
    )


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
