"""The settings that shape jupyter-resource-usage's replies. Its limits are read in `_config`."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

from .._common.problem_log import ProblemLog
from .._common.problems import Problem
from .._config.parsing import parse_setting
from .._config.quantities import parse_fraction, parse_switch
from .._config.resource_usage_settings import SECTION, disk_path

_T = TypeVar("_T")


class Display(NamedTuple):
    track_cpu: bool
    show_host: bool
    disk_path: str | None
    thresholds: Mapping[str, float | None]
    """The fraction of a limit that is left when `warn` starts. With None, our levels decide."""


def read_settings(config: Mapping[str, Any], log: logging.Logger) -> Display:
    settings = config.get(SECTION, {})
    problems: list[Problem] = []

    def read(name: str, parse: Callable[[object], _T], default: _T | None = None) -> _T | None:
        return parse_setting(f"{SECTION}.{name}", settings.get(name), parse, problems, default)

    def switch(name: str, default: bool) -> bool:
        return bool(read(name, parse_switch, default))

    display = Display(
        track_cpu=switch("track_cpu_percent", True),
        show_host=switch("show_host_usage", True),
        disk_path=disk_path(settings, []) if switch("track_disk_usage", False) else None,
        thresholds={
            name: read(f"{name}_warning_threshold", parse_fraction)
            for name in ("mem", "cpu", "disk")
        },
    )
    ProblemLog(log).note(problems)
    return display
