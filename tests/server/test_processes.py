import json
import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from tests.support import openapi
from tests.support.server import API, CROWDED
from tests.support.terminal import terminal
from tests.support.waiting import eventually
from tests.support.workloads import HELPERS, MIB


def listing(server):
    return openapi.check("Processes", server.call(API + "processes"))


def find(server, where="processes", **fields):
    def search():
        return next(
            (each for each in listing(server)[where] if fields.items() <= each.items()), None
        )

    return eventually(search)


def stop(server, pid, start_time, query=""):
    return server.request(f"{API}processes/{pid}?start_time={start_time}{query}", "DELETE")[0]


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.fixture
def orphan(kernel):
    process = psutil.Process(kernel.run("orphan(200)"))
    yield process
    with suppress(psutil.NoSuchProcess):
        process.kill()


def test_every_kind_has_its_row_and_they_add_up(server, kernel, orphan):
    worker = kernel.run("fork(lambda: allocate(50))")
    with terminal(server) as shell:
        shell.type("sleep 601\r")
        job = find(server, "consumers", kind="terminal", command="sleep 601")
        assert job["terminal"] == shell.name
        stray = find(server, pid=orphan.pid)
        assert (stray["kind"], stray["paths"]) == ("background", ["train.ipynb"])
        assert stray["memory"] / MIB == pytest.approx(200, rel=0.05)
        assert stray["start_time"] == pytest.approx(orphan.create_time(), abs=0.02)
        assert find(server, pid=worker)["consumer_id"] == f"kernel:{kernel.id}"
        reply = listing(server)
        assert reply["consumers"][0]["kind"] == "background"
        assert sum(row["memory"] for row in reply["consumers"]) == reply["memory_used"]
        assert os.getpid() not in [process["pid"] for process in reply["processes"]]


def test_a_kernel_tells_whether_a_tab_has_it_and_since_when_it_is_idle(server, kernel):
    eventually(lambda: kernel.usage()["connections"] == 1)
    kernel.disconnect()
    eventually(lambda: kernel.usage()["connections"] == 0)
    since = eventually(lambda: kernel.usage()["idle_since"])
    assert server.fresh_usage()["kernels"][0]["idle_since"] == since


def test_a_command_line_is_listed_but_reaches_no_log_or_event(server, kernel):
    code = "held = b'x' * (1800 << 20); import time; time.sleep(600)"
    pid = kernel.run(
        f"subprocess.Popen([sys.executable, '-c', {code!r}, b'hunter2\\xff', 'y' * 9000]).pid"
    )
    eventually(lambda: "hunter2\ufffd" in find(server, pid=pid)["command"])
    assert len(find(server, pid=pid)["command"]) == 500
    eventually(lambda: server.usage()["memory"]["level"] == "critical")
    assert "hunter2" not in server.log + json.dumps([server.events(), server.usage()])


def test_the_list_is_bounded(server, kernel):
    kernel.run("subprocess.Popen('for _ in $(seq 600); do sleep 600 & done; wait', shell=True).pid")
    row = find(server, "consumers", kind="kernel", process_count=602)
    reply = listing(server)
    assert len(reply["processes"]) == 500
    assert reply["omitted"] >= row["process_count"] - 500


def test_stopping_is_polite_unless_forced(server, kernel, orphan):
    stubborn = psutil.Process(kernel.run("fork(lambda: signal.signal(15, signal.SIG_IGN))"))
    for process in (stubborn, orphan):
        assert stop(server, process.pid, process.create_time()) == 204
    eventually(lambda: has_ended(orphan))
    assert not has_ended(stubborn)
    assert stop(server, stubborn.pid, stubborn.create_time(), "&force=true") == 204
    assert kernel.run("os.wait()[1]") == signal.SIGKILL
    assert stop(server, stubborn.pid, find(server, kind="server")["start_time"]) == 404


def test_a_process_that_is_newer_than_the_lagging_figures_can_be_stopped(start_server):
    server = start_server(config=CROWDED)
    server.usage()
    child = psutil.Process(server.start_kernel().run(HELPERS + "fork()"))
    assert server.fresh_usage()["kernels"][0]["process_count"] is None
    assert stop(server, child.pid, child.create_time()) == 204
    eventually(lambda: has_ended(child))


