"""Adds a line to the output of a kernel's running cell, for every client of this server."""

from __future__ import annotations

import weakref
from collections import deque
from collections.abc import Callable
from typing import Any

from jupyter_client.session import DELIM
from tornado.ioloop import IOLoop

Receiver = Callable[[list[bytes]], object]
_CATCH_UP_SECONDS = 0.05
"""The guard can act on a cell before the server has read that it began."""


class CellOutput:
    """The server has one connection to a kernel's output for each client, and one for itself.

    This sees each message on all of them, on the event loop's thread, and can add its own.
    """

    def __init__(
        self,
        manager: Any,
        on_message: Callable[[], None],
        explain: Callable[[str], str | None],
        expects_error: Callable[[], bool],
    ) -> None:
        """While it `expects_error`, `explain` is given each error, and may give a line for it."""
        self._session, self._on_message, self._loop = manager.session, on_message, IOLoop.current()
        self._explain, self._expects_error = explain, expects_error
        self._receivers: weakref.WeakKeyDictionary[Any, Receiver] = weakref.WeakKeyDictionary()
        self._lines: deque[str] = deque()
        self._cell = self._explained = b"{}"
        connect = manager.connect_iopub
        manager.connect_iopub = lambda *args, **options: self._watch(connect(*args, **options))

    def say(self, line: str) -> None:
        """Any thread may call this. The line goes out before the cell's end, if that comes soon."""
        self._lines.append(line)
        self._loop.add_callback(self._loop.call_later, _CATCH_UP_SECONDS, self._send_lines)

    def _send_lines(self) -> None:
        while self._lines:
            content = {"name": "stderr", "text": f"{self._lines.popleft()}\n"}
            message = self._session.msg("stream", content, self._session.unpack(self._cell))
            for stream, receive in list(self._receivers.items()):
                if not stream.closed() and stream.receiving():
                    receive(self._session.serialize(message))

    def _watch(self, stream: Any) -> Any:
        on_recv = stream.on_recv

        def with_reading(receive: Receiver | None, copy: bool = True) -> None:
            def read_first(parts: list[bytes]) -> object:
                self._read(parts)
                return receive and receive(parts)

            if receive and copy:
                self._receivers[stream] = weakref.proxy(receive)
            on_recv(read_first if receive and copy else receive, copy)

        stream.on_recv = with_reading
        return stream

    def _read(self, parts: list[bytes]) -> None:
        """This is called for all of a kernel's output, so it parses only what it has to."""
        self._on_message()
        _, header, parent, _, content = parts[parts.index(DELIM) + 1 :][:5]
        if b'"execute_input"' in header:
            self._cell = parent
        elif self._expects_error() and parent != self._explained:
            text = ""
            if b'"error"' in header:
                fields = self._session.unpack(content)
                text = f"{fields.get('ename')} {fields.get('evalue')}"
            elif b'"stream"' in header and b'"stderr"' in content[:50] + content[-50:]:
                text = content.decode(errors="replace")  # A thread's error, or a plain traceback.
            if text and (line := self._explain(text)):
                self._cell = self._explained = parent
                self.say(line)
        if self._lines and b'"idle"' in content[:50]:
            self._send_lines()
