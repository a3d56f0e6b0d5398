"""Every step of the guard, on real kernels under a declared limit. tests/guest has real limits.

Near the limit the cells grow slowly, so that a busy machine cannot change which step is taken.
"""

import shlex
import socket
import sys
import time
from urllib.parse import urlsplit

import psutil
import pytest

from tests.support.inspection import Inside
from tests.support.kernel import CellError, KernelDiedError
from tests.support.server import API, LiveServer
from tests.support.terminal import terminal
from tests.support.waiting import eventually
from tests.support.workloads import HELPERS, MIB

ENFORCED = """
c.ResourceMonitor.mem_limit = "900M"
c.ResourceMonitor.enforce_declared_limit = True
"""
DEAF = "signal.signal(signal.SIGINT, lambda *_: None)\n"


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    with LiveServer(tmp_path_factory.mktemp("server"), config=ENFORCED) as shared:
        yield shared


def runaway(server, until=10**6):
    """Code that jumps to 60 MiB under the limit, and then takes `until` MiB more."""
    room = server.fresh_usage()["memory"]["available"] // MIB
    return f"held = [allocate({room - 60})]; grow(held, 30, until={until})\n"


def the_pause(server):
    (pause,) = eventually(lambda: server.usage()["guard"]["paused"] or None)
    return pause


def is_stopped(pid):
    return psutil.Process(pid).status() == psutil.STATUS_STOPPED


def told(kernel):
    return [event["type"].removeprefix("kernel_") for event in kernel.events()]


def paused_kernel(server, path="train.ipynb", until=10**6):
    kernel = server.start_kernel(path)
    kernel.run(HELPERS + "answer = 42")
    cell = kernel.send(DEAF + runaway(server, until))
    return kernel, cell, the_pause(server)


def test_a_loop_costs_a_cell_each_time_and_a_busy_bystander_is_left_alone(server, kernel):
    assert server.usage()["guard"]["protects"] is True
    bystander = server.start_kernel("big.ipynb")
    bystander.run(HELPERS + "held = allocate(450)")
    bystander.send("time.sleep(600)")
    kernel.run("answer = 42")
    for _ in range(2):
        with pytest.raises(CellError, match="KeyboardInterrupt"):
            kernel.run(runaway(server))
        assert kernel.run("held.clear(); answer") == 42
    events = kernel.events()
    assert [event["type"] for event in events] == ["kernel_interrupted"] * 2
    assert all(event["memory"]["used"] > 0.96 * event["limit"] for event in events)
    assert (bystander.events(), bystander.usage()["state"]) == ([], "busy")


def test_a_cell_that_jumps_to_96_percent_and_forks_a_pool_is_left_alone(server, kernel):
    memory = server.fresh_usage()["memory"]
    room = (memory["limit"] * 0.96 - memory["used"]) // MIB
    kernel.run(f"held = allocate({room}); time.sleep(1); held.close()")
    kernel.run("held = allocate(500); workers = [fork() for _ in range(4)]; time.sleep(2)")
    assert kernel.events() == []


def test_the_traceback_of_an_interrupt_cannot_cost_the_variables(server, kernel):
    # IPython needs about 50 MiB to show a frame of this module.
    filler = "".join(f"def f{n}(a): return [{'a + 1, ' * 6}]\n" for n in range(1500))
    (server.root / "large.py").write_text(filler + "def call(work): work()\n")
    kernel.run("import large, resource; answer = 42")
    server.fresh_usage()
    kernel.run(f"def work():\n    global held; {runaway(server)}")
    with pytest.raises(CellError, match="KeyboardInterrupt"):
        kernel.run("large.call(work)")
    assert told(kernel) == ["interrupted"]
    assert kernel.run("answer") == 42
    eventually(lambda: kernel.run("resource.getrlimit(resource.RLIMIT_DATA)") == (-1, -1))


def test_a_paused_kernel_goes_on_when_another_is_shut_down(server):
    other = server.start_kernel("old.ipynb")
    other.run(HELPERS + "held = allocate(300)")
    kernel, cell, pause = paused_kernel(server, until=150)
    assert (pause["paths"], pause["is_kernel"], pause["interrupted"]) == (
        ["train.ipynb"],
        True,
        True,
    )
    assert pause["ends_at"] - pause["since"] == pytest.approx(120)
    eventually(lambda: is_stopped(pause["pid"]) and kernel.usage()["paused"])
    server.call(f"api/kernels/{other.id}", "DELETE")
    kernel.wait(cell)
    assert (kernel.run("answer"), told(kernel)) == (42, ["interrupted", "paused", "resumed"])
    assert kernel.events()[-1]["reason"] == "room"
    eventually(lambda: kernel.usage()["paused"] is False)


