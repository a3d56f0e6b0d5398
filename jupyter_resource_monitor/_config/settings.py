"""The server's settings, and how their values are read as people type them."""

from __future__ import annotations

import ast
import os
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

from traitlets import Any as AnyTrait
from traitlets.config import Configurable

from .._common.problems import Problem, ignored
from . import resource_usage_settings
from .parsing import is_unset, parse_path, parse_setting
from .plan import DiskPath, EndTime, Plan, Thresholds
from .quantities import parse_bytes, parse_switch
from .ray_address import Address, parse_address
from .times import parse_duration, parse_moment
from .warning_settings import Help, parse_help_text, parse_help_url, parse_level, thresholds_from

_T = TypeVar("_T")
_PREFIX = "ResourceMonitor."
_GUARD_WAIT_SECONDS = 120


class _Repeatable(AnyTrait):
    """May be given several times on the command line."""

    def from_string_list(self, values: list[str]) -> list[str]:
        return list(values)


class ResourceMonitorSettings(Configurable):
    """The server extension inherits these, so they are set as `c.ResourceMonitor.NAME`."""

    # Each takes any value, since a stricter trait would keep the extension from loading
    # over one mistyped setting.
    mem_limit = AnyTrait(
        None,
        allow_none=True,
        help="""A memory limit to show, which nothing enforces: bytes, a size such as "2G", or a
        callable that returns either. It replaces MEM_LIMIT and a scheduler's variables; 0 declares
        no limit. A tighter limit that is enforced still wins.""",
    ).tag(config=True)

    cpu_limit = AnyTrait(
        None,
        allow_none=True,
        help="""A CPU limit to show, which nothing enforces: cores such as 2, 0.5 or "500m", or a
        callable that returns them. It replaces CPU_LIMIT and a scheduler's variables; 0 declares
        no limit. A tighter limit that is enforced still wins.""",
    ).tag(config=True)

    disk_paths = _Repeatable(
        [],
        help="""Paths to watch, besides the root folder, the home, the temporary folder and
        /dev/shm.""",
    ).tag(config=True)

    disk_quotas = _Repeatable(
        {},
        help="""Quotas that the file system does not report, such as {"~": "10G"}, or ~=10G on the
        command line. Their use comes from a slow scan of the folder.""",
    ).tag(config=True)

    deadline = AnyTrait(
        None,
        allow_none=True,
        help="When the server will be stopped: Unix seconds, or an ISO 8601 date and time.",
    ).tag(config=True)

    max_age = AnyTrait(
        None,
        allow_none=True,
        help='How long after its start the server will be stopped, such as "6h".',
    ).tag(config=True)

    gpus = AnyTrait(
        None, allow_none=True, help="Whether the server reads NVIDIA GPUs, through their driver."
    ).tag(config=True)

    warning_level = AnyTrait(
        None,
        allow_none=True,
        help="How full memory, a GPU, a disk or another limit is at a warning. By default 0.8.",
    ).tag(config=True)

    critical_level = AnyTrait(
        None, allow_none=True, help="How full it is at a critical warning. By default 0.9."
    ).tag(config=True)

    help_text = AnyTrait(
        None,
        allow_none=True,
        help="Your own advice, shown as plain text with warnings and after a death.",
    ).tag(config=True)

    help_url = AnyTrait(
        None, allow_none=True, help="An http or https address, which is linked in the same places."
    ).tag(config=True)

    guard = AnyTrait(
        True,
        help="""Whether to interrupt, pause and at last end what is about to fill the memory, before
        the OOM killer acts. False also turns off refuse_allocations and enforce_declared_limit.""",
    ).tag(config=True)

    guard_wait = AnyTrait(
        _GUARD_WAIT_SECONDS,
        help="""How long a paused process waits for its user to free memory before it is ended:
        seconds, or a duration such as "5min". With 0 it is ended at once.""",
    ).tag(config=True)

    refuse_allocations = AnyTrait(
        True,
        help="""Whether to refuse a kernel's request for more memory than is free, so that the cell
        gets an error and the variables survive. A user's own choice replaces this.""",
    ).tag(config=True)

    enforce_declared_limit = AnyTrait(
        False,
        help="""Whether the guard treats a memory limit that is only declared, such as MEM_LIMIT,
        as real.""",
    ).tag(config=True)

    allow_user_guard = AnyTrait(
        True, help="Whether a user may switch guard and refuse_allocations on and off."
    ).tag(config=True)

    limit_threads = AnyTrait(
        False,
        help="""Whether to start kernels with OMP_NUM_THREADS and its kin matched to the CPU limit.
        What the user or the kernelspec has set is left alone.""",
    ).tag(config=True)

    ray_dashboard_url = AnyTrait(
        None,
        allow_none=True,
        help="""The address of a Ray dashboard, such as http://ray-head:8265, whose nodes the panel
        then shows. Its token is read from RAY_AUTH_TOKEN, RAY_AUTH_TOKEN_PATH or
        ~/.ray/auth_token.""",
    ).tag(config=True)


class GuardOptions(NamedTuple):
    enabled: bool
    changeable: bool
    wait: float
    refuse_allocations: bool
    enforce_declared_limit: bool


class Options(NamedTuple):
    plan: Plan
    guard: GuardOptions
    limit_threads: bool
    ray_dashboard: Address | None
    help: Help | None


def read_options(
    configured: ResourceMonitorSettings,
    root_dir: str,
    present_use: resource_usage_settings.PresentUse = lambda: (0, 0),
) -> Options:
    """A value that cannot be read is ignored, and becomes one of the plan's problems."""
    settings = configured.trait_values(config=True)
    theirs = configured.config.get(resource_usage_settings.SECTION, {})
    problems: list[Problem] = []

    def parse(name: str, value: object, parser: Callable[[Any], _T]) -> _T | None:
        return parse_setting(_PREFIX + name, value, parser, problems)

    def read(name: str, parser: Callable[[Any], _T]) -> _T | None:
        return parse(name, settings.get(name), parser)

    def limit(name: str) -> dict[str, object]:
        return {_PREFIX + name: settings.get(name)} | resource_usage_settings.limit(
            theirs, name, present_use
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

    def on_by_default(name: str) -> bool:
        """An admin who set it at all most likely meant to turn it off, so a mistyped value does."""
        return is_unset(settings.get(name)) or read(name, parse_switch) is True

    wait = read("guard_wait", partial(parse_duration, least=0))
    guard = GuardOptions(
        enabled=on_by_default("guard"),
        changeable=on_by_default("allow_user_guard"),
        wait=_GUARD_WAIT_SECONDS if wait is None else wait,
        refuse_allocations=read("refuse_allocations", parse_switch) is not False,
        enforce_declared_limit=read("enforce_declared_limit", parse_switch) is True,
    )
    limit_threads = read("limit_threads", parse_switch) is True
    ray_dashboard = _ray_dashboard(settings.get("ray_dashboard_url"), problems)
    advice = Help(read("help_text", parse_help_text), read("help_url", parse_help_url))
    warning = read("warning_level", parse_level)
    try:
        thresholds = thresholds_from(warning, read("critical_level", parse_level))
    except ValueError as error:
        thresholds = Thresholds()
        problems.append(ignored(_PREFIX + "warning_level", warning, error))
    plan = Plan(
        limit("mem_limit"),
        limit("cpu_limit"),
        list(disks.values()),
        ends,
        asks_scheduler=True,
        with_gpus=on_by_default("gpus"),
        thresholds=thresholds,
        problems=problems,
    )
    return Options(
        plan, guard, limit_threads, ray_dashboard, advice if advice.text or advice.url else None
    )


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
