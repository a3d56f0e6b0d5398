"""Every route, allowed and denied, in a server that shares this process."""

import asyncio
import errno
import gc
import json

import pytest
from jupyter_server.auth.authorizer import Authorizer
from openapi_spec_validator import validate
from tornado.httpclient import HTTPClientError
from tornado.iostream import IOStream

from jupyter_resource_monitor._server.handlers import ROUTES
from jupyter_resource_monitor._server.subscribe.handler import SubscribeHandler
from tests.support import openapi

API = "api/resources/v1"
REQUESTS = [
    ("GET", "usage", "read", 200),
    ("GET", "subscribe", "read", 400),  # It is not asked to become a websocket.
    ("GET", "history", "read", 200),
    ("GET", "processes", "read", 200),
    ("DELETE", "processes/4194305?start_time=1", "write", 404),
    ("GET", "events?after=1", "read", 200),
    ("GET", "runs?path=a.ipynb", "read", 200),
    ("GET", "kernels/none/runs", "read", 404),
    ("GET", "guard", "read", 200),
    ("PUT", "guard", "write", 200),
    ("DELETE", "guard/paused/4194305", "write", 404),
    ("POST", "guard/unchecked/none", "write", 404),
    ("GET", "cluster", "read", 200),
    ("GET", "openapi.json", "read", 200),
]
IN_A_KERNEL = [
    *(("POST", f"kernels/none/{action}", 404) for action in ("inspect", "free", "save", "measure")),
    *(("POST", f"kernels/none/{action}", 400) for action in ("compare", "restore")),
    ("DELETE", "kernels/none/transfer", 404),
    ("GET", "saved", 200),
    ("DELETE", "saved/none", 404),
]
BODIES = {"PUT": '{"enabled": true}', "POST": "{}"}


class Only(Authorizer):
    allowed = ()

    def is_authorized(self, handler, user, action, resource):
        return (action, resource) in self.allowed


@pytest.fixture
def jp_server_config():
    extensions = {"jupyter_resource_monitor": True}
    return {"ServerApp": {"jpserver_extensions": extensions, "authorizer_class": Only}}


@pytest.fixture
def fetch(jp_fetch):
    async def fetch(method, route, **options):
        path, _, query = route.partition("?")
        params = dict(pair.split("=") for pair in query.split("&") if pair)
        try:
            return await jp_fetch(
                API, path, method=method, params=params, body=BODIES.get(method), **options
            )
        except HTTPClientError as error:
            return error.response

    return fetch


@pytest.mark.parametrize(("method", "route", "action", "status"), REQUESTS)
async def test_a_route_needs_login_and_its_own_permission_and_is_no_activity(
    jp_serverapp, jp_base_url, fetch, method, route, action, status
):
    assert jp_base_url != "/"
    other = "write" if action == "read" else "read"
    before = jp_serverapp.web_app.last_activity()
    jp_serverapp.authorizer.allowed = [(other, "resources"), (action, "kernels")]
    assert (await fetch(method, route)).code == 403
    jp_serverapp.authorizer.allowed = [(action, "resources")]
    assert (await fetch(method, route, headers={"Authorization": "token wrong"})).code == 403
    assert (await fetch(method, route)).code == status
    assert jp_serverapp.web_app.last_activity() == before


async def test_the_websocket_needs_the_right_to_read_and_is_no_activity(jp_serverapp, jp_ws_fetch):
    before = jp_serverapp.web_app.last_activity()
    jp_serverapp.authorizer.allowed = [("execute", "resources"), ("write", "resources")]
    with pytest.raises(HTTPClientError, match="403"):
        await jp_ws_fetch(API, "subscribe")
    jp_serverapp.authorizer.allowed = [("read", "resources")]
    socket = await jp_ws_fetch(API, "subscribe")
    for _ in range(2):
        openapi.check("Update", json.loads(await socket.read_message()))
        await socket.write_message("")
    socket.close()
    assert jp_serverapp.web_app.last_activity() == before


async def test_a_subscriber_that_vanishes_leaves_no_error_in_the_log(
    jp_serverapp, jp_ws_fetch, monkeypatch, caplog
):
    def reset_at_first_message(stream, data, write=IOStream.write_to_fd):
        if b'"usage":' in bytes(data):
            raise ConnectionResetError(errno.ECONNRESET, "The client has gone.")
        return write(stream, data)

    monkeypatch.setattr(IOStream, "write_to_fd", reset_at_first_message)
    jp_serverapp.authorizer.allowed = [("read", "resources")]
    assert await (await jp_ws_fetch(API, "subscribe")).read_message() is None
    gc.collect()  # asyncio reports a failure that nobody waited for as it is collected.
    assert "WebSocketClosedError" not in caplog.text


async def test_a_client_that_leaves_while_it_is_being_authorized_is_no_subscriber(
    jp_serverapp, jp_ws_fetch, monkeypatch
):
    has_left, monitors = asyncio.Event(), asyncio.Queue()

    async def authorize_after_it_has_left(self, handler, *_):
        handler.request.connection.stream.close()
        await has_left.wait()
        return True

    def close_and_tell(self, close=SubscribeHandler.on_close):
        close(self)
        has_left.set()

    def open_and_tell(self, real_open=SubscribeHandler.open):
        real_open(self)
        monitors.put_nowait(self._monitor)

    monkeypatch.setattr(Only, "is_authorized", authorize_after_it_has_left)
    monkeypatch.setattr(SubscribeHandler, "on_close", close_and_tell)
    monkeypatch.setattr(SubscribeHandler, "open", open_and_tell)
    with pytest.raises(HTTPClientError):
        await jp_ws_fetch(API, "subscribe")
    assert not (await monitors.get()).subscribers


@pytest.mark.parametrize(("method", "route", "status"), IN_A_KERNEL)
async def test_a_route_that_runs_code_also_needs_the_right_to_run_cells(
    jp_serverapp, fetch, method, route, status
):
    needed = [("read" if method == "GET" else "write", "resources"), ("execute", "kernels")]
    for only in needed:
        jp_serverapp.authorizer.allowed = [only, ("execute", "resources"), ("write", "kernels")]
        assert (await fetch(method, route)).code == 403
    jp_serverapp.authorizer.allowed = needed
    assert (await fetch(method, route, headers={"Authorization": "token wrong"})).code == 403
    assert (await fetch(method, route)).code == status


async def test_the_openapi_document_is_valid_and_complete(jp_serverapp, jp_base_url, fetch):
    jp_serverapp.authorizer.allowed = [("read", "resources")]
    document = json.loads((await fetch("GET", "openapi.json")).body)
    validate(document)
    assert document["servers"] == [{"url": jp_base_url + API}]
    assert len(document["paths"]) == len(ROUTES)
    assert sum(map(len, document["paths"].values())) == len(REQUESTS) + len(IN_A_KERNEL)


async def test_a_kernel_that_is_still_starting_has_nulls_and_is_not_remote(jp_serverapp, fetch):
    jp_serverapp.authorizer.allowed = [("read", "resources")]
    manager = jp_serverapp.kernel_manager
    pending, _, kernel_id = manager.pre_start_kernel("python3", {})
    manager._kernels[kernel_id] = pending
    try:
        kernels = []
        while not kernels:
            kernels = openapi.check("Usage", json.loads((await fetch("GET", "usage")).body))[
                "kernels"
            ]
    finally:
        del manager._kernels[kernel_id]
    (kernel,) = kernels
    assert (kernel["state"], kernel["remote"]) == ("starting", False)
    assert {kernel["memory"], kernel["cpu"], kernel["process_count"]} == {None}
