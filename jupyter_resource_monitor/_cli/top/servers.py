"""Follows one server from when it is found until it stops."""

from __future__ import annotations

import time
from dataclasses import replace

import psutil

from ..._common.http_client import Address
from ..._common.slow_calls import SlowCall
from . import client
from .processes import is_alive
from .report import Json, Server
from .runtime_files import RuntimeFile

# The server logs each request that it turns down.
_RETRY_REFUSED_SECONDS = 60


class ServerWatch:
    """Each server has a thread of its own, so that one that hangs holds up no other."""

    def __init__(self, file: RuntimeFile, process: psutil.Process) -> None:
        self.stopped_at: float | None = None
        self._file, self._process = file, process
        self._address: Address | None = None
        self._last_event_id: int | None = None
        first = Server(
            url=file.socket or file.url,
            pid=file.pid,
            root_dir=file.root_dir,
            status="connecting",
            message="Waiting for its first answer.",
        )
        self.call = SlowCall("server", first, hung_after=client.TIMEOUT_SECONDS)

    def ask(self) -> None:
        if not is_alive(self._process):
            self.stopped_at = self.stopped_at or time.time()
        elif self.call.value.status != "no_extension":  # Only a restart can load it.
            self.call.every = _RETRY_REFUSED_SECONDS if self.call.value.status == "refused" else 0
            self.call.start(self._read)

    def state(self) -> Server:
        last = self.call.value
        if self.stopped_at:
            message = (
                "It ended without shutting down, so it was killed or it crashed."
                if self._file.path.exists()
                else "It was shut down."
            )
            return replace(last, status="stopped", message=message)
        if problem := self.call.problem:
            return replace(last, status="not_answering", message=problem.message)
        return last

    def _read(self) -> Server:
        last = self.call.value
        address = self._address = self._address or self._file.address(self._process)
        if address is None:
            message = "It is not listening, so it may be starting or stopping."
            return replace(last, status="not_listening", message=message)
        try:
            usage = client.get(self._file, address, "usage")
        except client.RequestError as error:
            self._address = None  # It may have given up its port.
            return replace(last, status=error.status, message=str(error))
        failures: list[str] = []

        def listed(route: str, key: str) -> list[Json] | None:
            try:
                return list(client.get(self._file, address, route)[key])
            except (client.RequestError, KeyError, TypeError):
                failures.append(f"Its list of {route} could not be read.")
                return None

        consumers = listed("processes", "consumers")
        for consumer in consumers or ():
            consumer.pop("command", None)
        events, newest = last.events, usage.get("last_event_id")
        is_due = events is None or newest != self._last_event_id
        if is_due and (found := listed("events", "events")) is not None:
            events = [event for event in found if event["type"] != "level_changed"]
            self._last_event_id = newest
        missing = " ".join(failures) or None
        return replace(
            last, status="ok", message=missing, usage=usage, consumers=consumers, events=events
        )
