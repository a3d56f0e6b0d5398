"""The `ResourceUseDisplay` settings that shape its replies. Its limits are read with ours."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

from .._sampling.options import incumbents_disk
from .._sources.problem import ignored
from .._sources.quantities import parse_share, parse_switch

_T = TypeVar("_T")


class Display(NamedTuple):
    track_cpu: bool
    show_host: bool
    disk_path: str | None
    thresholds: Mapping[str, float | None]
    """The share of a limit that is left when `warn` starts. None leaves it to our levels."""


def read_settings(config: Mapping[str, Any], log: logging.Logger) -> Display:
    settings = config.get("ResourceUseDisplay", {})

    def read(name: str, parse: Callable[[object], _T]) -> _T | None:
        try:
            return parse(settings[name]) if name in settings else None
        except ValueError as error:
            problem = ignored(f"ResourceUseDisplay.{name}", settings[name], error)
            log.warning("%s: %s", problem.source, problem.message)
            return None

    return Display(
        track_cpu=read("track_cpu_percent", parse_switch) is not False,
        show_host=read("show_host_usage", parse_switch) is not False,
        disk_path=incumbents_disk(settings, []) if read("track_disk_usage", parse_switch) else None,
        thresholds={
            name: read(f"{name}_warning_threshold", parse_share) for name in ("mem", "cpu", "disk")
        },
    )
