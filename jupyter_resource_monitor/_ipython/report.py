"""What a report holds, and when one is worth sending. See docs/developer/formats.md."""

from __future__ import annotations

from .._sampling.snapshot import Observation, Snapshot

_VERSION = 1
# A gateway keeps every message while no tab is connected, so a steady cell reports less often.
_EVERY_SECONDS, _STEADY_EVERY_SECONDS, _STEADY_AFTER_SECONDS = 0.9, 4.9, 60
_NOTABLE_FRACTION_OF_HEADROOM = 0.1
# They would name this kernel as a server. The page knows whose the figures are.
_LEFT_OUT = ("biggest_consumer", "best_to_free", "fastest_growing")


def report_of(
    now: Observation, *, running: bool, unloaded: bool, beside_server: bool
) -> dict[str, object]:
    snapshot = now.snapshot
    return {
        "version": _VERSION,
        "clock": round(now.sample.clock, 3),
        "running": running,
        "unloaded": unloaded,
        "beside_server": beside_server,
        "memory": _fields(snapshot.memory),
        "cpu": _fields(snapshot.cpu),
        "gpus": [_fields(gpu) for gpu in snapshot.gpus],
        "problems": [_fields(problem) for problem in snapshot.problems],
    }


def is_due(now: Observation, sent: Observation | None, cell_started: float) -> bool:
    if sent is None or _levels(now.snapshot) != _levels(sent.snapshot):
        return True
    memory, then, clock = now.snapshot.memory, sent.snapshot.memory, now.sample.clock
    moved = abs((memory.used or 0) - (then.used or 0))
    steady = clock - cell_started > _STEADY_AFTER_SECONDS
    return moved > (then.available or 0) * _NOTABLE_FRACTION_OF_HEADROOM or (
        clock - sent.sample.clock >= (_STEADY_EVERY_SECONDS if steady else _EVERY_SECONDS)
    )


def _levels(snapshot: Snapshot) -> list[str]:
    return [snapshot.memory.level, snapshot.cpu.level, *(gpu.level for gpu in snapshot.gpus)]


def _fields(figures: object) -> dict[str, object]:
    return {
        name: value
        for name, value in vars(figures).items()
        if value is not None and name not in _LEFT_OUT
    }
