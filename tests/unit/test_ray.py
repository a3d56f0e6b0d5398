import asyncio
import json
import logging
import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jupyter_resource_monitor._cluster.cluster import Cluster
from jupyter_resource_monitor._cluster.ray_dashboard import Dashboard, DashboardError
from jupyter_resource_monitor._cluster.ray_nodes import parse_nodes
from jupyter_resource_monitor._common.json_encoding import to_json
from jupyter_resource_monitor._config.options import read_options
from jupyter_resource_monitor._config.ray_address import Address, parse_address
from tests.support import openapi
from tests.support.ports import free_port
from tests.support.ray import StandIn, node, summary
from tests.support.settings import configured
from tests.support.trees import Clock
from tests.support.waiting import PATIENCE, eventually
from tests.support.workloads import GIB, MIB

SECRET = "s3cret-token"
ONE_NODE = summary([node(0)])


@pytest.fixture(autouse=True)
def _no_token_of_this_machine(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("RAY_AUTH_TOKEN", "RAY_AUTH_TOKEN_PATH"):
        monkeypatch.delenv(name, raising=False)


def parsed(*entries):
    nodes = parse_nodes(summary(list(entries)).decode())
    reply = json.loads(to_json({"time": 1, "nodes": nodes, "problems": []}))
    return openapi.check("Cluster", reply)["nodes"]


def test_nodes_come_in_our_units_and_a_dead_one_has_no_figures():
    head, dead = parsed(node(0, cpu=50, gpus=1), node(1, state="DEAD", gpus=1))
    assert (head["head"], head["alive"], head["cpu_used"], head["cpu_limit"]) == (True, True, 8, 16)
    assert (head["memory_used"], head["memory_limit"]) == (16 * GIB, 64 * GIB)
    assert (head["send_rate"], head["receive_rate"]) == (40_000, 30_000)
    gpu = {"memory_used": 3 * GIB, "memory_total": 15 * GIB, "utilization": 0.03}
    assert head["gpus"] == [{"index": 0, "name": "NVIDIA T4", **gpu}]
    assert (dead["name"], dead["alive"], dead["gpus"]) == ("worker-1", False, [])
    assert {dead["memory_used"], dead["cpu_used"], dead["send_rate"]} == {None}


def test_what_a_new_node_does_not_know_yet_is_null():
    young = node(1) | {"now": 1798206984.3, "network": [21574, 106558]}
    young["networkSpeed"] = [1.199750650968894e-05, 5.925791687491583e-05]
    bare = {"raylet": {"nodeId": "a", "state": "ALIVE", "nodeManagerHostname": "new"}}
    young, bare = parsed(young, bare)
    assert (young["send_rate"], young["receive_rate"]) == (None, None)
    assert (bare["name"], bare["memory_used"], bare["cpu_limit"]) == ("new", None, None)


ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(st.sampled_from(["index", "name", "utilizationGpu", "memoryUsed"]), inner)
    ),
    max_leaves=8,
)


@given(st.dictionaries(st.sampled_from(sorted(node(0))), ANYTHING))
def test_no_odd_field_spoils_the_other_nodes(odd_fields):
    assert parsed(node(0), node(1) | odd_fields)[0]["memory_limit"] == 64 * GIB


@pytest.mark.parametrize(
    ("written", "address"),
    [
        ("http://ray-head:8265/", Address(False, "ray-head", 8265, "")),
        (" '127.0.0.1:8266' ", Address(False, "127.0.0.1", 8266, "")),
        ("ray-head", Address(False, "ray-head", 8265, "")),
        ("HTTPS://Hub.test/my ray/#/cluster", Address(True, "hub.test", None, "/my%20ray")),
        ("http://[::1]:8265", Address(False, "::1", 8265, "")),
    ],
)
def test_an_address_as_people_write_it(written, address):
    assert parse_address(written) == address


@pytest.mark.parametrize(
    "written",
    [
        *[f"http://user:{SECRET}@head", f"http://head/?token={SECRET}", f"head:{SECRET}", 8265],
        *["ray://head:10001", "file:///etc/passwd", "http://", "http://a b", "http://[", "a..b"],
        [f"http://user:{SECRET}@head"],
    ],
)
def test_a_bad_address_is_named_but_never_quoted(written, tmp_path):
    options = read_options(configured(ray_dashboard_url=written), str(tmp_path))
    (problem,) = options.plan.problems
    assert (options.ray_dashboard, problem.source) == (None, "ResourceMonitor.ray_dashboard_url")
    assert SECRET not in problem.message


def trickle(handler):
    handler.reply(200, **{"Content-Length": None})
    while handler.wfile.write(b" "):
        time.sleep(0.05)


def endless(handler):
    handler.reply(200, **{"Content-Length": None})
    while handler.wfile.write(b" " * MIB):
        pass


def echo(handler):
    handler.wfile.write(handler.headers["Authorization"].encode() + b"\r\n\r\n")


