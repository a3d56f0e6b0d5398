"""What every setting and variable has in common, whatever it holds."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, TypeVar

from .._common.problems import Problem, ignored
from .quantities import tidy

_T = TypeVar("_T")


def is_unset(value: object) -> bool:
    return value is None or (isinstance(value, str) and not tidy(value))


def parse_setting(
    name: str,
    value: object,
    parse: Callable[[Any], _T],
    problems: list[Problem],
    default: _T | None = None,
) -> _T | None:
    """Return the parsed value, or the default if it is unset or invalid, which adds a problem."""
    if is_unset(value):
        return default
    try:
        return parse(value)
    except ValueError as error:
        problems.append(ignored(name, value, error, default))
        return default


def parse_path(value: object) -> str:
    text = os.fspath(value).strip().strip("\"'") if isinstance(value, str | os.PathLike) else None
    if not isinstance(text, str) or not text or "\0" in text:
        raise ValueError("expected a path")
    return os.path.abspath(os.path.expandvars(os.path.expanduser(text)))
