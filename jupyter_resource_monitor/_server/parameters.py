"""Reads a request's parameters. What is wrong gets a 400 that names the field."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any, TypeVar

from tornado.web import HTTPError, RequestHandler

_T = TypeVar("_T")
_WHOLE = re.compile(r"[0-9]{1,18}")
_DECIMAL = re.compile(r"[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]{1,3})?")
_LATEST_TIME = 1e11  # A time in milliseconds is far beyond this.
_LONGEST_VALUE = 200
_MOST_NAMES = 100


def bad_request(field: str, expected: str) -> HTTPError:
    # The value is not repeated, since the message also goes to the log.
    return HTTPError(400, f"{field} must be {expected}.")


def text(handler: RequestHandler, name: str) -> str | None:
    values = handler.request.query_arguments.get(name, [])
    if len(values) > 1:
        raise bad_request(name, "given only once")
    if values and len(values[0]) > _LONGEST_VALUE:
        raise bad_request(name, f"at most {_LONGEST_VALUE} characters long")
    return values[0].decode(errors="replace").strip() if values else None


def path(handler: RequestHandler, name: str) -> str | None:
    """A notebook's path can be long, and can end in a space."""
    values = handler.request.query_arguments.get(name)
    return values[-1].decode(errors="replace") if values else None


def whole_number(
    handler: RequestHandler, name: str, default: int, lowest: int, highest: int
) -> int:
    value = text(handler, name)
    return default if value is None else parse_whole_number(name, value, lowest, highest)


def parse_whole_number(name: str, value: str, lowest: int, highest: int) -> int:
    if not _WHOLE.fullmatch(value) or not lowest <= int(value) <= highest:
        raise bad_request(name, f"a whole number from {lowest} to {highest}")
    return int(value)


def event_id(handler: RequestHandler, name: str) -> int:
    return whole_number(handler, name, default=0, lowest=0, highest=2**53)


def seconds(
    handler: RequestHandler, name: str, default: float, lowest: float, highest: float
) -> float:
    value = text(handler, name)
    if value is None:
        return default
    if not _DECIMAL.fullmatch(value) or not lowest <= float(value) <= highest:
        raise bad_request(name, f"a number of seconds from {lowest} to {highest}")
    return float(value)


def unix_time(handler: RequestHandler, name: str, default: float | None = None) -> float:
    value = text(handler, name)
    if value is None and default is not None:
        return default
    if value is None or not _DECIMAL.fullmatch(value) or float(value) > _LATEST_TIME:
        raise bad_request(name, "a time in Unix seconds, such as 1798175000.5")
    return float(value)


def choice(handler: RequestHandler, name: str, choices: Sequence[str]) -> str | None:
    value = text(handler, name)
    if value is not None and value.lower() not in choices:
        raise bad_request(name, " or ".join(choices))
    return value and value.lower()


def switch(handler: RequestHandler, name: str) -> bool:
    return choice(handler, name, ["true", "false"]) == "true"


def switches_in_body(handler: RequestHandler, *names: str) -> list[bool | None]:
    """Return each one's value, or None if it is left out. At least one must be there."""
    body = _json_body(handler) or {}
    given = {name: body[name] for name in names if name in body}
    for name in given or names:
        if not isinstance(given.get(name), bool):
            raise bad_request(name, f'true or false, in a JSON body such as {{"{name}": true}}')
    return [given.get(name) for name in names]


def in_body(handler: RequestHandler, field: str, kind: type[_T], expected: str) -> _T | None:
    """Return None if it is left out or null."""
    body = _json_body(handler)
    if body is None and handler.request.body:
        raise bad_request("The body", f"a JSON object, in which {field} is {expected}")
    value = (body or {}).get(field)
    if not (value is None or isinstance(value, kind)):
        raise bad_request(field, expected)
    return value


def names_in_body(
    handler: RequestHandler, field: str, choices: Sequence[str] = (), most: int = _MOST_NAMES
) -> list[str]:
    """Return a list of names, which is empty if it is left out."""
    body = _json_body(handler)
    if body is None:
        raise bad_request("The body", f'a JSON object such as {{"{field}": []}}')
    names = body.get(field, [])
    is_list = isinstance(names, list) and len(names) <= most
    if not (is_list and all(isinstance(name, str) for name in names)):
        raise bad_request(field, f"a list of at most {most} names")
    if choices and not set(names) <= set(choices):
        raise bad_request(field, f"a list of some of {', '.join(choices)}")
    return list(names)


def _json_body(handler: RequestHandler) -> dict[str, Any] | None:
    try:
        body = json.loads(handler.request.body)
    except (ValueError, RecursionError):
        return None
    return body if isinstance(body, dict) else None
