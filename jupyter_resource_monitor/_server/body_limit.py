"""Refuses a large request body, which Tornado would otherwise parse on the event loop."""

from __future__ import annotations

from jupyter_server.base.handlers import APIHandler
from tornado import web

from .._common.json_encoding import to_json

_LARGEST_BODY = 2**20


@web.stream_request_body
class SmallBodyHandler(APIHandler):
    _refused = False

    async def prepare(self) -> None:  # type: ignore[override]
        self.request.body = b""
        await super().prepare()
        length = self.request.headers.get("Content-Length", "")
        if length.isdecimal() and int(length) > _LARGEST_BODY and not self._finished:
            self._refuse()

    def data_received(self, chunk: bytes) -> None:
        if not self._refused:
            self.request.body += chunk
            if len(self.request.body) > _LARGEST_BODY:
                self._refuse()

    def _refuse(self) -> None:
        """Send the reply now, but drop the rest of the body as it comes.

        To close the connection instead would keep most clients from reading the reply.
        """
        reply = to_json({"message": "The body must be at most 1 MiB."})
        self.set_status(413)
        self.set_header("Content-Type", "application/json")
        self.set_header("Content-Length", len(reply))
        self.write(reply)
        self.flush()
        self._refused = True
        # Tornado calls the request's method once the body has ended.
        setattr(self, str(self.request.method).lower(), lambda *_: None)
