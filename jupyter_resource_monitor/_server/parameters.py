"""Reads a request's parameters. What is wrong gets a 400 that names the field."""

from __future__ import annotations

import json
import re

from tornado.web import HTTPError, RequestHandler

_WHOLE = re.compile(r"[0-9]{1,18}")


def bad_request(field: str, expected: str) -> HTTPError:
    # The value is not repeated, since the message also goes to the log.
    return HTTPError(400, f"{field} must be {expected}.")


def text(handler: RequestHandler, name: str) -> str | None:
    values = handler.request.query_arguments.get(name, [])
    if len(values) > 1:
        raise bad_request(name, "given only once")
    return values[0].decode(errors="replace").strip() if values else None


def whole_number(
    handler: RequestHandler, name: str, default: int, lowest: int, highest: int
) -> int:
    value = text(handler, name)
    if value is None:
        return default
    if not _WHOLE.fullmatch(value) or not lowest <= int(value) <= highest:
        raise bad_request(name, f"a whole number from {lowest} to {highest}")
    return int(value)


def switch_in_body(handler: RequestHandler, name: str) -> bool:
    try:
        value = json.loads(handler.request.body)[name]
    except (ValueError, TypeError, KeyError, RecursionError):
        value = None
    if not isinstance(value, bool):
        raise bad_request(name, f'true or false, in a JSON body such as {{"{name}": true}}')
    return value
