"""Has an idle kernel run our code and answer, when its user asks."""

from __future__ import annotations

import asyncio
import json
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path
from typing import Any

from jupyter_client.jsonutil import parse_date
from jupyter_core.utils import ensure_async
from jupyter_server.gateway.managers import GatewayKernelManager
from jupyter_server.serverapp import ServerApp
from tornado.httpclient import HTTPClientError
from tornado.web import HTTPError
from tornado.websocket import WebSocketError

from .._inspection.languages import LANGUAGES
from .._inspection.room_left import ASSUMED_ROOM, TOO_FULL, is_too_full, room_left
from .._processes.kernels import Kernel
from .._sampling.sampler import Sampler
from .._sampling.snapshot import Snapshot
from .guard.service import GuardService
from .kernel_channel import KernelDiedError, shell_channel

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
_FAILURES = {
    "late": _BUSY,
    "unsupported": _UNSUPPORTED,
    "no_such_variable": (404, "variables names one that the kernel lacks, so nothing was freed."),
    "KeyboardInterrupt": (502, "The kernel was interrupted before it could answer."),
    "MemoryError": (502, "The kernel has too little memory left to answer."),
}


class KernelRequests:
    def __init__(self, serverapp: ServerApp, sampler: Sampler, guard: GuardService) -> None:
        self._kernels: Any = serverapp.kernel_manager
        self._sampler, self._guard = sampler, guard

    @property
    def languages(self) -> tuple[str, ...]:
        """There are none where an admin has forbidden the message that runs code."""
        allowed = self._kernels.allowed_message_types
        return tuple(LANGUAGES) if not allowed or "execute_request" in allowed else ()

    async def prepare(self, kernel_id: str) -> tuple[Kernel | None, int]:
        """Return the kernel's figures and the bytes that it may take, if it may be asked now."""
        if not self.languages:
            raise HTTPError(*_FORBIDDEN)
        await self._require_idle(kernel_id)
        snapshot = await self._sampler.snapshot_after(time.time())
        kernel, memory = find_kernel(snapshot, kernel_id), snapshot.memory
        if isinstance(self.manager(kernel_id), GatewayKernelManager):
            return kernel, ASSUMED_ROOM
        if is_too_full(memory, any_paused=any(each.paused for each in snapshot.kernels)):
            raise HTTPError(507, TOO_FULL)
        return kernel, room_left(memory)

    def manager(self, kernel_id: str) -> Any:
        if kernel_id not in self._kernels:
            raise HTTPError(404, "There is no such kernel.")
        return self._kernels.get_kernel(kernel_id)

    async def _require_idle(self, kernel_id: str) -> None:
        """A kernel says that it is idle a moment after it has replied, so this waits a moment."""
        for _ in range(_IDLE_CHECKS):
            self.manager(kernel_id)
            model = await ensure_async(self._kernels.kernel_model(kernel_id))
            if model and model["execution_state"] != "busy":
                return
            await asyncio.sleep(_IDLE_CHECK_SECONDS)
        raise HTTPError(*_BUSY)

    async def ask(
        self, kernel_id: str, request: dict[str, Any], feature: Path | None = None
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
            language = LANGUAGES.get(info["content"]["language_info"]["name"].lower())
            if language is None:
                raise HTTPError(*_UNSUPPORTED)
            # A cell may still get in first. The time is the kernel's, whose clock may be off.
            now: Any = info["header"]["date"]
            now = parse_date(now) if isinstance(now, str) else now
            request = request | {"not_after": now.timestamp() + _START_WITHIN_SECONDS}
            content = {
                **dict.fromkeys(["store_history", "allow_stdin", "stop_on_error"], False),
                "silent": True,
                "user_expressions": {},
                **language.execute_request(request, feature),
            }
            stack.enter_context(self._guard.sparing(kernel_id))
            patience = None if feature else _ANSWER_SECONDS
            reply = await asyncio.wait_for(ask("execute_request", content), patience)
        if reply["content"]["status"] == "aborted":  # It was behind a cell that failed.
            raise HTTPError(*_BUSY)
        answer = json.loads(language.answer_in(reply["content"]))
        # A disk's failure has a reason, which the caller words.
        if (failure := answer.get("failure")) and failure != "disk":
            name = failure[:50] if failure.isidentifier() else "an error"
            raise HTTPError(*_FAILURES.get(failure, (502, f"The kernel failed with {name}.")))
        return answer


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