FAULTS = {
    "silent": (lambda handler: handler.rfile.read(), "did not answer within 0.3 s"),
    "trickling": (trickle, "did not answer within 0.3 s"),
    "hanging up": (lambda _: None, "closed the connection"),
    "cut short": (lambda h: h.reply(200, b"{", **{"Content-Length": 9}), "closed the connection"),
    "refusing": (lambda h: h.reply(403, SECRET.encode()), "refused the request"),
    "redirecting": (lambda h: h.reply(302, Location=f"/{SECRET}"), "redirects"),
    "failing": (lambda h: h.reply(500, SECRET.encode()), "HTTP 500"),
    "oversized": (lambda h: h.reply(200, **{"Content-Length": GIB}), "larger than 64 MiB"),
    "endless": (endless, "larger than 64 MiB"),
    "no HTTP": (echo, "other than HTTP"),
    "a page": (b"<html>", "other than Ray's list"),
    "no text": (b"\xff\xfe", "other than Ray's list"),
    "other JSON": (b'{"data": {"summary": 3}}', "other than Ray's list"),
    "other nodes": (summary([{"id": 1}]), "other than Ray's list"),
    "deep": (b"[" * 100_000, "other than Ray's list"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_one_clear_error_after_one_request(fault):
    answer, words = FAULTS[fault]
    with StandIn(answer) as stand_in:
        patience = 0.3 if "within" in words else PATIENCE
        dashboard = Dashboard(parse_address(stand_in.url), {"RAY_AUTH_TOKEN": SECRET}, patience)
        with pytest.raises(DashboardError, match=words) as error:
            dashboard.read()
        eventually(lambda: len(stand_in.requests) == 1)
    assert SECRET not in str(error.value)


def test_a_node_that_has_stopped_reporting_loses_its_figures():
    clock, silent = Clock(), node(1)
    with StandIn(lambda handler: handler.reply(200, summary([node(0), silent]))) as stand_in:
        dashboard = Dashboard(parse_address(stand_in.url), clock=clock)
        for seconds, used in ((0, 16 * GIB), (29, 16 * GIB), (1, None)):
            clock.now += seconds
            assert [each.memory_used for each in dashboard.read()] == [16 * GIB, used]


def test_a_dashboard_that_is_down_or_not_secure():
    with pytest.raises(DashboardError, match="could not be reached"):
        Dashboard(parse_address(f"127.0.0.1:{free_port()}")).read()
    with StandIn(ONE_NODE) as stand_in, pytest.raises(DashboardError, match="could not be reached"):
        Dashboard(parse_address(stand_in.url.replace("http", "https"))).read()


def test_the_token_is_found_where_ray_keeps_it_and_withheld_once_it_is_unwanted(tmp_path):
    def needs(token):
        return lambda h: h.reply(200 if h.headers["Authorization"] == token else 401, ONE_NODE)

    with StandIn(needs(f"Bearer {SECRET}")) as stand_in:
        dashboard = Dashboard(parse_address(stand_in.url))
        with pytest.raises(DashboardError, match="asks for a token"):
            dashboard.read()
        (tmp_path / ".ray").mkdir()
        (tmp_path / ".ray/auth_token").write_text(f"\ufeff{SECRET}\r\n", "utf-8")
        assert len(dashboard.read()) == 1
        stand_in.answer = needs(None)
        with pytest.raises(DashboardError, match="refused"):
            dashboard.read()
        assert len(dashboard.read()) == len(dashboard.read()) == 1


@pytest.mark.parametrize(
    ("environment", "words"),
    [
        ({"RAY_AUTH_TOKEN": f"{SECRET}\nX: y"}, "one line"),
        ({"RAY_AUTH_TOKEN_PATH": "/no/such/file"}, "RAY_AUTH_TOKEN_PATH could not be read"),
    ],
)
def test_a_token_that_cannot_be_used_sends_nothing(environment, words):
    with StandIn(ONE_NODE) as stand_in, pytest.raises(DashboardError, match=words):
        Dashboard(parse_address(stand_in.url), environment).read()
    assert stand_in.requests == []


def test_all_clients_share_one_request_and_old_figures_are_not_passed_off_as_new():
    async def ask(clients=1):
        replies = await asyncio.gather(*(cluster.json() for _ in range(clients)))
        return json.loads(replies[-1])

    async def scenario():
        while (await ask(clients=50))["nodes"] is None:
            await asyncio.sleep(0.1)
        clock.now += 4.9
        await ask()
        assert len(stand_in.requests) == 1

        stand_in.answer = lambda h: released.wait(PATIENCE) and h.reply(200, ONE_NODE)
        clock.now += 0.1
        assert len((await ask(clients=50))["nodes"]) == 1
        clock.now += 60
        assert (await ask())["problems"][0]["message"] == "The dashboard has not answered yet."
        released.set()
        while (await ask())["nodes"] is None:
            await asyncio.sleep(0.01)
        assert len(stand_in.requests) == 2

    clock, released = Clock(), threading.Event()
    with StandIn(ONE_NODE) as stand_in:
        cluster = Cluster(
            Dashboard(parse_address(stand_in.url), {}), logging.getLogger("test"), clock
        )
        asyncio.run(scenario())
        cluster.close()
