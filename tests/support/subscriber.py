"""A client of the `subscribe` websocket."""

import json
import time

import websocket

from . import openapi
from .server import API
from .waiting import PATIENCE


class Subscriber:
    def __init__(self, server, query="", **options):
        options.setdefault("header", {"Authorization": f"token {server.token}"})
        self.socket = websocket.create_connection(
            f"ws{server.url[4:]}{API}subscribe?{query}",
            http_no_proxy=["127.0.0.1"],
            timeout=PATIENCE,
            **options,
        )
        self.events = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.shutdown()

    def receive(self, timeout=PATIENCE):
        self.socket.settimeout(timeout)
        message = openapi.check("Update", json.loads(self.socket.recv()))
        self.events += message["events"]
        return message

    def until(self, wanted):
        """Returns the first message of which `wanted` is true."""
        deadline = time.monotonic() + 2 * PATIENCE
        while not wanted(message := self.receive()):
            assert time.monotonic() < deadline, message
        return message

    def close_code(self):
        """Reads to the server's goodbye. It answers nothing, since the server may have gone."""
        while (frame := self.socket.recv_frame()).opcode != websocket.ABNF.OPCODE_CLOSE:
            pass
        return int.from_bytes(frame.data[:2], "big")
