"""How a field of a reply is described. OpenAPI, history, metrics and level events all follow it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, TypeVar, get_type_hints

_T = TypeVar("_T")

Level = Literal["ok", "warning", "critical"]
Scheduler = Literal["slurm", "pbs", "lsf", "grid_engine"]
Source = Literal["cgroup", "affinity", "host", "commit", "config", "environment", Scheduler]
Scope = Literal["cgroup", "processes"]
Unit = Literal[
    "bytes", "bytes_per_second", "cores", "count", "fraction", "seconds", "unix_seconds", "watts"
]


@dataclass(frozen=True)
class About:
    """Describes a dataclass's field, as in `used: Annotated[int, About("In use.", "bytes")]`."""

    description: str
    unit: Unit | None = None
    history: str | None = None
    """Its column in history. `{}` stands for the subject, where there are several."""
    metric: str | None = None
    """Its Prometheus gauge, after `jupyter_resource_`."""
    role: Literal["used", "limit", "consumer"] | None = None
    """What it is to a `level_changed` event."""
    label: str | None = None
    """The Prometheus label of the subject: the field that tells one GPU or disk from another."""

    def __get_pydantic_json_schema__(self, field: object, generate: Callable[[Any], Any]) -> Any:
        """pydantic calls this when scripts/openapi.py generates the OpenAPI document."""
        schema = {**generate(field), "description": self.description}
        if self.unit:
            schema |= {"x-unit": self.unit, "minimum": 0}
        if self.history:
            schema["x-history"] = self.history
        return schema | {"maximum": 1} if self.unit == "fraction" else schema


@cache
def annotations_of(kind: type, marker: type[_T]) -> dict[str, _T]:
    """Return, by field name, each `marker` that the fields of a dataclass are annotated with."""
    return {
        name: extra
        for name, hint in get_type_hints(kind, include_extras=True).items()
        for extra in getattr(hint, "__metadata__", ())
        if isinstance(extra, marker)
    }


def described(figures: Any, having: str) -> list[tuple[About, Any]]:
    """Return the description and value of each field whose `About` has `having` set."""
    return [(about, getattr(figures, name)) for name, about in _fields(figures.__class__, having)]


def subject_of(figures: Any) -> dict[str, str]:
    """Return which GPU or disk these figures are of, by label. Other resources have no subject."""
    return {str(about.label): value for about, value in described(figures, "label")}


@cache
def _fields(kind: type, having: str) -> list[tuple[str, About]]:
    return [each for each in annotations_of(kind, About).items() if getattr(each[1], having)]
