"""What is known of one user's server. It is stored as JSON, so a new field needs a default."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from .accounts import is_same_moment
from .reports import DeathCause, EventType, Figures

Status = Literal["running", "stopped", "silent", "probably_out_of_memory"]
MEMORY_CAUSES = ("out_of_memory", "probably_out_of_memory")
_KEPT_EVENTS = 20
_SAME_DEATH_SECONDS = 60


@dataclass
class Incident:
    time: float
    type: EventType
    cause: DeathCause | None


@dataclass
class Day:
    """A day by the hub's own clock and time zone."""

    date: str
    memory_peak: int | None = None
    deaths: int = 0
    saves: int = 0


@dataclass(kw_only=True)
class Server:
    user: str
    server: str
    user_created: float | None = None
    """When the hub added its user. Version 1 of the file does not have it."""
    groups: list[str]
    time: float
    """When its last report arrived."""
    status: Status
    figures: Figures
    run: str
    last_event_number: int = 0
    day: Day = field(default_factory=lambda: Day(""))
    events: list[Incident] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    """Of all its events, by `type:cause`."""

    def belongs_to(self, user_created: float) -> bool:
        """A name can pass to another user, once its first holder has been deleted."""
        if self.user_created is None:
            return self.time >= user_created
        return is_same_moment(self.user_created, user_created)

    def today(self, now: float) -> Day:
        today = _date(now)
        if self.day.date != today:
            self.day = Day(date=today)
        return self.day

    def count(self, incident: Incident) -> None:
        key = f"{incident.type}:{incident.cause or ''}"
        self.counts[key] = self.counts.get(key, 0) + 1
        self.events = sorted([*self.events, incident], key=lambda each: each.time)[-_KEPT_EVENTS:]
        today = self.today(self.time)
        if _date(incident.time) == today.date:
            today.saves += incident.type == "kernel_saved"
            today.deaths += incident.type != "kernel_saved"

    def has_died_near(self, time: float) -> bool:
        deaths = (each.time for each in self.events if each.type == "server_died")
        return any(abs(death - time) < _SAME_DEATH_SECONDS for death in deaths)

    def take_back_death(self) -> None:
        """It stays in `counts`, since Prometheus takes a fall in a counter for a reset."""
        if self.events and self.events[-1].type == "server_died":
            self.day.deaths -= _date(self.events.pop().time) == self.day.date


def _date(time: float) -> str:
    return date.fromtimestamp(time).isoformat()
