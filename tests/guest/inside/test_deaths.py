"""Real OOM kills, and deaths that only look like them."""

import os
import select
import subprocess
import sys

import pytest

from tests.support.server import NO_GUARD, LiveServer
from tests.support.waiting import PATIENCE, eventually
from tests.support.workloads import HELPERS, MIB

from .oom_scenes import SCENES

ROUNDS = int(os.environ.get("OOM_ROUNDS", "1"))


@pytest.mark.only_v2
@pytest.mark.parametrize("scene", SCENES * ROUNDS)
def test_an_oom_kill_is_rightly_explained(server, kernel, scene):
    scene(server, kernel, server.fresh_usage()["last_event_id"] or 0)


@pytest.mark.only_v1
def test_a_bus_error_in_a_full_dev_shm_is_put_down_to_that(server, kernel):
    subprocess.run(["mount", "-n", "-o", "remount,size=8M", "/dev/shm"], check=True)
    try:
        eventually(lambda: any(disk["limit"] == 8 * MIB for disk in server.usage()["disks"]))
        death = kernel.die("""
            from multiprocessing.shared_memory import SharedMemory
            block = SharedMemory(create=True, size=16 << 20)
            for place in range(0, block.size, 4096): block.buf[place] = 1
        """)
        assert (death["signal_name"], death["full_disk"]) == ("SIGBUS", "/dev/shm")
    finally:
        subprocess.run("rm -f /dev/shm/*; mount -n -o remount,size=400M /dev/shm", shell=True)


@pytest.mark.only_v1
def test_a_stop_that_answers_an_oom_kill_is_logged_and_told_by_the_next_server(tmp_path):
    """By default systemd sends SIGTERM to the rest of a unit as soon as one member is killed."""
    with LiveServer(tmp_path, NO_GUARD, prefix=["confine", "--memory", "500M", "--"]) as server:
        kernel = server.start_kernel("train.ipynb")
        pid = kernel.run(HELPERS + "os.getpid()")
        kernel.send("grow([], 100)")
        os.close(select.select([os.pidfd_open(pid)], [], [], PATIENCE)[0][0])
        server.stop()
        assert "kernel_died cause=out_of_memory" in server.log
        server.start()
        (event,) = eventually(lambda: server.events("server_died") or None)
    assert (event["stopped_after_oom_kill"], event["kernels"][0]["paths"]) == (
        True,
        ["train.ipynb"],
    )
    assert 0 < event["server_memory"] < event["kernels"][0]["memory"]


def test_a_worker_is_killed_and_the_kernel_lives(kernel):
    worker = kernel.run("worker = fork(lambda: grow([], 300)); os.waitpid(worker, 0); worker")
    (event,) = eventually(lambda: kernel.events("process_killed") or None)
    assert (event["pid"], event["paths"], event["limit"]) == (worker, ["train.ipynb"], 800 * MIB)
    assert kernel.events("kernel_died") == []


def test_a_plain_sigkill_straight_after_an_oom_kill_does_not_claim_it(kernel):
    death = kernel.die("fork(lambda: grow([], 300)); os.kill(os.getpid(), 9)")
    assert (death["cause"], death["signal"]) == ("killed", 9)
    assert len(kernel.events("process_killed")) == 1


@pytest.mark.essential
def test_one_huge_allocation_is_explained_and_later_deaths_are_not_blamed_on_it(server, kernel):
    assert kernel.die("allocate(2000)")["cause"] == "out_of_memory"
    assert kernel.die("import ctypes; ctypes.string_at(0)")["cause"] == "crashed"
    assert kernel.die("import os; os._exit(3)")["exit_code"] == 3
    server.call(f"api/kernels/{kernel.id}/restart", "POST", {})
    eventually(kernel.answers)
    server.fresh_usage()
    assert [event["type"] for event in kernel.events()] == ["kernel_died"] * 3


@pytest.mark.only_v1
def test_a_kernel_behind_a_wrapper_script(server):
    script = f'{sys.executable} -m ipykernel_launcher -f "$0"; exit $?'
    server.add_kernelspec("wrapped", "sh", "-c", script, "{connection_file}")
    kernel = server.start_kernel(name="wrapped")
    death = kernel.die(HELPERS + "grow([], 300)")
    assert (death["cause"], death["exit_code"]) == ("out_of_memory", 137)
    assert kernel.events("process_killed") == []


@pytest.mark.only_v2
def test_a_kill_of_the_whole_group_is_reported_by_the_next_server(tmp_path):
    prefix = ["confine", "--memory", "500M", "--oom-group", "--container", "--"]
    with LiveServer(tmp_path, NO_GUARD, prefix=prefix) as server:
        assert server.usage()["memory"]["oom_group"] is True
        server.start_kernel("train.ipynb").send(HELPERS + "grow([], 60)")
        assert server.process.wait(120) == -9
        server.start()
        (event,) = eventually(lambda: server.events("server_died") or None)
    assert (event["certain"], event["memory"]["limit"]) == (True, 500 * MIB)
    assert event["memory"]["used"] > 350 * MIB
    assert event["kernels"][0]["paths"] == ["train.ipynb"]
