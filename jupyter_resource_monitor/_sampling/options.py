"""Turns the settings, as people typed them, into what the monitor runs on."""

from __future__ import annotations

import ast
import os
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from .._model.snapshot import Snapshot
from .._sources.deadline import EndTime
from .._sources.problem import Problem
from .._sources.quantities import parse_bytes, parse_switch
from .._sources.ray.address import Address, parse_address
from .._sources.settings import is_unset, parse_path, parse_setting
from .._sources.times import parse_duration, parse_moment
from . import resource_usage_settings
from .disks import DiskPath
from .plan import Plan

_T = TypeVar("_T")
_PREFIX = "ResourceMonitor."


class Options(NamedTuple):
    plan: Plan
    guard: bool
    allow_user_guard: bool
    limit_threads: bool
    ray_dashboard: Address | None


def read_options(
    settings: Mapping[str, Any],
    theirs: Mapping[str, Any],
    root_dir: str,
    latest: Callable[[], Snapshot | None] = lambda: None,
) -> Options:
    """`theirs` are jupyter-resource-usage's settings."""
    problems: list[Problem] = []

    def parse(name: str, value: object, parser: Callable[[Any], _T]) -> _T | None:
        return parse_setting(_PREFIX + name, value, parser, problems)

    def read(name: str, parser: Callable[[Any], _T]) -> _T | None:
        return parse(name, settings.get(name), parser)

    def limit(name: str) -> dict[str, object]:
        return {_PREFIX + name: settings.get(name)} | resource_usage_settings.limit(
            theirs, name, latest
        )

    ends = []
    if moment := read("deadline", parse_moment):
        ends.append(EndTime(moment, "config", _PREFIX + "deadline"))
    if age := read("max_age", parse_duration):
        ends.append(EndTime(time.time() + age, "config", _PREFIX + "max_age"))

    disks = {path: DiskPath(path) for path in _usual_paths(root_dir)}
    for item in _items(settings.get("disk_paths")):
        if path := parse("disk_paths", item, parse_path):
            disks[path] = DiskPath(path, configured=True)
    if "disk_path" in theirs and (path := resource_usage_settings.disk_path(theirs, problems)):
        disks[path] = DiskPath(path, configured=True)
    for item in _items(settings.get("disk_quotas")):
        if target := parse("disk_quotas", item, _parse_quota):
            disks[target.path] = target

    guard = read("guard", parse_switch) is True
    # An admin who set this at all most likely meant to forbid, so a mistyped value forbids too.
    allow_user_guard = (
        is_unset(settings.get("allow_user_guard")) or read("allow_user_guard", parse_switch) is True
    )
    limit_threads = read("limit_threads", parse_switch) is True
    ray_dashboard = _ray_dashboard(settings.get("ray_dashboard_url"), problems)
    plan = Plan(limit("mem_limit"), limit("cpu_limit"), list(disks.values()), ends, problems)
    return Options(plan, guard, allow_user_guard, limit_threads, ray_dashboard)


def _ray_dashboard(value: object, problems: list[Problem]) -> Address | None:
    if is_unset(value):
        return None
    try:
        return parse_address(value)
    except ValueError as error:  # Unlike other settings it is not quoted, as it may hold a secret.
        problems.append(Problem(_PREFIX + "ray_dashboard_url", f"Ignored: {error}."))
        return None


def _usual_paths(root_dir: str) -> list[str]:
    paths = [root_dir, os.path.expanduser("~")]
    with suppress(FileNotFoundError):  # No folder is writable.
        paths.append(tempfile.gettempdir())
    return [os.path.abspath(path) for path in paths] + ["/dev/shm"] * (sys.platform == "linux")


def _items(value: object) -> list[object]:
    """One item or many. A command line can give a list or a dict only as text."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError, SyntaxError, TypeError):
            value = ast.literal_eval(value.strip())
    if isinstance(value, Mapping):
        return [f"{path}={size}" for path, size in value.items()]
    return list(value) if isinstance(value, list | tuple | set) else [value]


def _parse_quota(value: object) -> DiskPath:
    path, equals, size = str(value).rpartition("=")
    if not equals:
        raise ValueError("expected a path and a size, such as ~=10G")
    return DiskPath(parse_path(path), configured=True, quota=parse_bytes(size) or None)
