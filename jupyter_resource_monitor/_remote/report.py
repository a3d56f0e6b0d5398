"""What a report holds, and how one is read. See docs/developer/formats.md."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from .._common.problems import Problem, printable
from .._common.untrusted import AtMost, check
from .._resources.cpu import Cpu
from .._resources.gpus import Gpu
from .._resources.memory.figures import Memory
from .._sampling.snapshot import Observation

MESSAGE_TYPE = "jupyter_resource_monitor_report"
LARGEST_BYTES = 64 * 1024
MOST_CELLS = 100
# They would name this kernel as a server, and a forged one could name another kernel.
_CONSUMERS = ("biggest_consumer", "best_to_free", "fastest_growing")
_GPU_DEFAULTS = {"vendor": "nvidia", "shares_system_memory": False}
_LONGEST_NAME, _LONGEST_MESSAGE = 60, 300


@dataclass(frozen=True)
class CellFigures:
    """These fields of `Run`. Only the kernel can read its memory just as a cell begins and ends."""

    peak_memory: int | None = None
    peak_is_exact: bool = False
    memory_change: int | None = None
    change_is_exact: bool = False
    memory_needed: int | None = None


@dataclass(frozen=True)
class ReportedCell(CellFigures):
    request_id: str = ""
    memory_fell: bool = False
    """A report has no negative number, so this is the sign of `memory_change`."""

    @classmethod
    def of(cls, request_id: str, figures: dict[str, Any]) -> ReportedCell:
        cell = cls(**{name: figures[name] for name in vars(CellFigures()) if name in figures})
        change = cell.memory_change
        fell = (change or 0) < 0
        return replace(
            cell, request_id=request_id, memory_change=change and abs(change), memory_fell=fell
        )

    @property
    def figures(self) -> dict[str, Any]:
        figures = {name: getattr(self, name) for name in vars(CellFigures())}
        return figures | ({"memory_change": -(self.memory_change or 0)} if self.memory_fell else {})


@dataclass(frozen=True)
class Report:
    version: Literal[1]
    clock: float
    running: bool
    beside_server: bool
    memory: Memory
    cpu: Cpu
    gpus: Annotated[tuple[Gpu, ...], AtMost(64)] = ()
    problems: Annotated[tuple[Problem, ...], AtMost(5)] = ()
    unloaded: bool = False
    waiting: bool = False
    cells: Annotated[tuple[ReportedCell, ...], AtMost(MOST_CELLS)] = ()


def write_report(now: Observation, cells: list[ReportedCell], **flags: bool) -> dict[str, object]:
    snapshot = now.snapshot
    return {
        "version": 1,
        "clock": round(now.sample.clock, 3),
        **flags,
        "memory": _fields(snapshot.memory),
        "cpu": _fields(snapshot.cpu),
        "gpus": [_fields(gpu) for gpu in snapshot.gpus],
        "problems": [_fields(problem) for problem in snapshot.problems],
        "cells": [_fields(cell) for cell in cells],
    }


def read_report(content: Any) -> Report:
    """Any code in the kernel may have written it. Raises ValueError."""
    try:
        parts = {name: _without_consumers(content[name]) for name in ("memory", "cpu")}
        gpus = [_GPU_DEFAULTS | _without_consumers(each) for each in content.get("gpus", ())]
        report = check(Report, content | parts | {"gpus": gpus})
    except (TypeError, LookupError, AttributeError):
        raise ValueError("it lacks the parts of a report") from None
    by_label = {
        gpu.label: replace(gpu, name=_brief(gpu.name), uuid=_brief(gpu.uuid)) for gpu in report.gpus
    }
    problems = (
        Problem(_brief(each.source) or "", _brief(each.message, _LONGEST_MESSAGE) or "")
        for each in report.problems
    )
    return replace(report, gpus=tuple(by_label.values()), problems=tuple(problems))


def _brief(text: str | None, longest: int = _LONGEST_NAME) -> str | None:
    return text and printable(text)[:longest]


def _fields(figures: object) -> dict[str, object]:
    return {k: v for k, v in _without_consumers(vars(figures)).items() if v is not None}


def _without_consumers(fields: dict[str, object]) -> dict[str, object]:
    return {name: value for name, value in fields.items() if name not in _CONSUMERS}
