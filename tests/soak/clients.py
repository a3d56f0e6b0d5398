"""Clients that come, ask for everything, and go, some of them without waiting for the reply."""

import random
import socket
import threading
import time
from collections import Counter
from contextlib import suppress

import websocket

from tests.support.server import API
from tests.support.subscriber import Subscriber

ROUTES = [
    *[API + route for route in ("usage", "usage", "usage", "processes", "events", "cluster")],
    *[API + "history?points=300", API + "history?format=csv", "api/metrics/v1", "metrics"],
]
QUERIES = ["", "processes=true&history=true", "interval=5", "cluster=true"]


class Clients:
    """They are at work inside a `with` block."""

    def __init__(self, server):
        self._server, self._stop = server, threading.Event()
        self.statuses, self.failures, self.slowest, self.messages = Counter(), [], 0, 0

    def __enter__(self):
        self._stop.clear()
        self._threads = [threading.Thread(target=self._visit, args=(n,)) for n in range(4)]
        self._threads += [threading.Thread(target=self._subscribe, args=(n,)) for n in range(2)]
        for thread in self._threads:
            thread.start()

    def __exit__(self, *_):
        self._stop.set()
        for thread in self._threads:
            thread.join()

    def _visit(self, seed):
        chance = random.Random(seed + self.statuses.total())
        while not self._stop.wait(chance.choice([0.2, 0.5, 1, 1, 6])):
            route = chance.choice(ROUTES)
            try:
                self._hang_up(route) if chance.random() < 0.1 else self._ask(route)
            except Exception as error:
                self.failures.append(f"{route}: {error!r}")

    def _subscribe(self, seed):
        """Each websocket is read for a while, then left unread, and then cut with no goodbye."""
        chance = random.Random(seed + self.messages)
        while not self._stop.is_set():
            try:
                with Subscriber(self._server, chance.choice(QUERIES)) as subscriber:
                    self._read(subscriber, until=time.monotonic() + chance.choice([1, 10, 30]))
                    self._stop.wait(chance.choice([0, 0, 15]))
            except Exception as error:
                self.failures.append(f"subscribe: {error!r}")
                self._stop.wait(1)

    def _read(self, subscriber, until):
        while time.monotonic() < until and not self._stop.is_set():
            with suppress(websocket.WebSocketTimeoutException):
                subscriber.receive(timeout=5)
                self.messages += 1
        ids = [event["id"] for event in subscriber.events]
        assert ids == sorted(set(ids)), "each event comes once, and in order"

    def _ask(self, route):
        started = time.monotonic()
        status, _ = self._server.request(route)
        self.slowest = max(self.slowest, time.monotonic() - started)
        self.statuses[status] += 1
        if status != 200:
            self.failures.append(f"{route}: {status}")

    def _hang_up(self, route):
        headers = f"Host: 127.0.0.1\r\nAuthorization: token {self._server.token}"
        with socket.create_connection(("127.0.0.1", self._server.port)) as link:
            link.sendall(f"GET /{route} HTTP/1.1\r\n{headers}\r\n\r\n".encode())
