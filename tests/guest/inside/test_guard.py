"""The guard as installed, under a real limit whose OOM kill would take the whole server on v2."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.kernel import CellError
from tests.support.server import LiveServer
from tests.support.waiting import eventually
from tests.support.workloads import HELPERS, MIB

from .limits import V2, limit_file

DEAF = "signal.signal(signal.SIGINT, lambda *_: None)\n"


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    prefix = ["confine", "--memory", "800M", *["--oom-group"] * V2, "--"]
    flag = "--ResourceMonitor.guard_wait=1"
    with LiveServer(tmp_path_factory.mktemp("server"), flag, prefix=prefix) as shared:
        yield shared
        counter = limit_file(shared, "memory", f"task/memory.{'events' if V2 else 'oom_control'}")
        assert "oom_kill 0" in counter.read_text()


def nearly_fill(server, kernel, leaving=60):
    room = server.fresh_usage()["memory"]["available"] // MIB
    kernel.run(f"answer = 42; held = [allocate({room - leaving})]")


@pytest.mark.essential
def test_a_mistake_costs_a_cell_and_a_loop_that_goes_on_costs_only_its_kernel(server, kernel):
    bystander = server.start_kernel("other.ipynb")
    bystander.run("answer = 42")
    nearly_fill(server, kernel)
    for code, error in {
        "bytes(2**27)": "MemoryError",
        "while True: held.append((0.5 * len(held),) * 30)": "MemoryError",
        "grow(held, 30, take=reserve_and_fill)": "KeyboardInterrupt",
    }.items():
        with pytest.raises(CellError, match=error):
            kernel.run(code)
        assert kernel.run("del held[1:]; answer") == 42
    death = kernel.die(DEAF + "grow(held, 30, take=reserve_and_fill)")
    assert (death["cause"], death["rule"]) == ("out_of_memory", "no_room_to_make")
    assert (bystander.run("answer"), bystander.events()) == (42, [])


def test_a_cell_that_writes_to_dev_shm_is_interrupted(server, kernel):
    nearly_fill(server, kernel, leaving=100)
    try:
        with pytest.raises(CellError, match="KeyboardInterrupt"):
            kernel.run("""
                block = bytes(2**20)
                with open("/dev/shm/filler", "wb") as file:
                    while True: file.write(block); time.sleep(0.02)
            """)
    finally:
        os.unlink("/dev/shm/filler")
    assert kernel.run("answer") == 42


def test_a_strangers_growth_into_the_margin_touches_no_kernel(server, kernel):
    nearly_fill(server, kernel, leaving=100)
    cell = kernel.send("while not os.path.exists('done'): time.sleep(0.1)")
    room = server.fresh_usage()["memory"]["available"] // MIB
    members = limit_file(server, "memory", "task/cgroup.procs")
    join = f"open('{members}', 'w').write(str(os.getpid()))\n"
    code = HELPERS + join + f"held = []; grow(held, 40, until={room - 10}); time.sleep(600)"
    with subprocess.Popen([sys.executable, "-S", "-c", code]) as stranger:
        try:
            eventually(lambda: server.usage()["memory"]["available"] < 14 * MIB)
            (server.root / "done").touch()
            kernel.wait(cell)
        finally:
            stranger.kill()
    assert kernel.events() == []


@pytest.mark.slow
@pytest.mark.only_v2
def test_on_a_full_machine_a_program_that_grows_faster_is_left_to_linux(tmp_path):
    with LiveServer(tmp_path) as server:
        kernel = server.start_kernel()
        kernel.run(HELPERS)
        room = server.fresh_usage()["memory"]["available"] // MIB
        code = HELPERS + f"held = [allocate({room - 200})]; print(flush=True); grow(held, 30)"
        with subprocess.Popen([sys.executable, "-S", "-c", code], stdout=subprocess.PIPE) as other:
            other.stdout.readline()
            cell = kernel.send("held = []\nwhile not os.path.exists('done'): grow(held, 5, 1)")
            assert other.wait() == -9
        (server.root / "done").touch()
        kernel.wait(cell)
        assert kernel.events() == []


@pytest.mark.slow
def test_a_pause_outlasts_the_loading_of_a_page(tmp_path):
    prefix = ["confine", "--memory", "800M", *["--oom-group"] * V2, "--"]
    with LiveServer(tmp_path, app="jupyterlab", prefix=prefix) as server:
        static = Path(sys.prefix, "share/jupyter/lab/static")
        largest = sorted(static.glob("*.js"), key=lambda path: path.stat().st_size)[-30:]
        page = ["lab", "lab/api/settings", "api/kernelspecs", "api/sessions", "api/contents"]
        page += [f"static/lab/{path.name}" for path in largest]

        def load_page():
            with ThreadPoolExecutor(6) as browser:
                list(browser.map(server.call, page))

        load_page()
        other, kernel = server.start_kernel("old.ipynb"), server.start_kernel()
        other.run(HELPERS + "held = allocate(200)")
        kernel.run(HELPERS)
        nearly_fill(server, kernel)
        cell = kernel.send(DEAF + "grow(held, 30, 100, reserve_and_fill)")
        eventually(lambda: server.usage()["guard"]["paused"] or None)
        load_page()
        load_page()
        assert len(server.fresh_usage()["guard"]["paused"]) == 1
        server.call(f"api/kernels/{other.id}", "DELETE")
        kernel.wait(cell)
        assert kernel.run("answer") == 42
