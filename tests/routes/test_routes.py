"""Every route, allowed and denied, in a server that shares this process."""

import json

import pytest
from jupyter_server.auth.authorizer import Authorizer
from openapi_spec_validator import validate
from tornado.httpclient import HTTPClientError

from jupyter_resource_monitor._server.handlers import ROUTES
from tests.support import openapi

API = "api/resources/v1"
REQUESTS = [
    ("GET", "usage", "read", 200),
    ("GET", "history", "read", 200),
    ("GET", "processes", "read", 200),
    ("DELETE", "processes/4194305?start_time=1", "write", 404),
    ("GET", "events?after=1", "read", 200),
    ("GET", "guard", "read", 200),
    ("PUT", "guard", "write", 200),
    ("DELETE", "guard/paused/4194305", "write", 404),
    ("GET", "cluster", "read", 200),
    ("GET", "openapi.json", "read", 200),
]
IN_A_KERNEL = ["kernels/none/inspect", "kernels/none/free"]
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


@pytest.mark.parametrize("route", IN_A_KERNEL)
async def test_a_route_that_runs_code_also_needs_the_right_to_run_cells(jp_serverapp, fetch, route):
    needed = [("write", "resources"), ("execute", "kernels")]
    for only in needed:
        jp_serverapp.authorizer.allowed = [only, ("read", "resources"), ("write", "kernels")]
        assert (await fetch("POST", route)).code == 403
    jp_serverapp.authorizer.allowed = needed
    assert (await fetch("POST", route, headers={"Authorization": "token wrong"})).code == 403
    assert (await fetch("POST", route)).code == 404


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
