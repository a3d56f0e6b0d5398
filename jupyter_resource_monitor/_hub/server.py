"""What is known of one user's server. It is stored as JSON, so a new field needs a default."""

from __future__ import annotations

from datetime import date
from typing import Literal

from pydantic import BaseModel

from .reports import DeathCause, EventType, Figures

Status = Literal["running", "stopped", "silent", "probably_out_of_memory"]
MEMORY_CAUSES = ("out_of_memory", "probably_out_of_memory")
_KEPT_EVENTS = 20


class Incident(BaseModel):
    time: float
    type: EventType
    cause: DeathCause | None


class Day(BaseModel):
    """A day by the hub's own clock and time zone."""

    date: date
    memory_peak: int | None = None
    deaths: int = 0
    saves: int = 0


class Server(BaseModel):
    user: str
    server: str
    groups: list[str]
    time: float
    """When its last report arrived."""
    status: Status
    figures: Figures
    run: str
    last_event_number: int = 0
    death_is_counted: bool = False
    """Whether the service has already counted the death of which the next run will tell."""
    day: Day
    events: list[Incident] = []
    counts: dict[str, int] = {}
    """Of all its events, by `type:cause`."""

    def today(self, now: float) -> Day:
        today = date.fromtimestamp(now)
        if self.day.date != today:
            self.day = Day(date=today)
        return self.day

    def count(self, incident: Incident, change: Literal[1, -1] = 1) -> None:
        """A change of -1 takes back a death that the service had only presumed."""
        key = f"{incident.type}:{incident.cause or ''}"
        self.counts[key] = self.counts.get(key, 0) + change
        if change == 1:
            self.events = [*self.events, incident][-_KEPT_EVENTS:]
            self.today(incident.time)
        else:
            self.events.remove(incident)
        if date.fromtimestamp(incident.time) == self.day.date:
            self.day.saves += change * (incident.type == "kernel_saved")
            self.day.deaths += change * (incident.type != "kernel_saved")
