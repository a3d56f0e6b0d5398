"""Runs code in a server's kernel over its WebSocket, as a browser does."""

import ast
import json
import textwrap
import time
import uuid

import websocket

from . import openapi
from .waiting import PATIENCE, eventually


class KernelDiedError(Exception):
    pass


class CellError(Exception):
    pass


class Kernel:
    def __init__(self, server, kernel_id):
        self.id = kernel_id
        self._server = server
        self._socket, self._session = None, uuid.uuid4().hex
        self.stderr = self.last_words = ""
        """That of the cell that was last waited for, and of the last one in which it died."""

    def send(self, code, cell_id=None, **options):
        """Starts a cell, and returns the ID to `wait` for."""
        content = {"code": textwrap.dedent(code), "silent": False, "stop_on_error": False}
        return self.request("execute_request", content | options, cell_id)

    def request(self, kind, content, cell_id=None):
        if self._socket is None:
            self._socket = websocket.create_connection(
                f"ws{self._server.url[4:]}api/kernels/{self.id}/channels?session_id={self._session}",
                header={"Authorization": f"token {self._server.token}"},
                http_no_proxy=["127.0.0.1"],
                timeout=3 * PATIENCE,
            )
        message_id = uuid.uuid4().hex
        header = {"msg_id": message_id, "msg_type": kind, "version": "5.3"}
        message = {
            "channel": "shell",
            "header": header | {"session": self.id, "username": "test"},
            "parent_header": {},
            "metadata": {"cellId": cell_id} if cell_id else {},
            "content": content,
        }
        self._socket.send(json.dumps(message))
        return message_id

    def receive(self, timeout=3 * PATIENCE):
        deadline = time.monotonic() + timeout
        while True:
            self._socket.settimeout(max(deadline - time.monotonic(), 0.01))
            opcode, data = self._socket.recv_data(control_frame=True)
            if opcode != websocket.ABNF.OPCODE_PING:
                return json.loads(data)

    def wait(self, message_id, timeout=3 * PATIENCE):
        """Returns the value of the cell's last line, which must be a literal."""
        result, error, self.stderr = None, None, ""
        awaited = {"idle", "execute_reply"}
        deadline = time.monotonic() + timeout
        while True:
            message = self.receive(deadline - time.monotonic())
            content, state = message["content"], message["content"].get("execution_state")
            if state in ("restarting", "dead"):
                self.last_words = self.stderr
                self.disconnect()
                # Jupyter can hang if a kernel is shut down in the middle of its restart.
                eventually(self.answers, timeout=2 * PATIENCE)
                raise KernelDiedError
            if message["parent_header"].get("msg_id") != message_id:
                continue
            if message["msg_type"] == "execute_result":
                result = content["data"]["text/plain"]
            elif message["msg_type"] == "stream" and content["name"] == "stderr":
                self.stderr += content["text"]
            elif message["msg_type"] == "execute_reply" and content["status"] == "error":
                error = f"{content['ename']}: {content['evalue']}"
            awaited -= {state, message["msg_type"]}
            if not awaited:
                if error:
                    raise CellError(error)
                return result and ast.literal_eval(result)

    def run(self, code):
        return self.wait(self.send(code))

    def answers(self):
        """A socket that was opened in the middle of a restart may stay silent for good."""
        try:
            self.wait(self.send(""), timeout=PATIENCE / 4)
        except websocket.WebSocketException:
            self.disconnect()
            return False
        return True

    def usage(self):
        def find():
            return next((k for k in self._server.usage()["kernels"] if k["id"] == self.id), None)

        return eventually(find)

    def runs(self):
        return openapi.check("Runs", self._server.call(f"api/resources/v1/kernels/{self.id}/runs"))[
            "runs"
        ]

    def events(self, *types):
        return [event for event in self._server.events(*types) if event.get("kernel_id") == self.id]

    def die(self, code):
        """Runs a cell that ends the kernel, and returns the event that tells of it."""
        earlier = len(self.events("kernel_died"))
        try:
            self.run(code)
        except KernelDiedError:
            (event,) = eventually(lambda: self.events("kernel_died")[earlier:] or None)
            return event
        raise AssertionError("The kernel survived.")

    def disconnect(self, *, to_return=False):
        """With `to_return`, the next connection is the same client's, as after a network fault."""
        self._session = self._session if to_return else uuid.uuid4().hex
        if self._socket is not None:
            self._socket.shutdown()
            self._socket = None