def test_only_our_own_plain_processes_can_be_stopped(server, kernel, orphan):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as stranger:
        protected = [
            psutil.Process(pid)
            for pid in (stranger.pid, server.process.pid, kernel.run("os.getpid()"))
        ]
        assert [stop(server, p.pid, p.create_time(), "&force=true") for p in protected] == [403] * 3
        assert stop(server, orphan.pid, orphan.create_time() - 1) == 404, (
            "as if the PID were reused"
        )
        assert not any(map(has_ended, [*protected, orphan]))
        stranger.communicate(b"\n")


def test_the_real_kernel_behind_a_wrapper_script_cannot_be_stopped(server):
    script = f'{sys.executable} -m ipykernel_launcher -f "$0"; exit $?'
    server.add_kernelspec("wrapped", "sh", "-c", script, "{connection_file}")
    kernel = server.start_kernel(name="wrapped")
    processes = map(psutil.Process, kernel.run(HELPERS + "os.getpid(), fork()"))
    assert [stop(server, process.pid, process.create_time()) for process in processes] == [403, 204]


def test_an_orphan_is_not_laid_at_the_door_of_a_notebook_that_once_had_the_name(server, kernel):
    (session,) = server.call("api/sessions")
    server.fresh_usage()
    server.call(f"api/sessions/{session['id']}", "PATCH", {"path": "renamed.ipynb"})
    namesake = server.start_kernel("train.ipynb")
    pid = namesake.run(
        "import subprocess; int(subprocess.getoutput('sleep 600 >/dev/null 2>&1 & echo $!'))"
    )
    try:
        assert find(server, pid=pid)["kernel_id"] == namesake.id
    finally:
        os.kill(pid, signal.SIGKILL)


def test_a_pools_helpers_are_not_counted_as_workers(server, kernel):
    def counts():
        figures = kernel.usage()
        return figures["worker_count"], figures["program_count"]

    kernel.run(
        "from joblib import Parallel, delayed; Parallel(4)(delayed(abs)(n) for n in [1] * 8)"
    )
    eventually(lambda: counts() == (4, 0))
    kernel.run("import joblib.externals.loky as loky; loky.get_reusable_executor().shutdown()")
    kernel.run("subprocess.Popen('sleep 600; true', shell=True).pid")
    eventually(lambda: counts() == (0, 1))
    assert kernel.usage()["process_count"] > 3


def test_a_detached_childs_memory_is_told_apart(server, kernel):
    kernel.run("fork(lambda: allocate(50))")
    child = kernel.run("fork(lambda: (os.setsid(), allocate(200)))")
    try:
        eventually(lambda: 200 < (kernel.usage()["detached_memory"] or 0) / MIB < 240)
    finally:
        os.kill(child, signal.SIGKILL)


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (f"{sys.executable} -W ignore 'My Project/fit model.py'", "fit model.py"),
        (f"sh -c '{sys.executable} My*/fit*.py; true'", "fit model.py"),
        ("sh run.sh", "run.sh"),
    ],
)
def test_a_background_job_is_named_after_its_script(server, kernel, command, name):
    (server.root / "My Project").mkdir(exist_ok=True)
    (server.root / "My Project/fit model.py").write_text("import time; time.sleep(600)")
    (server.root / "run.sh").write_text(f"{sys.executable} My*/fit*.py; true")
    pid = kernel.run(f"int(subprocess.getoutput({command + ' >/dev/null 2>&1 & echo $!'!r}))")
    row = find(server, "consumers", pid=pid, process_count=1 + command.startswith("sh"))
    try:
        find(server, "consumers", pid=pid, program=name)
    finally:
        stop(server, pid, row["start_time"], "&tree=true")


ANOTHER_WEBSOCKET = """
from jupyter_server.services.kernels.connection.base import BaseKernelWebsocketConnection
class Silent(BaseKernelWebsocketConnection):
    async def connect(self): pass
    def disconnect(self): pass
    def handle_incoming_message(self, message): pass
c.ServerApp.kernel_websocket_connection_class = Silent
c.MappingKernelManager.cull_idle_timeout = 600
"""


def test_clients_of_another_websocket_are_counted_though_the_culler_ignores_them(start_server):
    server = start_server(config=ANOTHER_WEBSOCKET)
    kernel, other = server.start_kernel(), server.start_kernel("other.ipynb")
    kernel.send("")
    eventually(lambda: kernel.usage()["connections"] == 1)
    assert other.usage()["connections"] == 0
    assert eventually(lambda: server.usage()["culling"])["consumer"]["kernel_id"] == kernel.id
    kernel.disconnect()
    eventually(lambda: kernel.usage()["connections"] == 0)
