"""Durations and moments, as people and schedulers write them."""

from __future__ import annotations

import re
from datetime import datetime, timedelta

from .quantities import parse_amount, tidy

_SECONDS_IN = {"": 1} | {
    word: seconds
    for seconds, words in {
        1: "s sec secs second seconds",
        60: "m min mins minute minutes",
        3600: "h hr hrs hour hours",
        86400: "d day days",
    }.items()
    for word in words.split()
}
_CLOCK = re.compile(r"(?:([0-9]{1,4})-)?([0-9]{1,5}):([0-5][0-9]):([0-5][0-9])")
_PART = re.compile(r"[0-9.,]+ ?[a-z]+")
_YEAR_2001, _YEAR_5000 = 1e9, 1e11
_LONGEST_SECONDS = 1e9


def parse_duration(value: object, least: float = 60) -> float:
    """Seconds, where 0 means no limit. Raises ValueError with words fit for the user."""
    expected = "a duration such as 6h, 90min, 1h30m or 6:00:00"
    text = tidy(value) if isinstance(value, str) else ""
    parts = _PART.findall(text)
    if isinstance(value, timedelta):
        seconds = value.total_seconds()
    elif clock := _CLOCK.fullmatch(text):
        days, hours, minutes, rest = (int(part or 0) for part in clock.groups())
        seconds = ((days * 24 + hours) * 60 + minutes) * 60 + rest
    elif len(parts) > 1 and not _PART.sub("", text).strip():
        seconds = sum(parse_amount(part, _SECONDS_IN, expected) for part in parts)
    else:
        seconds = parse_amount(value, _SECONDS_IN, expected)
    # A bare 6 is far likelier to mean hours than a server that lives for six seconds.
    if seconds != 0 and not least <= seconds < _LONGEST_SECONDS:
        raise ValueError(f"expected {expected}, of {least:g} s or more")
    return seconds


def parse_moment(value: object) -> float:
    """Unix seconds. With no time zone it is local. Raises ValueError like `parse_duration`."""
    expected = "Unix seconds, or a date and time such as 2027-01-31T18:00+01:00"
    if isinstance(value, str) and ":" in value:
        text = re.sub(r" ?(z|utc)$", "+00:00", tidy(value)).upper()
        try:
            value = datetime.fromisoformat(re.sub(r" ?([+-][0-9]{2}):?([0-9]{2})$", r"\1:\2", text))
        except ValueError:
            raise ValueError(f"expected {expected}") from None
    if isinstance(value, datetime):
        value = value.timestamp() if 2000 < value.year < 5000 else 0
    moment = parse_amount(value, {"": 1}, expected)
    if not _YEAR_2001 <= moment < _YEAR_5000:
        raise ValueError(f"expected {expected}")
    return moment
