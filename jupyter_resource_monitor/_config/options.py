"""What the server's parts are told to do, worked out from its settings."""

from __future__ import annotations

import os
import sys
import tempfile
import time
from contextlib import suppress
from typing import NamedTuple

from .._common.problems import Problem, ignored
from . import resource_usage_settings as theirs
from .plan import DiskPath, EndTime, Plan, Thresholds
from .ray_address import Address, parse_address
from .settings import PREFIX, ResourceMonitorSettings
from .warning_settings import Help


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
    show_running_line: bool
    keep_history: float
    allow_saving_variables: bool
    saved_variables_dir: str | None
    measure_remote_kernels: bool


def read_options(
    ours: ResourceMonitorSettings, root_dir: str, present_use: theirs.PresentUse = lambda: (0, 0)
) -> Options:
    section, problems = ours.config.get(theirs.SECTION, {}), list(ours.problems)
    memory, cpu = (
        {PREFIX + name: getattr(ours, name)} | theirs.limit(section, name, present_use)
        for name in ("mem_limit", "cpu_limit")
    )
    moments = {"deadline": ours.deadline, "max_age": ours.max_age and time.time() + ours.max_age}
    ends = [EndTime(moment, "config", PREFIX + name) for name, moment in moments.items() if moment]
    their_path = theirs.disk_path(section, problems) if "disk_path" in section else None
    disks = {path: DiskPath(path) for path in _usual_paths(root_dir)}
    for path in filter(None, [*ours.disk_paths, their_path, *ours.disk_quotas]):
        disks[path] = DiskPath(path, configured=True, quota=ours.disk_quotas.get(path) or None)
    levels = _thresholds(ours, problems)
    return Options(
        Plan(memory, cpu, list(disks.values()), ends, True, ours.gpus, levels, problems),
        GuardOptions(
            ours.guard,
            ours.allow_user_guard,
            ours.guard_wait,
            ours.refuse_allocations,
            ours.enforce_declared_limit,
        ),
        ours.limit_threads,
        parse_address(ours.ray_dashboard_url) if ours.ray_dashboard_url else None,
        Help(ours.help_text, ours.help_url) if ours.help_text or ours.help_url else None,
        ours.show_running_line,
        ours.keep_history,
        ours.allow_saving_variables,
        ours.saved_variables_dir,
        ours.measure_remote_kernels,
    )


def _thresholds(ours: ResourceMonitorSettings, problems: list[Problem]) -> Thresholds:
    """A level that is not set moves as far as it must to stay on its side of the other."""
    warning, critical = (
        getattr(ours, name) if ours.trait_has_value(name) else 0
        for name in ("warning_level", "critical_level")
    )
    critical = critical or max(Thresholds().critical, warning)
    usual = min(Thresholds().warning, critical)
    if warning > critical:
        reason = f"it is above critical_level, {critical:g}"
        problems.append(ignored(PREFIX + "warning_level", warning, reason, usual))
    return Thresholds(warning if 0 < warning <= critical else usual, critical)


def _usual_paths(root_dir: str) -> list[str]:
    paths = [root_dir, os.path.expanduser("~")]
    with suppress(FileNotFoundError):  # No folder is writable.
        paths.append(tempfile.gettempdir())
    return [os.path.abspath(path) for path in paths] + ["/dev/shm"] * (sys.platform == "linux")
