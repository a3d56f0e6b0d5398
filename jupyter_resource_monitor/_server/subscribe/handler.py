"""One client's websocket. It queues nothing: each message is made when it can be sent."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any

from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler, JupyterHandler
from tornado import web
from tornado.websocket import WebSocketClosedError, WebSocketHandler

from ..._cluster.cluster import REST_SECONDS
from ..._common.json_encoding import json_object, to_json
from ..._sampling.snapshot import Observation
from .. import parameters
from ..monitor import Monitor

_RECEIPT = b"read"
_WAIT_FOR_RECEIPT_SECONDS = 90
_EARLY_SECONDS = 0.1
"""Samples are not evenly spaced, and one that comes a little early should not have to wait."""
_GOING_AWAY, _TOO_SLOW = 1001, 1008


class SubscribeHandler(APIHandler, WebSocketHandler):
    auth_resource = "resources"
    _track_activity = False  # An open tab must not keep an idle server from being culled.
    max_message_size = 1024

    def initialize(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self._tasks: list[asyncio.Task[None]] = []
        self._has_news, self._is_urgent, self._was_read = (asyncio.Event() for _ in range(3))
        self._wants_fresh, self._has_left = True, False
        self._history_since: float | None = None
        self._unsent_cluster: bytes | None = None

    async def prepare(self) -> None:  # type: ignore[override]
        """Leave the origin to Tornado, whose 403 is what Jupyter's own websockets answer."""
        await JupyterHandler.prepare(self)

    @web.authenticated
    @authorized
    async def get(self) -> None:  # type: ignore[override]
        self._after = parameters.event_id(self, "after")
        self._interval = parameters.seconds(self, "interval", default=1, lowest=1, highest=60)
        self._with_processes = parameters.switch(self, "processes")
        self._with_history = parameters.switch(self, "history")
        self._with_cluster = parameters.switch(self, "cluster")
        self.wants_every_sample = self._with_processes or self._with_history
        if self.request.headers.get("Upgrade", "").lower() != "websocket":
            raise parameters.bad_request("Upgrade", "websocket, since this route is a websocket")
        await super().get()

    def open(self, *_: str, **__: str) -> None:
        if self._has_left:  # It left during the login, and Tornado calls `on_close` only once.
            return
        # A higher ID than any here comes from an earlier server, whose clock was ahead.
        if self._after > (self._monitor.events.last_id or 0):
            self._after = 0
        self.set_nodelay(True)
        self._monitor.subscribers.add(self)
        self._tasks.append(asyncio.create_task(self._keep_sending()))
        if self._with_cluster:
            self._tasks.append(asyncio.create_task(self._keep_reading_cluster()))

    def on_message(self, message: str | bytes) -> None:
        """Any message asks for a fresh reading, as `GET usage` does."""
        self._wants_fresh = True
        self.send_now()

    def on_pong(self, data: bytes) -> None:
        if data == _RECEIPT:
            self._was_read.set()

    def on_close(self) -> None:
        self._has_left = True
        self._monitor.subscribers.remove(self)
        for task in self._tasks:
            task.cancel()

    def send_soon(self) -> None:
        self._has_news.set()

    def send_now(self) -> None:
        self._has_news.set()
        self._is_urgent.set()

    def send_last(self) -> None:
        """The server is stopping, so its last events cannot wait for the client to read."""
        with suppress(WebSocketClosedError):
            self._write(json_object(self._usage_and_events(self._monitor.latest).items()))
        self.close(_GOING_AWAY, "The server is stopping.")

    async def _keep_sending(self) -> None:
        try:
            while True:
                message = await self._next_message()
                # It is counted from the sample, so that one late message does not delay the next.
                rest_until = self._monitor.latest.sample.clock + self._interval - _EARLY_SECONDS
                if not await _within(_WAIT_FOR_RECEIPT_SECONDS, self._deliver(message)):
                    self.close(_TOO_SLOW, "The client has stopped reading.")
                    return
                await self._has_news.wait()
                if (rest := rest_until - time.monotonic()) > 0:
                    await _within(rest, self._is_urgent.wait())
        except Exception:
            self.log.exception("Could not send the resource monitor's figures.")
            self.close()

    async def _keep_reading_cluster(self) -> None:
        """This is a task of its own, so that no warning waits for a slow dashboard."""
        self._unsent_cluster = await self._monitor.cluster_json()
        self.send_now()
        while True:
            # Not the client's interval, within which a slow dashboard's answer could grow too old.
            await asyncio.sleep(REST_SECONDS)
            self._unsent_cluster = await self._monitor.cluster_json()
            self.send_soon()

    async def _next_message(self) -> bytes:
        monitor = self._monitor
        if self._wants_fresh:
            self._wants_fresh = False
            await monitor.observe()
        monitor.refresh_paths()
        self._has_news.clear()
        self._is_urgent.clear()
        members = {}
        if self._with_processes:
            members["processes"] = await monitor.processes_json_of(monitor.latest)
        # Nothing may wait from here on, or `send_last` could leave out the events that this takes.
        now = monitor.latest
        members |= self._usage_and_events(now)
        if self._with_history:
            since = min(self._history_since or now.snapshot.time, now.snapshot.time)
            members["history"] = monitor.history.newest_rows(since)
            self._history_since = now.snapshot.time
        if self._unsent_cluster:
            members["cluster"], self._unsent_cluster = self._unsent_cluster, None
        return json_object(members.items())

    def _usage_and_events(self, now: Observation) -> dict[str, bytes]:
        if events := self._monitor.events.after(self._after):
            self._after = events[-1]["id"]
        return {"usage": self._monitor.usage_json_of(now), "events": to_json(events)}

    async def _deliver(self, message: bytes) -> None:
        """Wait until the client has read the message, which it shows by answering a ping.

        To wait only for the write would let old snapshots pile up in the buffers along the way.
        """
        self._was_read.clear()
        with suppress(WebSocketClosedError):
            written = self._write(message)
            self.ping(_RECEIPT)
            await written
        await self._was_read.wait()

    def _write(self, message: bytes) -> asyncio.Future[None]:
        written = self.write_message(message)
        # If the client has gone, nobody may wait for this, and asyncio would log its failure.
        written.add_done_callback(lambda _: written.cancelled() or written.exception())
        return written


async def _within(seconds: float, wait: Awaitable[Any]) -> bool:
    """Before Python 3.12, `wait_for` loses a cancellation that comes just as its wait ends."""
    task = asyncio.ensure_future(wait)
    try:
        done, _ = await asyncio.wait([task], timeout=seconds)
    finally:
        task.cancel()
    for each in done:
        each.result()
    return bool(done)
