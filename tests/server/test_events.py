import json
import os
import signal
import sys

import pytest
import websocket

from tests.support.server import API
from tests.support.waiting import PATIENCE, eventually
from tests.support.workloads import HELPERS, MIB


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import ctypes; ctypes.string_at(0)", ("crashed", 11, "SIGSEGV", None)),
        ("os._exit(3)", ("exited", None, None, 3)),
        ("os.kill(os.getpid(), 9)", ("killed", 9, "SIGKILL", None)),
    ],
)
def test_a_death_gives_its_cause_and_the_last_figures(server, kernel, code, expected):
    kernel.run("held = allocate(200)")
    server.fresh_usage()
    death = kernel.die(code)
    assert (death["cause"], death["signal"], death["signal_name"], death["exit_code"]) == expected
    assert (death["paths"], death["probably_out_of_memory"]) == (["train.ipynb"], False)
    assert death["peak_memory"] >= death["last_memory"] > 200 * MIB
    # On a busy machine a change of level can come at any time.
    last_id, later = server.usage()["last_event_id"], server.events(after=death["id"])
    assert last_id in [each["id"] for each in (death, *later)]
    assert {each["type"] for each in later} <= {"level_changed"}


@pytest.mark.slow
def test_a_sigterm_while_memory_is_short_is_probably_for_that_in_the_log_and_metrics_too(
    server, kernel
):
    kernel.run("held = allocate(1700)")
    server.fresh_usage()
    death = kernel.die("os.kill(os.getpid(), 15)")
    assert (death["cause"], death["probably_out_of_memory"]) == ("killed", True)
    assert f'cause=killed probably_out_of_memory=true kernel_id="{kernel.id}"' in server.log
    assert "_kernel_deaths_probably_out_of_memory_total 1.0" in server.call("metrics")


@pytest.mark.slow
def test_a_kernel_that_cannot_start_is_told_from_one_that_ended(server, kernel):
    assert [kernel.die("import os; os._exit(1)")["failed_to_start"] for _ in range(2)] == [
        False
    ] * 2
    server.add_kernelspec("broken", sys.executable, "-m", "no_such_module", "{connection_file}")
    broken = server.start_kernel("broken.ipynb", name="broken")
    eventually(lambda: broken.id not in [each["id"] for each in server.call("api/kernels")])
    assert {event["failed_to_start"] for event in broken.events("kernel_died")} == {True}


def test_listeners_hear_of_a_clean_stop(start_server):
    server = start_server()
    stream = websocket.create_connection(
        f"ws{server.url[4:]}api/events/subscribe?token={server.token}", timeout=PATIENCE
    )
    server.call("api/shutdown", "POST", {})
    while (event := json.loads(stream.recv())).get("type") != "server_stopping":
        pass
    stream.close()
    assert event["after_oom_kill"] is False


def test_an_asked_restart_or_shutdown_is_no_death(server, kernel):
    server.call(f"api/kernels/{kernel.id}/restart", "POST", {})
    kernel.disconnect()
    eventually(kernel.answers)
    # It ignores the request to stop, so Jupyter has to kill it.
    kernel.run(HELPERS + "for number in (2, 15): signal.signal(number, signal.SIG_IGN)")
    kernel.send("sum(range(10**12))")
    eventually(lambda: (kernel.usage()["cpu"] or 0) > 0.2)
    server.shut_down_kernels()
    server.fresh_usage()
    assert kernel.events() == []


def test_a_death_that_nobody_watches_reaches_jupyter_events_and_one_log_line(server):
    kernel = server.start_kernel("two\nlines.ipynb")
    pid = kernel.run("import os; os.getpid()")
    stream = websocket.create_connection(
        f"ws{server.url[4:]}api/events/subscribe?token={server.token}", timeout=PATIENCE
    )
    kernel.disconnect()
    os.kill(pid, signal.SIGKILL)
    while (event := json.loads(stream.recv())).get("type") != "kernel_died":
        pass
    stream.close()
    assert event["schema_id"] == "urn:jupyter-resource-monitor:event:v1"
    (line,) = [
        line for line in server.log.splitlines() if "kernel_died" in line and kernel.id in line
    ]
    assert r'cause=killed kernel_id="' in line
    assert r'paths=["two\nlines.ipynb"]' in line
    eventually(lambda: kernel.usage()["memory"])
    eventually(kernel.answers)


def test_each_crossing_is_one_event_that_names_the_biggest_consumer(server, kernel):
    after = server.fresh_usage()["last_event_id"] or 0
    for code, level in [("held = allocate(1600)", "warning"), ("held.close()", "ok")]:
        kernel.run(code)
        eventually(lambda level=level: server.fresh_usage()["memory"]["level"] == level)
    events = server.events("level_changed", after=after)
    up, down = (each for each in events if each["resource"] == "memory")
    assert (up["level"], down["level"]) == ("warning", "ok")
    assert (up["consumer"]["kind"], up["consumer"]["paths"]) == ("kernel", ["train.ipynb"])


def test_the_guard_is_on_but_leaves_a_declared_limit_alone(server, kernel):
    guard = server.usage()["guard"]
    assert (guard["enabled"], guard["protects"]) == (True, False)
    kernel.run("held = []; grow(held, 1000, until=2200)")
    assert kernel.events() == []


def test_an_admin_can_fix_the_guard(start_server):
    server = start_server("--ResourceMonitor.guard=yes", "--ResourceMonitor.allow_user_guard=False")
    status, reply = server.request(API + "guard", "PUT", {"enabled": False})
    assert (status, "allow_user_guard" in reply["message"]) == (403, True)
    guard = server.call(API + "guard")
    assert (guard["enabled"], guard["changeable"]) == (True, False)


def test_a_killed_server_is_reported_once_and_a_stopped_one_never(start_server):
    server = start_server(env={"MEM_LIMIT": "20M"})
    records = server.folder / "data/resource_monitor"
    first_id = eventually(lambda: server.usage()["last_event_id"])
    eventually(lambda: len(list(records.glob("*.json"))) == 1)
    server.process.kill()
    server.process.wait()
    server.start()
    (event,) = eventually(lambda: server.events("server_died") or None)
    assert (event["certain"], event["memory"]["level"]) == (True, "critical")
    assert event["id"] > first_id
    eventually(lambda: len(list(records.glob("*.json"))) == 1)
    server.stop()
    assert list(records.iterdir()) == []

    # A hub's local spawner stops a server with SIGINT, which a background job would ignore.
    server.command = ["env", "--default-signal=INT", *server.command]
    server.start()
    eventually(lambda: len(list(records.glob("*.json"))) == 1)
    server.send_signal(signal.SIGINT)
    server.process.wait()
    assert list(records.iterdir()) == []
