"""The guard as installed, under a real limit whose OOM kill would take the whole server on v2."""

import os
import subprocess
import sys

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
                with open("/dev/shm/filler", "wb") as file:
                    while True: file.write(bytes(2**20)); time.sleep(0.02)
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
