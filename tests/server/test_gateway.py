"""Kernels behind a real Kernel Gateway."""

import json
import subprocess
import sys
import time

import pytest
import websocket

from tests.support.gateway import LOAD, REPORT, Gateway, reports_until_rest
from tests.support.gpus import Driver
from tests.support.notebooks import notebook
from tests.support.server import LiveServer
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


def test_it_reports_against_its_own_limits_while_rest_shows_null(server):
    kernel = server.start_kernel("far.ipynb")
    kernel.run(HELPERS)
    *during, last = reports_until_rest(
        kernel, f"{LOAD}\nheld = allocate(850); fork(); time.sleep(3)"
    )
    assert during, "the cell that loads it is reported too"
    memory = last["memory"]
    assert (memory["limit"], memory["source"], memory["level"]) == (GIB, "environment", "warning")
    assert 850 * MIB < memory["used"] < 920 * MIB
    assert (last["gpus"][0]["memory_used"], last["beside_server"]) == (3 * GIB, False)
    usage = server.fresh_usage()
    (listed,) = usage["kernels"]
    assert (listed["remote"], listed["memory"], listed["cpu"]) == (True, None, None)
    assert (usage["problems"], usage["gpus"]) == ([], [])
    assert usage["memory"]["own"] < 200 * MIB
    assert server.call(f"api/metrics/v1/kernel_usage/get_usage/{kernel.id}")["content"] == {
        "reason": "remote"
    }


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
