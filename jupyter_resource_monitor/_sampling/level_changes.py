"""Notices when any resource's level rises or falls."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Annotated, Literal

from .._common.figures import About, Level, described, subject_of
from .._processes.consumers import Consumer
from .._resources.levels import worst
from .events import Event, MemoryAtTheTime
from .snapshot import Snapshot


@dataclass(frozen=True)
class LevelChanged(Event):
    """A resource's level changed."""

    type: Literal["level_changed"] = field(default="level_changed", init=False)
    resource: Annotated[
        str, About("Such as `memory`, `gpu`, `disk` or `remote_memory`. More may be added.")
    ]
    level: Level
    previous_level: Level
    fraction: Annotated[float | None, About("Its use over its limit.")]
    consumer: Annotated[Consumer | None, About("The biggest consumer.")]
    subject: Annotated[
        str | None,
        About("Which one: a GPU's label, a disk's path, or a remote kernel's ID."),
    ] = None


_Key = tuple[str, str | None]
"""A resource's name, and which GPU or disk it is."""


class LevelChanges:
    def __init__(self) -> None:
        self._in_trouble: dict[_Key, Level] = {}

    def update(self, snapshot: Snapshot) -> list[LevelChanged]:
        listed = {
            (resource.name, next(iter(subject_of(figures).values()), None)): figures
            for resource, figures in snapshot.all_figures()
        }
        memories = {each.id: each.memory for each in snapshot.remote_kernels}
        for kernel in snapshot.remote_kernels:
            listed["remote_memory", kernel.id] = kernel.memory
            listed["remote_cpu", kernel.id] = kernel.cpu
            if kernel.gpus:
                level = worst(*(gpu.level for gpu in kernel.gpus))
                listed["remote_gpu", kernel.id] = next(g for g in kernel.gpus if g.level == level)
        before = self._in_trouble
        # One that is no longer listed is no longer in trouble.
        levels: dict[_Key, Level] = dict.fromkeys(before, "ok")
        levels |= {key: figures.level for key, figures in listed.items()}
        self._in_trouble = {key: level for key, level in levels.items() if level != "ok"}
        events = []
        for key, level in levels.items():
            if level != before.get(key, "ok"):
                fields = described(listed[key], "role") if key in listed else []
                by_role = {about.role: value for about, value in fields}
                used, limit = by_role.get("used"), by_role.get("limit")
                event = LevelChanged(
                    memory=MemoryAtTheTime.of(memories.get(key[1] or "", snapshot.memory)),
                    resource=key[0],
                    subject=key[1],
                    level=level,
                    previous_level=before.get(key, "ok"),
                    fraction=round(used / limit, 3) if used is not None and limit else None,
                    consumer=by_role.get("consumer"),
                )
                events.append(event)
        return events
