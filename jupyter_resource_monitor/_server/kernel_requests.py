"""Has an idle kernel run our code and answer, when its user asks."""

from __future__ import annotations

import asyncio
import json
import time
from collections.abc import Collection, Iterator
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path
from typing import Any

from jupyter_client.jsonutil import parse_date
from jupyter_core.utils import ensure_async
from jupyter_server.serverapp import ServerApp
from tornado.httpclient import HTTPClientError
from tornado.web import HTTPError
from tornado.websocket import WebSocketError

from .._inspection.languages import LANGUAGES, Language
from .._inspection.room_left import ASSUMED_ROOM, TOO_FULL, is_too_full, room_left
from .._processes.kernels import Kernel
from .._sampling.sampler import Sampler
from .._sampling.snapshot import Snapshot
from .guard.service import GuardService
from .kernel_channel import KernelDiedError, shell_channel
from .remote.kernels import RemoteKernels

_IDLE_CHECKS, _IDLE_CHECK_SECONDS = 10, 0.025
_CONNECT_SECONDS = 10
_PROBE_SECONDS = 2
_START_WITHIN_SECONDS = 3
_ANSWER_SECONDS = 30
_FORBIDDEN = 403, "This server's allowed_message_types does not let you run code in a kernel."
_BUSY = 409, "The kernel is busy. Try again when its cell has ended."
_UNSUPPORTED = (
    422,
    "Looking inside this kind of kernel is not supported, only IPython and IRkernel.",
)
_NOT_PYTHON = 422, "Only a Python kernel can be measured on another machine."
_FAILURES = {
    "old_python": (422, "The kernel's Python is too old to be measured. That needs 3.10 or later."),
    "late": _BUSY,
    "unsupported": _UNSUPPORTED,
    "no_such_variable": (404, "variables names one that the kernel lacks, so nothing was freed."),
    "KeyboardInterrupt": (502, "The kernel was interrupted before it could answer."),
    "MemoryError": (502, "The kernel has too little memory left to answer."),
}


class KernelRequests:
    def __init__(
        self, serverapp: ServerApp, sampler: Sampler, guard: GuardService, remote: RemoteKernels
    ) -> None:
        self._kernels: Any = serverapp.kernel_manager
        self._sampler, self._guard, self._remote = sampler, guard, remote

    @property
    def languages(self) -> tuple[str, ...]:
        """There are none where an admin has forbidden the message that runs code."""
        allowed = self._kernels.allowed_message_types
        return tuple(LANGUAGES) if not allowed or "execute_request" in allowed else ()

    def require_permission(self) -> None:
        if not self.languages:
            raise HTTPError(*_FORBIDDEN)

    async def prepare(self, kernel_id: str) -> tuple[Snapshot, int]:
        """Return fresh figures and the bytes that the kernel may take, if it may be asked now."""
        self.require_permission()
        await self._require_idle(kernel_id)
        snapshot = await self._sampler.snapshot_with_gpus_after(time.time())
        memory, any_paused = snapshot.memory, any(each.paused for each in snapshot.kernels)
        if self._remote.includes(kernel_id):
            reported = [each.memory for each in snapshot.remote_kernels if each.id == kernel_id]
            if not reported:
                return snapshot, ASSUMED_ROOM
            memory, any_paused = reported[0], False
        if is_too_full(memory, any_paused=any_paused):
            raise HTTPError(507, TOO_FULL)
        return snapshot, room_left(memory)

    def manager(self, kernel_id: str) -> Any:
        if kernel_id not in self._kernels:
            raise HTTPError(404, "There is no such kernel.")
        return self._kernels.get_kernel(kernel_id)

    async def _require_idle(self, kernel_id: str) -> None:
        """A kernel says that it is idle a moment after it has replied, so this waits a moment."""
        for _ in range(_IDLE_CHECKS):
            self.manager(kernel_id)
            model = await ensure_async(self._kernels.kernel_model(kernel_id))
            if model and (self._remote.state_of(kernel_id) or model["execution_state"]) != "busy":
                return
            await asyncio.sleep(_IDLE_CHECK_SECONDS)
        raise HTTPError(*_BUSY)

    async def ask(
        self,
        kernel_id: str,
        request: dict[str, Any],
        feature: Path | None = None,
        languages: Collection[str] = LANGUAGES,
    ) -> Any:
        """A `feature`'s request may take any time, so its caller must watch the kernel."""
        async with AsyncExitStack() as stack:
            channel = stack.enter_async_context(shell_channel(self.manager(kernel_id)))
            ask = await asyncio.wait_for(channel, _CONNECT_SECONDS)
            try:
                # Jupyter can say `idle` in mid-cell. Only an answer shows that nothing is running.
                info = await asyncio.wait_for(ask("kernel_info_request", {}), _PROBE_SECONDS)
            except asyncio.TimeoutError:
                raise HTTPError(409, "The kernel is busy, or is not answering.") from None
            name = info["content"]["language_info"]["name"].lower()
            if name not in languages:
                raise HTTPError(*(_NOT_PYTHON if name in LANGUAGES else _UNSUPPORTED))
            language = LANGUAGES[name]
            # A cell may still get in first. The time is the kernel's, whose clock may be off.
            now: Any = info["header"]["date"]
            now = parse_date(now) if isinstance(now, str) else now
            request = request | {"not_after": now.timestamp() + _START_WITHIN_SECONDS}
            content = request_content(language, request, feature)
            stack.enter_context(self._guard.sparing(kernel_id))
            patience = None if feature else _ANSWER_SECONDS
            reply = await asyncio.wait_for(ask("execute_request", content), patience)
        if reply["content"]["status"] == "aborted":  # It was behind a cell that failed.
            raise HTTPError(*_BUSY)
        return self.read_answer(kernel_id, language, reply["content"])

    def read_answer(self, kernel_id: str, language: Language, content: Any) -> Any:
        answer = json.loads(language.answer_in(content))
        if "report" in answer:
            self._remote.add_report(kernel_id, answer.pop("report"))
        # A disk's failure has a reason, which the caller words.
        if (failure := answer.get("failure")) and failure != "disk":
            name = failure[:50] if failure.isidentifier() else "an error"
            raise HTTPError(*_FAILURES.get(failure, (502, f"The kernel failed with {name}.")))
        return answer


def request_content(
    language: Language, request: dict[str, Any], feature: Path | None = None
) -> dict[str, Any]:
    return {
        **dict.fromkeys(["store_history", "allow_stdin", "stop_on_error"], False),
        "silent": True,
        "user_expressions": {},
        **language.execute_request(request, feature),
    }


@contextmanager
def errors_as_statuses() -> Iterator[None]:
    try:
        yield
    except asyncio.TimeoutError:
        raise HTTPError(504, "The kernel did not answer in time.") from None
    except KernelDiedError:
        raise HTTPError(502, "The kernel died before it could answer.") from None
    except (OSError, HTTPClientError, WebSocketError):
        raise HTTPError(502, "The connection to the kernel failed.") from None
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise HTTPError(502, "The kernel's answer could not be read.") from None


def find_kernel(snapshot: Snapshot, kernel_id: str) -> Kernel | None:
    return next((kernel for kernel in snapshot.kernels if kernel.id == kernel_id), None)
