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

    def read(name: str, parse: Callable[[object], _T]) -> _T | None:
        return parse_setting(f"{SECTION}.{name}", settings.get(name), parse, problems)

    display = Display(
        track_cpu=read("track_cpu_percent", parse_switch) is not False,
        show_host=read("show_host_usage", parse_switch) is not False,
        disk_path=disk_path(settings, []) if read("track_disk_usage", parse_switch) else None,
        thresholds={
            name: read(f"{name}_warning_threshold", parse_fraction)
            for name in ("mem", "cpu", "disk")
        },
    )
    ProblemLog(log).note(problems)
    return display
