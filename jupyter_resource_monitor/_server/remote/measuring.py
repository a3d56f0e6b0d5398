"""Has remote kernels measure themselves, by sending them the code that does it."""

from __future__ import annotations

import json
import logging
import sys
from contextlib import suppress

from jupyter_server.serverapp import ServerApp
from tornado.web import HTTPError

from ..._inspection.languages import python
from ..._remote.bundle import bundle
from ..kernel_messages import KernelMessages, Message, SendAhead
from ..kernel_requests import KernelRequests, errors_as_statuses, request_content
from .kernels import RemoteKernels

_BUSY = 409


class Measuring:
    """An idle kernel is asked at once. For any other, the request goes ahead of its next cell."""

    def __init__(
        self,
        serverapp: ServerApp,
        log: logging.Logger,
        messages: KernelMessages,
        remote: RemoteKernels,
        kernels: KernelRequests,
        *,
        measures_all: bool,
    ) -> None:
        self._loop, self._log, self._measures_all = serverapp.io_loop, log, measures_all
        self._remote, self._kernels = remote, kernels
        self._chosen: set[str] = set()
        self._is_python: set[str] = set()
        self._asked: set[str] = set()
        self._sent_ahead: dict[str, str] = {}
        """By kernel, the ID of the request that its present process was sent."""
        messages.passing.add(self._on_message)
        messages.before_request.add(self._before_request)
        remote.replaced.add(self._forget_process)
        for forget in (self._forget_process, self._chosen.discard, self._is_python.discard):
            remote.ended.add(forget)

    async def start(self, kernel_id: str) -> bool:
        """Return false if the kernel is busy. It is measured again after each restart."""
        self._kernels.require_permission()
        self._kernels.manager(kernel_id)
        if not self._remote.includes(kernel_id):
            raise HTTPError(404, "There is no such remote kernel. This one is measured already.")
        self._chosen.add(kernel_id)
        self._asked.add(kernel_id)
        try:
            with errors_as_statuses():
                await self._kernels.ask(kernel_id, _request(), languages=("python",))
        except HTTPError as error:
            if error.status_code != _BUSY:
                self._chosen.discard(kernel_id)
                raise
            return False
        self._is_python.add(kernel_id)
        self._sent_ahead.setdefault(kernel_id, "")
        return True

    def _is_due(self, kernel_id: str) -> bool:
        is_wanted = self._measures_all or kernel_id in self._chosen
        is_able = kernel_id in self._is_python and bool(self._kernels.languages)
        return is_wanted and is_able and kernel_id not in self._sent_ahead

    def _forget_process(self, kernel_id: str) -> None:
        self._asked.discard(kernel_id)
        self._sent_ahead.pop(kernel_id, None)

    def _before_request(self, kernel_id: str, message: Message, send: SendAhead) -> None:
        # Our own requests are silent, and expect no other reply on their connection.
        if self._is_due(kernel_id) and not json.loads(message.content).get("silent"):
            request = _request() | {"not_after": sys.maxsize}
            self._sent_ahead[kernel_id] = send(request_content(python, request))

    def _on_message(self, kernel_id: str, message: Message) -> None:
        if message.type == "kernel_info_reply" and self._remote.includes(kernel_id):
            if json.loads(message.content).get("language_info", {}).get("name") == "python":
                self._is_python.add(kernel_id)
            if self._is_due(kernel_id) and kernel_id not in self._asked:
                self._asked.add(kernel_id)
                self._loop.add_callback(self._start_unasked, kernel_id)
        elif message.type == "execute_reply":
            request_id = self._sent_ahead.get(kernel_id)
            if request_id and request_id.encode() in message.parent:
                self._read_reply(kernel_id, json.loads(message.content))

    def _read_reply(self, kernel_id: str, content: dict[str, object]) -> None:
        if content.get("status") == "aborted":  # It was behind a cell that failed.
            del self._sent_ahead[kernel_id]
        else:
            with suppress(HTTPError), errors_as_statuses():
                self._kernels.read_answer(kernel_id, python, content)

    async def _start_unasked(self, kernel_id: str) -> None:
        try:
            await self.start(kernel_id)
        except HTTPError as error:
            self._log.warning("Could not measure kernel %s: %s", kernel_id, error.log_message)


def _request() -> dict[str, object]:
    return {"action": "measure", "bundle": bundle()}
