"""Follows a kernel's messages, and adds a line to its running cell's output for every client."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable
from datetime import datetime
from typing import Any

from jupyter_client.jsonutil import parse_date
from tornado.ioloop import IOLoop

from ..._guard.events import AllocationRefused
from ..gpu_errors import GPU_ERROR
from ..kernel_messages import KernelMessages, Message
from .lines import line_for_caught

_CATCH_UP_SECONDS = 0.05
"""The guard can act on a cell before the server has read that it began."""
# How Python, pandas, Arrow, DuckDB, PyTorch, JAX, C++, R and Julia tell of a failed request.
_MEMORY_ERROR = re.compile(
    r"(?i)memory ?error|out ?of ?memory|can(no|')t allocate|bad_alloc|memory exhausted"
)
_ONLY_OUR_MAGIC = re.compile(rb'"code": ?"%resources( free| save)?( |\\n)*"')


class CellOutput:
    def __init__(
        self,
        manager: Any,
        messages: KernelMessages,
        refusals: dict[str, AllocationRefused],
        on_start: Callable[[], None],
        on_failure: Callable[[AllocationRefused], None],
    ) -> None:
        """`on_failure` is given each of this kernel's `refusals` that leads to an error."""
        self._kernel_id, self._session, self._messages = (
            manager.kernel_id,
            manager.session,
            messages,
        )
        self._refusals, self._on_start, self._on_failure = refusals, on_start, on_failure
        self._lines: deque[str] = deque()
        self._cell = self._failed_cell = b"{}"
        self._loop, self._is_starting = IOLoop.current(), False
        self.runs_our_magic = False
        """Whether the running cell is only `%resources`. Any thread may read it."""
        self.maybe_caught: AllocationRefused | None = None
        """The last refusal that must have raised an error. Any thread may set it."""
        self._shows_trouble = False
        """Whether the running cell's output has an error, or a line of ours."""

    def expect_start(self) -> None:
        self._messages.catch_up(self._kernel_id)
        self._is_starting, self.runs_our_magic = True, False

    def say(self, line: str) -> None:
        """Any thread may call this. The line goes out before the cell's end, if that comes soon."""
        self._lines.append(line)
        self._shows_trouble = True
        self._loop.add_callback(self._loop.call_later, _CATCH_UP_SECONDS, self._send_lines)

    def _send_lines(self) -> None:
        while self._lines:
            content = {"name": "stderr", "text": f"{self._lines.popleft()}\n"}
            message = self._session.msg("stream", content, self._session.unpack(self._cell))
            self._messages.add_output(self._kernel_id, self._session.serialize(message))

    def read(self, message: Message) -> None:
        """This is called for all of a kernel's output, so it parses only what it has to."""
        header, parent, _, content = message
        if message.type.endswith(("_request", "_reply")):
            return
        if self._is_starting:  # It has all of its own threads only once it answers a request.
            self._is_starting = b"msg_id" not in parent
            self._on_start()
        refusal = self._refusals.get(self._kernel_id)
        if b'"execute_input"' in header:
            self._cell, self.runs_our_magic = parent, bool(_ONLY_OUR_MAGIC.search(content, 0, 100))
            self._shows_trouble = False
            if self._precedes(refusal, header):
                self._refusals.pop(self._kernel_id, None)
            if self._precedes(self.maybe_caught, header):
                self.maybe_caught = None
        elif refusal and parent != self._failed_cell and self._is_memory_error(header, content):
            self._cell = self._failed_cell = parent
            self._refusals.pop(self._kernel_id, None)
            self._on_failure(refusal)
        self._shows_trouble |= b'"error"' in header
        if b'"idle"' in content[:50]:
            if parent == self._cell:
                self._end_cell(header)
            self._send_lines()

    def _end_cell(self, header: bytes) -> None:
        self.runs_our_magic, caught = False, self.maybe_caught
        if caught and not self._shows_trouble and self._precedes(caught, header):
            self.say(line_for_caught(caught))

    def _precedes(self, refusal: AllocationRefused | None, header: bytes) -> bool:
        """In Run All, a refusal can belong to a later cell than the message that is being read."""
        sent = refusal and parse_date(self._session.unpack(header).get("date"))
        return bool(refusal and isinstance(sent, datetime) and refusal.is_before(sent.timestamp()))

    def _is_memory_error(self, header: bytes, content: bytes) -> bool:
        if b'"error"' in header:
            fields = self._session.unpack(content)
            text = f"{fields.get('ename')} {fields.get('evalue')}"
            return bool(_MEMORY_ERROR.search(text)) and not GPU_ERROR.search(text)
        # A thread's error is plain text, and so is IPython's when it has no memory to format it.
        is_traceback = b'"stream"' in header and b"Traceback (most recent" in content
        return is_traceback and b"MemoryError" in content
