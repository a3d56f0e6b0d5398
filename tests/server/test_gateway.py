"""Kernels behind a real Kernel Gateway."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import websocket

from tests.support.command import resources
from tests.support.gateway import LOAD, REPORT, Gateway, measure, reported, reports_until_rest
from tests.support.gpus import Driver
from tests.support.inspection import Inside
from tests.support.notebooks import notebook
from tests.support.server import API, LiveServer
from tests.support.tiers import require
from tests.support.waiting import eventually
from tests.support.workloads import GIB, HELPERS, MIB

pytestmark = pytest.mark.slow

CULL_SECONDS = 10
CULLING = [
    f"--MappingKernelManager.{setting}"
    for setting in (f"cull_idle_timeout={CULL_SECONDS}", "cull_interval=1", "cull_connected=True")
]


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    require("gateway")
    env = Driver(tmp_path_factory.mktemp("driver")).env | {"MEM_LIMIT": "1G"}
    prefix = ["env", *(f"{name}={value}" for name, value in env.items())]
    with Gateway(tmp_path_factory.mktemp("gateway"), kernel_prefix=prefix) as gateway:
        yield gateway


@pytest.fixture(scope="module")
def shared_server(gateway, tmp_path_factory):
    with LiveServer(tmp_path_factory.mktemp("server"), *gateway.flags) as server:
        yield server


@pytest.fixture
def culler(tmp_path):
    """Culls even kernels with a client connected, so the other tests are kept away from it."""
    require("gateway")
    with Gateway(tmp_path, *CULLING) as gateway:
        yield gateway


def model(gateway, kernel):
    return next((each for each in gateway.call("api/kernels") if each["id"] == kernel.id), None)


def test_one_request_measures_a_kernel_that_has_nothing_of_ours(server):
    kernel = server.start_kernel("far.ipynb")
    kernel.run(HELPERS)
    names = kernel.run("dir()")
    assert server.usage()["remote_kernels"] == []
    assert measure(server, kernel) == (200, {"started": True})
    assert reported(server, kernel)["state"] == "resting"
    assert set(kernel.run("dir()")) - set(names) == {"_2", "_i3"}

    kernel.send("held = allocate(850); fork(); time.sleep(600)")
    figures = reported(server, kernel, lambda each: each["memory"]["level"] == "warning")
    memory, (gpu,) = figures["memory"], figures["gpus"]
    assert (figures["state"], memory["limit"], memory["source"]) == ("live", GIB, "environment")
    assert (gpu["memory_used"], figures["problems"]) == (3 * GIB, [])
    reported(server, kernel, lambda each: 850 * MIB < each["memory"]["used"] < 930 * MIB)
    usage = server.fresh_usage()
    (listed,) = usage["kernels"]
    assert (listed["remote"], listed["state"], listed["memory"]) == (True, "busy", None)
    assert (usage["problems"], usage["gpus"], usage["memory"]["own"] < 200 * MIB) == ([], [], True)
    assert server.call(f"api/metrics/v1/kernel_usage/get_usage/{kernel.id}")["content"] == {
        "reason": "remote"
    }

    metric = f'jupyter_resource_remote_memory_limit_bytes{{kernel_id="{kernel.id}"}} 1.07'
    assert metric in server.call("metrics")
    history = server.call(f"{API}history?kernel_id={kernel.id}")
    assert max(filter(None, history["memory_used"])) > 850 * MIB
    (rise,) = (e for e in server.events("level_changed") if e["subject"] == kernel.id)
    assert (rise["resource"], rise["level"]) == ("remote_memory", "warning")
    top = resources("top", JUPYTER_RUNTIME_DIR=str(server.folder / "runtime"), COLUMNS="100").stdout
    assert re.search(r"far.ipynb, on its own machine\nMemory .* of 1 GiB +WARNING", top), top


def test_each_cell_of_a_run_all_gets_its_own_figures_and_variables_are_listed(server):
    kernel = server.start_kernel()
    kernel.run(HELPERS)
    measure(server, kernel)
    cells = ["a = b'x' * (200 << 20)", "len(b'x' * (400 << 20))", "del a", "b = b'x' * (90 << 20)"]
    kernel.wait([kernel.send(each) for each in cells][-1])
    runs = eventually(lambda: len(runs := kernel.runs()[1:]) == 4 and runs)
    assert [run["memory_change"] / MIB for run in runs] == pytest.approx([200, 0, -200, 90], abs=5)
    assert runs[1]["memory_needed"] / MIB == pytest.approx(400, abs=5)

    inside = Inside(server, kernel)
    assert inside.variables()["b"]["size"] == pytest.approx(90 * MIB, rel=0.01)
    held = reported(server, kernel)["memory"]["used"]
    assert inside.free("b")["freed"] == pytest.approx(90 * MIB, rel=0.3)
    reported(server, kernel, lambda each: each["memory"]["used"] < held - 80 * MIB)


def test_a_busy_kernel_is_measured_from_its_next_cell_and_after_a_restart(server):
    kernel = server.start_kernel()
    kernel.request("kernel_info_request", {})
    cell = kernel.send("import time; time.sleep(6)")
    eventually(lambda: kernel.usage()["running"])
    assert measure(server, kernel) == (200, {"started": False})
    kernel.wait(cell)
    assert kernel.run("get_ipython().execution_count") == 3
    reported(server, kernel)

    server.call(f"api/kernels/{kernel.id}/restart", "POST", {})
    eventually(lambda: server.usage()["remote_kernels"] == [])
    kernel.disconnect()
    eventually(kernel.answers)
    reported(server, kernel)
    assert kernel.events() == []


def test_a_setting_measures_all_from_their_first_cell(gateway, start_server):
    server = start_server(*gateway.flags, "--ResourceMonitor.measure_remote_kernels=True")
    kernel = server.start_kernel()
    kernel.request("kernel_info_request", {})
    while kernel.receive()["msg_type"] != "kernel_info_reply":
        pass
    kernel.run("held = b'x' * (200 << 20)")
    (run,) = eventually(lambda: kernel.runs() or None)
    assert run["memory_change"] == pytest.approx(200 * MIB, rel=0.05)
    assert server.our_tracebacks == []


@pytest.mark.parametrize(
    ("tool", "status", "words"), [("newest-kernel", 200, "started"), ("old-kernel", 422, "3.10")]
)
def test_other_pythons(gateway, server, tool, status, words):
    python = Path(__file__).parents[2] / ".tools" / tool / "bin/python"
    require("another Python", str(python))
    gateway.add_kernelspec(
        tool, str(python), "-Im", "ipykernel_launcher", "-f", "{connection_file}"
    )
    kernel = server.start_kernel(name=tool)
    kernel.run("")
    reply = measure(server, kernel)
    assert (reply[0], words in str(reply[1])) == (status, True)
    assert kernel.run("1 + 1") == 2


def test_with_no_client_a_cell_is_followed_to_its_death(server):
    kernel = server.start_kernel("far.ipynb", "reporting")
    kernel.run(HELPERS)
    kernel.send("time.sleep(3); held = allocate(900); time.sleep(2); os.kill(os.getpid(), 9)", "c1")
    eventually(lambda: kernel.usage()["running"])
    kernel.disconnect()
    (death,) = eventually(lambda: kernel.events("kernel_died") or None)
    assert (death["cause"], death["probably_out_of_memory"]) == ("unknown", True)
    assert (death["paths"], death["cell_id"], death["limit"]) == (["far.ipynb"], "c1", GIB)
    assert (death["last_memory"] > 900 * MIB, kernel.runs()[-1]["status"]) == (True, "died")
    assert server.fresh_usage()["remote_kernels"] == []
    eventually(kernel.answers)
    assert len(kernel.events("kernel_died")) == 1


def test_an_exit_and_an_unheard_death_are_not_put_down_to_memory(gateway, server):
    kernel = server.start_kernel(name="reporting")
    kernel.run(HELPERS + "held = allocate(900)")
    kernel.send("exit()")
    (death,) = eventually(lambda: kernel.events("kernel_died") or None)
    assert (death["cause"], death["probably_out_of_memory"], death["line"]) == ("exited", False, 1)

    kernel.disconnect()
    eventually(kernel.answers)
    pid = kernel.run(HELPERS + "held = allocate(900); os.getpid()")
    reported(server, kernel, lambda each: each["memory"]["level"] != "ok")
    kernel.disconnect()
    eventually(lambda: model(gateway, kernel)["connections"] == 0)
    os.kill(pid, signal.SIGKILL)
    eventually(lambda: len(kernel.events("kernel_died")) == 2)
    death = kernel.events("kernel_died")[-1]
    assert (death["cause"], death["probably_out_of_memory"]) == ("unknown", False)
    eventually(kernel.answers)


@pytest.mark.parametrize(("count", "size", "away"), [(30, 10, 2), (30, 10, 9), (100, 70_000, 9)])
def test_a_client_that_drops_and_returns_loses_no_output(server, count, size, away):
    kernel = server.start_kernel(name="reporting")
    kernel.run("import time")
    cell = kernel.send(f"""
        time.sleep(1)
        for n in range({count}):
            print(n, "x" * {size}, flush=True); time.sleep(0.1)
    """)
    while kernel.receive()["msg_type"] != "execute_input":
        pass
    kernel.disconnect(to_return=True)
    time.sleep(away)
    kernel.request("kernel_info_request", {})
    text = ""
    while not text.rstrip("x \n").endswith(str(count - 1)):
        message = kernel.receive()
        if message["parent_header"].get("msg_id") == cell:
            text += message["content"].get("text", "")
    assert [int(line.split()[0]) for line in text.splitlines()] == list(range(count))


def test_a_bad_report_costs_only_itself(server):
    forger, honest = (server.start_kernel(name="reporting") for _ in range(2))
    honest.run("1")
    forger.run(f"""
        import time
        kernel = get_ipython().kernel
        good = get_ipython().resource_monitor_reporter.report_now()
        get_ipython().extension_manager.unload_extension("jupyter_resource_monitor")
        def send(report): kernel.session.send(kernel.iopub_socket, "{REPORT}", report)
        for number in range(500): send(good | {{"memory": good["memory"] | {{"used": number}}}})
    """)
    reported(server, forger, lambda each: each["memory"]["used"] == 499)
    forger.run("""
        for bad in [{}, {"version": 2}, {"memory": 3}, {"gpus": [7]}, {"padding": "x" * 10**6}]:
            send(good | bad if bad else bad); time.sleep(0.1)
    """)
    assert (server.fresh_usage()["problems"], reported(server, honest)["state"]) == ([], "resting")
    assert reported(server, forger)["memory"]["used"] == 499


def test_a_kernel_behind_a_launcher_turns_out_to_be_remote(start_server):
    server = start_server()
    launcher = ["env", "-i", "MEM_LIMIT=1G", f"HOME={server.folder}", sys.executable]
    server.add_kernelspec("ssh", *launcher, "-m", "ipykernel_launcher", "-f", "{connection_file}")
    kernel, local = server.start_kernel(name="ssh"), server.start_kernel("near.ipynb")
    local.run(LOAD)
    assert measure(server, local)[0] == 404
    kernel.run(f"{HELPERS}\n{LOAD}\nheld = allocate(900)")
    reported(server, kernel, lambda each: each["memory"]["level"] != "ok")
    assert [each["remote"] for each in server.usage()["kernels"]] == [True, False]
    assert measure(server, kernel)[0] == 200
    death = kernel.die("os._exit(255)")
    assert (death["remote"], death["probably_out_of_memory"], death["limit"]) == (True, True, GIB)
    kernel.run("1")
    reported(server, kernel)
    assert (len(kernel.events()), server.our_tracebacks) == (1, [])


def test_a_measured_kernel_with_no_client_is_culled_by_default_rules(tmp_path):
    with (
        Gateway(tmp_path / "gateway", *CULLING[:2]) as gateway,
        LiveServer(tmp_path, *gateway.flags) as server,
    ):
        kernel = server.start_kernel()
        kernel.run("import time")
        measure(server, kernel)
        kernel.send("time.sleep(2)")
        eventually(lambda: kernel.usage()["running"])
        kernel.disconnect()
        eventually(lambda: server.usage() and model(gateway, kernel) is None, timeout=60)
        assert [run["status"] for run in kernel.runs()] == ["ok", "ok"]


def test_a_long_cell_stays_busy_and_the_idle_kernel_is_then_culled(culler, start_server):
    server = start_server(*culler.flags)
    kernel = server.start_kernel(name="reporting")
    kernel.run("")
    # Its nested cells, one of them empty, must neither end the reports nor keep them going.
    nested = "get_ipython().run_cell(''); get_ipython().run_cell('1;')"
    kernel.send(f"{nested}\nimport time; time.sleep(600)")
    eventually(lambda: model(culler, kernel)["execution_state"] == "busy")
    until, reports = time.monotonic() + CULL_SECONDS + 2, 0
    while time.monotonic() < until or reports < 5:
        reports += kernel.receive()["msg_type"] == REPORT
        assert model(culler, kernel)["execution_state"] == "busy"

    server.call(f"api/kernels/{kernel.id}/interrupt", "POST", {})
    while kernel.receive()["content"].get("running") is not False:
        pass
    with pytest.raises(websocket.WebSocketTimeoutException):  # noqa: PT012
        while True:
            assert kernel.receive(timeout=2)["msg_type"] != REPORT
    eventually(lambda: server.usage() and model(culler, kernel) is None)
    assert f"Culling 'idle' kernel 'reporting' ({kernel.id})" in culler.log


def test_a_cell_that_captures_its_output_reports_too(server):
    kernel = server.start_kernel(name="reporting")
    kernel.run(HELPERS)
    kernel.send("%%capture\nheld = allocate(500); time.sleep(600)")
    figures = reported(server, kernel, lambda each: each["memory"]["used"] > 500 * MIB)
    assert figures["state"] == "live"


def test_a_new_client_that_comes_as_a_cell_ends_does_not_hide_that_end(server):
    kernel = server.start_kernel(name="reporting")
    kernel.run("import time")
    for step in range(10):
        kernel.send("time.sleep(0.5)")
        while kernel.receive()["msg_type"] != "execute_input":
            pass
        kernel.disconnect()
        time.sleep(0.46 + step * 0.005)
        kernel.request("kernel_info_request", {})
        eventually(lambda step=step: len(kernel.runs()) == step + 2)
    assert {run["status"] for run in kernel.runs()} == {"ok"}


def test_a_slow_hook_of_another_extension_loses_no_report(server):
    kernel = server.start_kernel(name="reporting")
    kernel.run(
        "import time; get_ipython().events.register('pre_run_cell', lambda _: time.sleep(1))"
    )
    assert any(report["running"] for report in reports_until_rest(kernel, "time.sleep(3)"))


def test_it_can_be_reloaded_and_unloaded(server):
    kernel = server.start_kernel(name="reporting")
    threads = "import threading; sum(t.name == 'resource-monitor' for t in threading.enumerate())"
    assert reports_until_rest(kernel, LOAD.replace("%", "%re"))
    eventually(lambda: kernel.run(threads) == 1)
    kernel.send(LOAD.replace("%", "%un"))
    while not (report := kernel.receive()["content"]).get("unloaded"):
        pass
    assert (report["version"], report["running"]) == (1, False)
    eventually(lambda: kernel.run(threads) == 0)


def test_a_notebook_that_is_run_with_no_page_gains_no_output(tmp_path):
    path = tmp_path / "batch.ipynb"
    path.write_text(json.dumps(notebook(LOAD, "import time; time.sleep(2)")))
    command = [sys.executable, "-m", "jupyter", "execute", "--inplace", path]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert [cell["outputs"] for cell in json.loads(path.read_text())["cells"]] == [[], []]
    assert REPORT not in done.stderr + path.read_text()
