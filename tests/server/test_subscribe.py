"""The `subscribe` websocket, on a real server. Its speed is in the benchmarks."""

import json
import signal
import time
from contextlib import suppress
from itertools import pairwise

import pytest
import websocket

from tests.support.server import API, LiveServer
from tests.support.subscriber import Subscriber
from tests.support.terminal import terminal
from tests.support.waiting import PATIENCE
from tests.support.workloads import HELPERS, MIB

# With these, a figure arrives only if something made the server sample it and send it.
NO_QUIET_SAMPLES = """
from jupyter_resource_monitor._sampling import sampler
sampler._QUIET_INTERVAL, sampler._BUSY_FOR_SECONDS = 10**6, 1.5
"""


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with LiveServer(folder, config=NO_QUIET_SAMPLES, env={"MEM_LIMIT": "1G"}) as live:
        yield live


def wait_for_silence(subscriber):
    deadline = time.monotonic() + PATIENCE
    with pytest.raises(websocket.WebSocketTimeoutException):  # noqa: PT012
        while time.monotonic() < deadline:
            subscriber.receive(timeout=2.5)


def held_by(message):
    return sum(kernel["memory"] or 0 for kernel in message["usage"]["kernels"])


@pytest.mark.slow
def test_a_subscriber_does_not_keep_sampling_quick_but_work_does(server, kernel):
    with terminal(server) as shell, Subscriber(server, "processes=true") as subscriber:
        assert subscriber.receive()["usage"].keys() == server.usage().keys()
        wait_for_silence(subscriber)
        shell.type("sleep 321\r")
        # While the command runs, samples go on after the terminal has fallen silent.
        for _ in range(5):
            subscriber.until(lambda message: "sleep 321" in json.dumps(message["processes"]))
        shell.type("\x03")
        wait_for_silence(subscriber)
        kernel.send("time.sleep(600)")
        subscriber.until(lambda message: message["usage"]["kernels"][0]["state"] == "busy")


def test_an_event_and_a_request_do_not_wait_for_the_interval(server, kernel):
    with Subscriber(server, f"interval=60&after={server.usage()['last_event_id'] or 0}") as slow:
        slow.receive()
        kernel.run("held = allocate(200)")
        server.fresh_usage()
        with suppress(websocket.WebSocketTimeoutException):
            while True:  # A busy machine can change the level of `slowdown`.
                assert slow.receive(timeout=1)["events"]
        slow.socket.send("")
        assert held_by(slow.receive()) > 200 * MIB

        kernel.run("more = allocate(560)")
        message = slow.until(lambda new: any(e["resource"] == "memory" for e in new["events"]))
        (event,) = (each for each in message["events"] if each["resource"] == "memory")
        assert message["usage"]["memory"]["level"] == event["level"] != "ok"


@pytest.mark.slow
def test_a_slow_reader_gets_the_latest_snapshot_and_every_event_once(server, kernel):
    with Subscriber(server) as subscriber:
        for size in (100, 200, 300):
            kernel.run(f"held = allocate({size})")
            server.fresh_usage()
        kernel.die("os._exit(3)")
        kernel.run(HELPERS + "held = allocate(400)")
        latest = server.fresh_usage()
        subscriber.receive()  # It was sent as the websocket opened.
        second = subscriber.receive()
        assert (second["usage"]["time"] >= latest["time"], held_by(second) > 400 * MIB) == (1, 1)
        assert subscriber.events == server.events()[: len(subscriber.events)]
        assert kernel.events("kernel_died")[0] in subscriber.events

    seen = subscriber.events[-1]["id"]
    missed = kernel.die("os._exit(4)")
    with Subscriber(server, f"after={seen}") as again:
        assert [each for each in again.receive()["events"] if "exit_code" in each] == [missed]
    # An ID from a server whose clock was ahead must not hide this server's events.
    with Subscriber(server, f"after={seen * 2}") as again:
        assert missed in again.receive()["events"]


def test_the_panels_rows_of_history_join_up(server, kernel):
    kernel.send("time.sleep(600)")
    with Subscriber(server, "history=true&interval=2") as subscriber:
        messages = [subscriber.receive() for _ in range(3)]
    assert not any("processes" in message for message in messages)
    parts = [message["history"]["time"] for message in messages]
    assert all(later[0] in earlier for earlier, later in pairwise(parts))
    times = sorted({time for part in parts for time in part})
    assert server.call(f"{API}history?since={times[0]}")["time"][: len(times)] == times


@pytest.mark.parametrize(
    "query",
    ["after=x", "after=-1", "interval=0", "interval=nan", "interval=61", "history=1", "cluster=x"],
)
def test_a_bad_parameter_is_refused_by_name(server, query):
    with pytest.raises(websocket.WebSocketBadStatusException) as refusal:
        Subscriber(server, query)
    assert refusal.value.status_code == 400
    assert json.loads(refusal.value.resp_body)["message"].startswith(query.partition("=")[0])


def test_a_page_of_another_origin_cannot_use_the_login_cookie(server):
    with Subscriber(server, header={}, cookie=server.login_cookie()) as own_page:
        assert own_page.receive()["usage"]["memory"]["limit"] == 1024 * MIB
    with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
        Subscriber(server, header={}, cookie=server.login_cookie(), origin="http://other.invalid")


def test_a_large_message_closes_only_its_own_websocket(server):
    with Subscriber(server) as rude, Subscriber(server) as other:
        rude.receive()
        rude.socket.send("x" * 5000)
        assert rude.close_code() == 1009
        assert other.receive()["usage"]["memory"]["used"]


def test_a_server_that_stops_says_so_before_it_closes_the_websocket(start_server):
    server = start_server()
    with Subscriber(server, "interval=60") as subscriber:
        subscriber.receive()
        server.send_signal(signal.SIGTERM)
        last = subscriber.until(lambda message: message["events"])
        assert (last["events"][-1]["type"], subscriber.close_code()) == ("server_stopping", 1001)


@pytest.mark.slow
def test_clients_that_hang_up_leave_nothing_behind(start_server):
    """One that leaves just as it answers a ping is the hard case."""
    server = start_server(config="import gc; gc.set_threshold(700, 2, 2)")
    for _ in range(300):
        with Subscriber(server) as subscriber:
            subscriber.socket.recv()
            subscriber.socket.recv_data(control_frame=True)
    server.stop()
    assert ("Task was destroyed" in server.log, server.our_tracebacks) == (False, [])
