"""Keeps recent events for `GET events`, and passes each on to jupyter_events and the log."""

from __future__ import annotations

import json
import logging
import re
import time
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import jupyter_events
from jupyter_server.serverapp import ServerApp

from .._common.listeners import Listeners
from .._deaths.events import KernelCulled, ServerStopping
from .._sampling.events import Event
from .._sampling.level_changes import LevelChanged
from .openapi import read_document
from .runs.service import RunService

_SCHEMA_ID = "urn:jupyter-resource-monitor:event:v1"
_LOGGED_FIELDS = (
    *("cause", "probably_out_of_memory", "kernel_id", "paths", "program", "signal_name"),
    *("exit_code", "failed_to_start", "full_disk", "last_memory", "limit", "used"),
    *("stopped_after_oom_kill", "after_oom_kill", "ended_by_guard", "allocation_refused", "reason"),
    *("rule", "requested", "available", "execution_count", "line", "crashed_in"),
)
_KEPT_OF_EACH_KIND = 100


class EventLog:
    """Only the event loop's thread may use this, apart from `announce`."""

    def __init__(self, serverapp: ServerApp, log: logging.Logger, runs: RunService) -> None:
        assert serverapp.event_logger is not None
        self._event_logger, self._loop, self._log = serverapp.event_logger, serverapp.io_loop, log
        self._runs = runs
        self.announced, self.added = Listeners[[Event]](), Listeners[[]]()
        self._event_logger.register_event_schema(_schema())
        # They are kept apart, so that a day of level changes cannot push a death out.
        self._level_changes: deque[dict[str, Any]] = deque(maxlen=_KEPT_OF_EACH_KIND)
        self._incidents: deque[dict[str, Any]] = deque(maxlen=_KEPT_OF_EACH_KIND)
        self.counts: Counter[tuple[str, str | None]] = Counter()
        """By type and cause."""
        self.last_id: int | None = None

    def announce(self, event: Event) -> None:
        self.announced.tell(event)
        self._loop.add_callback(self._runs.locate, event, self.add)

    def add(self, event: Event) -> None:
        now = time.time()
        # Milliseconds, so that IDs keep rising across restarts with nothing stored.
        self.last_id = max((self.last_id or 0) + 1, int(now * 1000))
        fields = {
            "id": self.last_id,
            "time": round(now, 3),
            **json.loads(json.dumps(asdict(event))),
        }
        self.counts[event.type, fields.get("cause")] += 1
        if fields.get("probably_out_of_memory"):
            self.counts["probably_out_of_memory", None] += 1
        if isinstance(event, LevelChanged):
            self._level_changes.append(fields)
            if event.level == "critical":
                self._log.warning("%s %s", event.type, _level_summary(event))
        elif isinstance(event, KernelCulled) or (
            isinstance(event, ServerStopping) and not event.after_oom_kill
        ):
            self._incidents.append(fields)  # Jupyter logs these itself.
        else:
            self._incidents.append(fields)
            self._log.warning("%s %s", event.type, _summary(fields))
        self.added.tell()
        self._event_logger.emit(schema_id=_SCHEMA_ID, data=fields)

    def restore(self, events: Sequence[dict[str, Any]]) -> None:
        """Take in an earlier server's. They are not announced again, nor counted."""
        for kept in (self._level_changes, self._incidents):
            is_levels, newer = kept is self._level_changes, list(kept)
            kept.clear()
            kept += [each for each in events if (each["type"] == "level_changed") == is_levels]
            kept += newer
        self.last_id = max((each["id"] for each in self.after(0)), default=None)
        self.added.tell()

    def after(self, event_id: int) -> list[dict[str, Any]]:
        kept = (*self._level_changes, *self._incidents)
        return sorted((event for event in kept if event["id"] > event_id), key=lambda e: e["id"])


def _schema() -> dict[str, Any]:
    schemas = read_document()["components"]["schemas"]
    in_every_event = schemas[ServerStopping.__name__]["properties"]
    return {
        **schemas["Event"],
        "$id": _SCHEMA_ID,
        # Before 0.11, jupyter_events took only a number. Since then it warns of one.
        "version": 1 if re.match(r"0\.([0-9]|10)\.", jupyter_events.__version__) else "1",
        "title": "Resource monitor event",
        "properties": {name: in_every_event[name] for name in ("id", "time")},
        "components": {"schemas": schemas},
    }


def _summary(fields: dict[str, Any]) -> str:
    """Return key=value pairs. Values are JSON, so that no notebook's name can break the line."""
    shown = {"used": fields["memory"]["used"], "limit": fields["memory"]["limit"]} | fields
    names = [name for name in _LOGGED_FIELDS if shown.get(name) is not False] + ["certain"]
    return " ".join(
        f"{name}={shown[name] if name == 'cause' else json.dumps(shown[name])}"
        for name in names
        if shown.get(name) is not None
    )


def _level_summary(event: LevelChanged) -> str:
    shown = {name: getattr(event, name) for name in ("level", "resource", "subject", "fraction")}
    if consumer := event.consumer:
        shown |= {"consumer": consumer.kind, "paths": consumer.paths, "program": consumer.program}
    return " ".join(f"{name}={json.dumps(value)}" for name, value in shown.items() if value)