def test_freeing_memory_in_another_kernel_resumes_a_paused_one(server):
    other = Inside(server, server.start_kernel("old.ipynb"))
    other.run("globals().update({f'v{n}': [n] for n in range(30_000)})")  # It is costly to count.
    with pytest.raises(CellError):
        other.run("(lambda data: 1 / 0)(b'x' * 200 * 2**20)")
    kernel, cell, _ = paused_kernel(server, until=100)
    assert "traceback" in other.leftovers()
    other.free(leftovers=["traceback"])
    kernel.wait(cell)
    assert eventually(lambda: told(kernel) == ["interrupted", "paused", "resumed"])
    assert len(server.events("kernel_interrupted", after=kernel.events()[0]["id"])) == 0


def test_its_user_can_end_it_and_the_death_is_explained(server):
    kernel, cell, pause = paused_kernel(server)
    assert server.request(f"{API}guard/paused/{server.process.pid}", "DELETE")[0] == 404
    server.call(f"{API}guard/paused/{pause['pid']}", "DELETE")
    with pytest.raises(KernelDiedError):
        kernel.wait(cell)
    eventually(lambda: told(kernel) == ["interrupted", "paused", "died"])
    death = kernel.events()[-1]
    assert (death["cause"], death["ended_by_guard"]) == ("out_of_memory", True)
    assert (death["limit"], death["last_memory"] > 700 * MIB) == (900 * MIB, True)
    later = kernel.die("import os; os.kill(os.getpid(), 9)")
    assert (later["cause"], later["ended_by_guard"]) == ("killed", False)


def test_its_users_interrupt_resumes_it(server, kernel):
    heeds_the_second = "signal.signal(2, lambda *_: signal.signal(2, signal.default_int_handler))\n"
    cell = kernel.send(heeds_the_second + runaway(server))
    the_pause(server)
    server.call(f"api/kernels/{kernel.id}/interrupt", "POST", {})
    with pytest.raises(CellError, match="KeyboardInterrupt"):
        kernel.wait(cell)
    assert kernel.events("kernel_resumed")[0]["reason"] == "interrupted"


@pytest.mark.parametrize(("route", "method"), [("/restart", "POST"), ("", "DELETE")])
def test_a_restart_or_shutdown_leaves_nothing_paused_and_is_no_death(server, route, method):
    kernel, _, pause = paused_kernel(server)
    server.call(f"api/kernels/{kernel.id}{route}", method, {} if route else None)
    assert not psutil.pid_exists(pause["pid"])
    assert server.fresh_usage()["guard"]["paused"] == []
    assert "died" not in told(kernel)


def test_switching_it_off_resumes_and_then_it_does_nothing(server):
    kernel, cell, _ = paused_kernel(server, until=100)
    assert server.call(API + "guard", "PUT", {"enabled": False})["paused"] == []
    kernel.wait(cell)
    assert kernel.events()[-1]["reason"] == "guard_off"


def test_only_the_growing_child_is_ended(server, kernel):
    kernel.run("answer = 42")
    # In a session of its own, the interrupt does not reach it.
    kernel.run(f"def work():\n    os.setsid(); time.sleep(4); {runaway(server)}")
    kernel.run("import threading; threading.Thread(target=fork, args=[work]).start()")
    pause = the_pause(server)
    assert (pause["kernel_id"], pause["is_kernel"], pause["interrupted"]) == (
        kernel.id,
        False,
        False,
    )
    server.call(f"{API}guard/paused/{pause['pid']}", "DELETE")
    (event,) = eventually(lambda: kernel.events("process_killed") or None)
    assert (event["pid"], event["ended_by_guard"], event["worker"]) == (pause["pid"], True, True)
    assert kernel.run("answer") == 42


def test_a_terminals_job_is_paused_without_its_shell_going_on_and_ctrl_c_ends_it(server):
    (server.root / "job.py").write_text(HELPERS + runaway(server))
    with terminal(server) as shell:
        shell.type(f"{shlex.quote(sys.executable)} job.py && true; touch went-on\r")
        pause = the_pause(server)
        assert (pause["program"], pause["kernel_id"]) == ("job.py", None)
        assert pause["terminal"] is not None
        server.fresh_usage()
        assert is_stopped(pause["pid"])
        assert not (server.root / "went-on").exists()
        shell.type("\x03")
        eventually(lambda: not psutil.pid_exists(pause["pid"]))
        shell.type("touch still-works\r")
        eventually((server.root / "still-works").exists)
    assert server.events("process_resumed")[-1]["reason"] == "interrupted"


