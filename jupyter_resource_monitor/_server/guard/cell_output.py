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
_MOST_REFUSALS = 200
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
        self.refused_blocks: deque[AllocationRefused] = deque(maxlen=_MOST_REFUSALS)
        """Those that the code may have caught. Any thread may append."""
        self._has_line = False

    def expect_start(self) -> None:
        self._messages.catch_up(self._kernel_id)
        self._is_starting, self.runs_our_magic = True, False

    def say(self, line: str) -> None:
        """Any thread may call this. The line goes out before the cell's end, if that comes soon."""
        self._lines.append(line)
        self._has_line = True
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
            self._has_line = False
            self._take_refused_blocks(header)
            if refusal and self._precedes(refusal, header):
                self._refusals.pop(self._kernel_id, None)
        elif refusal and parent != self._failed_cell and self._is_memory_error(header, content):
            self._cell = self._failed_cell = parent
            self._refusals.pop(self._kernel_id, None)
            self._on_failure(refusal)
        if b'"idle"' in content[:50]:
            if parent == self._cell:
                self._end_cell(header)
            self._send_lines()

    def _end_cell(self, header: bytes) -> None:
        self.runs_our_magic = False
        if (refusal := self._take_refused_blocks(header)) and not self._has_line:
            self.say(line_for_caught(refusal))

    def _take_refused_blocks(self, header: bytes) -> AllocationRefused | None:
        """Forget those from before this message, and return the last of them."""
        last = None
        while self.refused_blocks and self._precedes(self.refused_blocks[0], header):
            last = self.refused_blocks.popleft()
        return last

    def _precedes(self, refusal: AllocationRefused, header: bytes) -> bool:
        """In Run All, a refusal can belong to a later cell than the message that is being read."""
        sent = parse_date(self._session.unpack(header).get("date"))
        return isinstance(sent, datetime) and refusal.is_before(sent.timestamp())

    def _is_memory_error(self, header: bytes, content: bytes) -> bool:
        if b'"error"' in header:
            fields = self._session.unpack(content)
            text = f"{fields.get('ename')} {fields.get('evalue')}"
            return bool(_MEMORY_ERROR.search(text)) and not GPU_ERROR.search(text)
        # A thread's error is plain text, and so is IPython's when it has no memory to format it.
        is_traceback = b'"stream"' in header and b"Traceback (most recent" in content
        return is_traceback and b"MemoryError" in content
