"""A connection of our own to a kernel's shell channel, on this machine or through a gateway."""

from __future__ import annotations

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from jupyter_client.jsonutil import json_default
from jupyter_client.session import Session
from jupyter_server.gateway.gateway_client import GatewayClient
from jupyter_server.gateway.managers import GatewayKernelManager
from jupyter_server.utils import url_escape, url_path_join
from tornado.httpclient import HTTPRequest
from tornado.websocket import websocket_connect

from .._common.units import MIB

Message = dict[str, Any]
Ask = Callable[[str, dict[str, Any]], Awaitable[Message]]
"""Sends a message of this type and content, and returns the reply."""
_LARGEST_REPLY = 2 * MIB


class KernelDiedError(Exception):
    pass


@asynccontextmanager
async def shell_channel(manager: Any) -> AsyncIterator[Ask]:
    """Asking raises ValueError for a reply that cannot be read, and OSError if it is cut off."""
    connect = _through_gateway if isinstance(manager, GatewayKernelManager) else _direct
    async with connect(manager) as ask:
        yield ask


@asynccontextmanager
async def _direct(manager: Any) -> AsyncIterator[Ask]:
    session, stream = manager.session.clone(), manager.connect_shell()
    received: asyncio.Queue[list[bytes] | None] = asyncio.Queue()
    stream.on_recv(received.put_nowait)
    on_death = partial(received.put_nowait, None)
    manager.add_restart_callback(on_death)

    async def ask(message_type: str, content: dict[str, Any]) -> Message:
        session.send(stream, message_type, content)
        if (parts := await received.get()) is None:
            raise KernelDiedError
        if sum(map(len, parts)) > _LARGEST_REPLY:
            raise ValueError("The reply is too large.")
        reply: Message = session.deserialize(session.feed_identities(parts)[1])
        return reply

    try:
        yield ask
    finally:
        manager.remove_restart_callback(on_death)
        stream.close(linger=0)


@asynccontextmanager
async def _through_gateway(manager: Any) -> AsyncIterator[Ask]:
    gateway, session = GatewayClient.instance(), Session()
    url = url_path_join(
        gateway.ws_url or "", gateway.kernels_endpoint, url_escape(manager.kernel_id), "channels"
    )
    options = gateway.load_connection_args()  # type: ignore[no-untyped-call]
    request = HTTPRequest(url, **options)
    socket = await websocket_connect(request, max_message_size=_LARGEST_REPLY)

    async def ask(message_type: str, content: dict[str, Any]) -> Message:
        message = session.msg(message_type, content) | {"channel": "shell"}
        await socket.write_message(json.dumps(message, default=json_default))
        while (text := await socket.read_message()) is not None:
            reply: Message = json.loads(text) if isinstance(text, str) else {}
            is_ours = reply.get("parent_header", {}).get("msg_id") == message["msg_id"]
            if is_ours and reply.get("channel") == "shell":
                return reply
            if reply.get("content", {}).get("execution_state") in ("restarting", "dead"):
                raise KernelDiedError
        raise ConnectionError("The gateway closed the connection.")

    try:
        yield ask
    finally:
        socket.close()
