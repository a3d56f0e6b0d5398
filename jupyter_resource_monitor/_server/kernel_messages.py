"""Sees the messages between clients and kernels as they pass through the server."""

from __future__ import annotations

import json
import re
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

from jupyter_client.jsonutil import json_default
from jupyter_client.session import DELIM, Session
from jupyter_server.gateway.connections import GatewayWebSocketConnection
from jupyter_server.serverapp import ServerApp

from .._common.listeners import Listeners
from .._remote.report import LARGEST_BYTES, MESSAGE_TYPE
from .gateway_connections import GatewayConnections
from .jupyter_internals import WEBSOCKET_CLASS
from .patches import Patches

Receiver = Callable[[list[bytes]], object]
SendAhead = Callable[[dict[str, Any]], str]
"""Sends an `execute_request` with this content on the same connection, and returns its ID."""
_LOSS = "A cell may go unrecorded"
_MOST_REMEMBERED = 1000
_TYPE = re.compile(rb'"msg_type": ?"(\w+)"')
_OF_INTEREST = re.compile(
    rf'"msg_type": ?"(execute_(request|input|reply)|kernel_info_reply|status|error|{MESSAGE_TYPE})"'
)


class Message(NamedTuple):
    """Its parts are still JSON, since most messages are output that nobody here needs to read."""

    header: bytes
    parent: bytes
    metadata: bytes
    content: bytes

    @property
    def type(self) -> str:
        match = _TYPE.search(self.header)
        return match[1].decode() if match else ""


class KernelMessages:
    """The server has one connection to a kernel's output for each client, and one for itself.

    A new one misses what was sent before it was ready, so this watches them all, and tells of
    each message when it first sees it. Only the event loop's thread may use it.
    """

    def __init__(self, serverapp: ServerApp, patches: Patches) -> None:
        self._patches = patches
        self.passing = Listeners[[str, Message]]()
        """They get the kernel's ID too, and hear before the message's receiver does."""
        self.before_request = Listeners[[str, Message, SendAhead]]()
        """They hear of each request to run code, and may send another ahead of it."""
        self.gateway, self._session = GatewayConnections(self._read_text), Session()
        self._receivers: weakref.WeakKeyDictionary[Any, tuple[str, Receiver]]
        self._receivers = weakref.WeakKeyDictionary()
        self._seen: dict[tuple[str, bytes], None] = {}
        patches.on_new_kernel(self._watch_kernel, _LOSS)
        with patches.or_else(_LOSS):
            settings = serverapp.web_app.settings
            if issubclass(settings[WEBSOCKET_CLASS], GatewayWebSocketConnection):
                settings[WEBSOCKET_CLASS] = self.gateway.watched(settings[WEBSOCKET_CLASS])

    def add_output(self, kernel_id: str, parts: list[bytes]) -> None:
        """Give every client a message as if the kernel had sent it."""
        for stream in self._outputs_of(kernel_id):
            self._receivers[stream][1](list(parts))

    def catch_up(self, kernel_id: str) -> None:
        """Read what a process sent before it ended, lest that be taken for the next one's."""
        for stream in self._outputs_of(kernel_id):
            stream.flush()

    def _outputs_of(self, kernel_id: str) -> list[Any]:
        streams = [each for each, (owner, _) in self._receivers.items() if owner == kernel_id]
        return [each for each in streams if not each.closed() and each.receiving()]

    def _watch_kernel(self, kernel_id: str, manager: Any) -> None:
        def watched(connect: Callable[..., Any], *, is_output: bool) -> Callable[..., Any]:
            return lambda *args, **options: self._watch(
                kernel_id, manager, connect(*args, **options), is_output=is_output
            )

        manager.connect_iopub = watched(manager.connect_iopub, is_output=True)
        manager.connect_shell = watched(manager.connect_shell, is_output=False)

    def _watch(self, kernel_id: str, manager: Any, stream: Any, *, is_output: bool) -> Any:
        def send(content: dict[str, Any]) -> str:
            return str(manager.session.send(stream, "execute_request", content)["msg_id"])

        def read_first(then: Callable[..., object]) -> Callable[..., object]:
            def read(parts: list[bytes], *arguments: Any, **options: Any) -> object:
                with self._patches.or_else(_LOSS):
                    self._tell(kernel_id, Message(*parts[parts.index(DELIM) + 2 :][:4]), send)
                return then(parts, *arguments, **options)

            return read

        def with_reading(receive: Receiver | None, copy: bool = True) -> None:
            if receive and copy and is_output:
                self._receivers[stream] = (kernel_id, weakref.proxy(receive))
            on_recv(read_first(receive) if receive and copy else receive, copy)

        if hasattr(stream, "on_recv"):  # A kernel manager with no event loop gives plain sockets.
            on_recv, stream.on_recv = stream.on_recv, with_reading
            stream.send_multipart = read_first(stream.send_multipart)
        return stream

    def _read_text(self, kernel_id: str, text: str | bytes, send: Callable[[str], object]) -> None:
        def send_cell(content: dict[str, Any]) -> str:
            request = self._session.msg("execute_request", content) | {"channel": "shell"}
            send(json.dumps(request, default=json_default))
            return str(request["msg_id"])

        with self._patches.or_else(_LOSS):
            match = _OF_INTEREST.search(text) if isinstance(text, str) else None
            if match and not (match[1] == MESSAGE_TYPE and len(text) > LARGEST_BYTES):
                fields, names = json.loads(text), ("header", "parent_header", "metadata", "content")
                parts = (json.dumps(fields.get(name) or {}).encode() for name in names)
                self._tell(kernel_id, Message(*parts), send_cell)

    def _tell(self, kernel_id: str, message: Message, send: SendAhead) -> None:
        if (key := (kernel_id, message.header)) not in self._seen:
            self._seen[key] = None
            if len(self._seen) > _MOST_REMEMBERED:
                del self._seen[next(iter(self._seen))]
            if message.type == "execute_request":
                self.before_request.tell(kernel_id, message, send)
            self.passing.tell(kernel_id, message)