def test_output_that_piles_up_for_a_closed_tab_is_discarded_and_the_cell_goes_on(server, kernel):
    room = server.fresh_usage()["memory"]["available"] // MIB
    kernel.run(f"held = allocate({room - 90})")
    kernel.send("""
        # Not print(), whose text IPython keeps too.
        k = get_ipython().kernel
        time.sleep(2)
        for _ in range(300):
            k.session.send(k.iopub_socket, "stream", {"name": "stdout", "text": "x" * 2**19})
            time.sleep(0.02)
        open("finished", "w").close()
    """)
    eventually(lambda: kernel.usage()["state"] == "busy")
    kernel.disconnect()
    eventually((server.root / "finished").exists)
    assert set(told(kernel)) == {"output_discarded"}
    assert server.fresh_usage()["memory"]["available"] > 0


@pytest.mark.slow
class TestOnServersOfTheirOwn:
    def test_it_is_ended_after_the_wait_and_is_not_culled_meanwhile(self, start_server):
        culling = "c.MappingKernelManager.update(cull_interval=1, cull_connected=True)\n"
        culling += "c.MappingKernelManager.update(cull_idle_timeout=8, cull_busy=True)\n"
        server = start_server("--ResourceMonitor.guard_wait=12s", config=ENFORCED + culling)
        kernel = server.start_kernel()
        death = kernel.die(HELPERS + DEAF + "held = [allocate(700)]; grow(held, 40)")
        assert death["ended_by_guard"] is True
        assert death["time"] - death["last_memory_time"] >= 12

    def test_a_pause_outlasts_a_little_growth_past_the_limit_but_not_much(self, start_server):
        server = start_server(config=ENFORCED)
        kernel, _, pause = paused_kernel(server)
        with socket.create_connection(("127.0.0.1", urlsplit(server.url).port)) as upload:
            # The server keeps what it has read of a request, and so grows by what is sent.
            upload.sendall(
                f"PUT /api/contents/large.txt?token={server.token} HTTP/1.1\r\n"
                f"Host: 127.0.0.1\r\nContent-Length: {400 * MIB}\r\n\r\n".encode()
            )
            used = 0
            while used < pause["limit"] + 2 * MIB:
                upload.sendall(bytes(8 * MIB))
                usage = server.fresh_usage()
                assert usage["guard"]["paused"] == [pause]
                used = usage["memory"]["used"]
            upload.sendall(bytes(80 * MIB))
            eventually(lambda: told(kernel) == ["interrupted", "paused", "died"])

    def test_with_no_page_open_it_is_ended_without_the_wait(self, start_server):
        server = start_server("--ResourceMonitor.guard_wait=1h", config=ENFORCED)
        kernel = server.start_kernel()
        kernel.run(HELPERS)
        kernel.send(DEAF + "time.sleep(2); held = [allocate(700)]; grow(held, 40)")
        time.sleep(1)
        kernel.disconnect()
        (death,) = eventually(lambda: kernel.events("kernel_died") or None)
        assert death["ended_by_guard"] is True

    def test_an_orphan_goes_on_when_the_server_is_killed(self, start_server):
        server = start_server(config=ENFORCED)
        kernel = server.start_kernel()
        kernel.run(HELPERS)
        (server.root / "job.py").write_text(HELPERS + runaway(server, 80) + "time.sleep(600)")
        kernel.run("os.system(f'setsid {sys.executable} job.py &')")
        job = psutil.Process(the_pause(server)["pid"])
        try:
            eventually(lambda: is_stopped(job.pid))
            server.process.kill()
            eventually(lambda: not is_stopped(job.pid))
        finally:
            job.kill()

    def test_an_error_of_ours_resumes_it_and_a_clean_stop_ends_it(self, start_server, tmp_path):
        faulty = f"""
import os
from jupyter_resource_monitor._guard.headroom import HeadroomReader
read = HeadroomReader.read
HeadroomReader.read = lambda *args: 1 / 0 if os.path.exists("{tmp_path}/fail") else read(*args)
"""
        server = start_server(config=ENFORCED + faulty)
        kernel, cell, pause = paused_kernel(server, until=100)
        (tmp_path / "fail").touch()
        kernel.wait(cell)
        eventually(lambda: "ZeroDivisionError" in server.log)
        (tmp_path / "fail").unlink()
        kernel.run("held.clear()")
        kernel.send(DEAF + runaway(server))
        assert the_pause(server)["pid"] == pause["pid"]
        server.process.terminate()
        assert server.process.wait(60) == 0
        assert not psutil.pid_exists(pause["pid"])
