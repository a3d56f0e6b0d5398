"""jupyter-resource-usage's settings, `ResourceUseDisplay`, which count where ours are unset."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from .._common.problems import Problem, ignored
from .parsing import parse_path

SECTION = "ResourceUseDisplay"
PresentUse = Callable[[], tuple[int, float]]
"""Gives the bytes and cores that are in use, with 0 for unknown."""


def limit(settings: Mapping[str, Any], name: str, present_use: PresentUse) -> dict[str, object]:
    """Return {full name: value}, with a callable wrapped so that it takes no arguments."""
    value = settings.get(name)
    return {f"{SECTION}.{name}": partial(_call, value, present_use) if callable(value) else value}


def disk_path(settings: Mapping[str, Any], problems: list[Problem]) -> str | None:
    value = settings.get("disk_path", "~")
    try:
        return parse_path(value() if callable(value) else value)
    except Exception as error:
        problems.append(ignored(f"{SECTION}.disk_path", value, error))
        return None


def _call(function: Callable[..., object], present_use: PresentUse) -> object:
    """That package passes the present use by keyword, and its callables take what they need."""
    used, cores = present_use()
    figures = {"rss": used, "pss": used, "cpu_percent": cores * 100}
    parameters = inspect.signature(function).parameters
    takes_all = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    return function(**{name: figures[name] for name in figures if takes_all or name in parameters})
