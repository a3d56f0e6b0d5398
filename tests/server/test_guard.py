"""What the guard does about growth that cannot be refused, under a declared limit.

Near the limit the cells grow slowly, so that a busy machine cannot change which step is taken.
"""

import shlex
import signal
import sys

import psutil
import pytest

from tests.support.inspection import Inside
from tests.support.kernel import CellError, KernelDiedError
from tests.support.server import API, LiveServer
from tests.support.terminal import terminal
from tests.support.waiting import eventually
from tests.support.workloads import HELPERS, MIB

from .test_allocation_check import IPYKERNEL

ENFORCED = """
c.ResourceMonitor.mem_limit = "600M"
c.ResourceMonitor.enforce_declared_limit = True
"""
DEAF = "signal.signal(signal.SIGINT, lambda *_: None)\n"


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    with LiveServer(tmp_path_factory.mktemp("server"), config=ENFORCED) as shared:
        yield shared


def runaway(server, until=10**6):
    """Code that jumps to 40 MiB under the limit, and then takes `until` MiB more."""
    room = server.fresh_usage()["memory"]["available"] // MIB
    return f"held = [allocate({room - 40})]; grow(held, 30, {until}, reserve_and_fill)\n"


def idle_notebook(server):
    kernel = server.start_kernel("old.ipynb")
    kernel.run(HELPERS + "held = allocate(150)")
    return kernel


def the_pause(server):
    (pause,) = eventually(lambda: server.usage()["guard"]["paused"] or None)
    return pause


def is_stopped(pid):
    return psutil.Process(pid).status() == psutil.STATUS_STOPPED


def told(kernel):
    return [event["type"].removeprefix("kernel_") for event in kernel.events()]


def paused_kernel(server, until=10**6):
    kernel = server.start_kernel("train.ipynb")
    kernel.run(HELPERS + "answer = 42")
    cell = kernel.send(DEAF + runaway(server, until))
    return kernel, cell, the_pause(server)


def test_a_loop_costs_a_cell_each_time_and_its_launcher_and_bystanders_are_left_alone(server):
    assert server.usage()["guard"]["protects"] is True
    bystander = server.start_kernel("big.ipynb")
    bystander.send(HELPERS + "held = allocate(250); time.sleep(600)")
    # Like `conda run`, this one dies of SIGINT.
    launcher = "import subprocess, sys; subprocess.run(sys.argv[1:])"
    server.add_kernelspec("wrapped", sys.executable, "-c", launcher, *IPYKERNEL)
    kernel = server.start_kernel(name="wrapped")
    kernel.run(HELPERS + "answer = 42; background = subprocess.Popen(['sleep', '600'])")
    eventually(lambda: (bystander.usage()["memory"] or 0) > 250 * MIB)
    for _ in range(2):
        with pytest.raises(CellError, match="KeyboardInterrupt"):
            kernel.run(runaway(server))
        assert kernel.stderr.startswith("The memory guard interrupted the kernel, because only 1")
        assert kernel.run("held.clear(); answer, background.poll()") == (42, None)
    events = [(event["type"], event["rule"]) for event in kernel.events()]
    assert events == [("kernel_interrupted", "memory_low")] * 2
    assert (bystander.events(), bystander.usage()["state"]) == ([], "busy")


def test_with_nothing_to_make_room_it_is_ended_at_once_and_xeus_is_not_interrupted(server):
    server.add_kernelspec("xeus", "sh", "-c", 'exec "$@"', "xpython", *IPYKERNEL)
    kernel = server.start_kernel(name="xeus")
    kernel.run(HELPERS)
    death = kernel.die(runaway(server))
    assert (told(kernel), death["rule"]) == (["died"], "no_room_to_make")
    assert kernel.last_words.startswith("The memory guard ended this kernel with ")


def test_a_paused_kernel_goes_on_when_another_is_shut_down(server):
    other = idle_notebook(server)
    kernel, cell, pause = paused_kernel(server, until=80)
    assert pause["paths"] == ["train.ipynb"]
    assert (pause["is_kernel"], pause["interrupted"]) == (True, True)
    assert (pause["room"]["kernel_id"], pause["room"]["memory"] > 150 * MIB) == (other.id, True)
    assert pause["ends_at"] - pause["since"] == pytest.approx(120)
    eventually(lambda: is_stopped(pause["pid"]) and kernel.usage()["paused"])
    server.call(f"api/kernels/{other.id}", "DELETE")
    kernel.wait(cell)
    assert "The memory guard paused the work" in kernel.stderr
    assert (kernel.run("answer"), told(kernel)) == (42, ["interrupted", "paused", "resumed"])
    assert kernel.events()[-1]["reason"] == "room"
    eventually(lambda: kernel.usage()["paused"] is False)


@pytest.mark.slow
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
    idle_notebook(server)
    kernel, cell, pause = paused_kernel(server)
    assert server.request(f"{API}guard/paused/{server.process.pid}", "DELETE")[0] == 404
    server.call(f"{API}guard/paused/{pause['pid']}", "DELETE")
    with pytest.raises(KernelDiedError):
        kernel.wait(cell)
    eventually(lambda: told(kernel) == ["interrupted", "paused", "died"])
    death = kernel.events()[-1]
    assert (death["cause"], death["rule"]) == ("out_of_memory", "user_asked")
    assert (death["limit"], death["last_memory"] > 250 * MIB) == (600 * MIB, True)
    later = kernel.die("import os; os.kill(os.getpid(), 9)")
    assert (later["cause"], later["ended_by_guard"]) == ("killed", False)


def test_its_users_interrupt_resumes_it(server, kernel):
    idle_notebook(server)
    heeds_the_second = "signal.signal(2, lambda *_: signal.signal(2, signal.default_int_handler))\n"
    cell = kernel.send(heeds_the_second + runaway(server))
    the_pause(server)
    server.call(f"api/kernels/{kernel.id}/interrupt", "POST", {})
    with pytest.raises(CellError, match="KeyboardInterrupt"):
        kernel.wait(cell)
    assert kernel.events("kernel_resumed")[0]["reason"] == "interrupted"


@pytest.mark.parametrize(
    ("route", "method"), [pytest.param("/restart", "POST", marks=pytest.mark.slow), ("", "DELETE")]
)
def test_a_restart_or_shutdown_leaves_nothing_paused_and_is_no_death(server, route, method):
    idle_notebook(server)
    kernel, _, pause = paused_kernel(server)
    server.call(f"api/kernels/{kernel.id}{route}", method, {} if route else None)
    assert not psutil.pid_exists(pause["pid"])
    assert server.fresh_usage()["guard"]["paused"] == []
    assert "died" not in told(kernel)


def test_switching_it_off_resumes_and_then_it_does_nothing(server):
    idle_notebook(server)
    kernel, cell, _ = paused_kernel(server, until=100)
    assert server.call(API + "guard", "PUT", {"enabled": False})["paused"] == []
    kernel.wait(cell)
    assert kernel.events()[-1]["reason"] == "guard_off"


def test_only_the_growing_child_is_ended_and_it_may_clean_up(server, kernel):
    kernel.run("answer = 42; clean_up = lambda *_: os._exit(os.mkdir('cleaned') or 1)")
    kernel.run(f"""def work():
    signal.signal(signal.SIGTERM, clean_up)
    while not os.path.exists("go"): time.sleep(0.05)
    {runaway(server)}""")
    pid = kernel.run("os.fork() or work()")
    eventually(lambda: kernel.usage()["state"] == "idle")
    (server.root / "go").touch()
    (event,) = eventually(lambda: kernel.events() or None)
    assert (event["type"], event["pid"], event["worker"]) == ("process_killed", pid, True)
    assert (event["ended_by_guard"], event["rule"]) == (True, "no_room_to_make")
    eventually((server.root / "cleaned").exists)
    assert kernel.run("answer") == 42


def test_a_job_that_ignores_sigterm_is_killed(server, kernel):
    deaf = "signal.signal(signal.SIGTERM, lambda *_: None); time.sleep(1)\n"
    (server.root / "deaf.py").write_text(HELPERS + deaf + runaway(server))
    kernel.run("job = subprocess.Popen([sys.executable, '-S', 'deaf.py'])")
    eventually(lambda: kernel.events("process_killed") or None)
    assert (kernel.run("job.wait()"), told(kernel)) == (-9, ["process_killed"])


def test_a_terminals_job_is_paused_without_its_shell_going_on_and_ctrl_c_ends_it(server):
    idle_notebook(server)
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


GROWS_ON_SIGUSR2 = """
import signal
held = []
signal.signal(signal.SIGUSR2, lambda *_: held.append(b"x" * 3 * 2**20))
"""


class TestOnServersOfTheirOwn:
    @pytest.mark.slow
    def test_output_is_kept_when_the_server_grows_for_another_reason(self, start_server):
        server = start_server(config=ENFORCED + GROWS_ON_SIGUSR2)
        kernel = server.start_kernel()
        kernel.run(HELPERS)
        kernel.send("time.sleep(2); print('x' * 2**22, flush=True); open('finished', 'w').close()")
        eventually(lambda: kernel.usage()["state"] == "busy")
        kernel.disconnect()
        eventually((server.root / "finished").exists)
        other = server.start_kernel("other.ipynb")
        other.run(HELPERS)
        other.run(f"held = allocate({server.fresh_usage()['memory']['available'] // MIB - 42})")
        while server.fresh_usage()["memory"]["available"] > 20 * MIB:
            server.process.send_signal(signal.SIGUSR2)
        assert told(kernel) == []

    def test_it_is_ended_soon_with_no_page_and_else_after_the_wait(self, start_server):
        server = start_server("--ResourceMonitor.guard_wait=7s", config=ENFORCED)
        idle_notebook(server)
        kernel = server.start_kernel()
        code = HELPERS + DEAF + "held = [allocate(230)]; grow(held, 60, take=reserve_and_fill)"
        # Like VS Code, the kernel's own connection is no page.
        assert kernel.die(code)["rule"] == "no_page"
        assert "The memory guard paused the work" in kernel.last_words
        server.usage()
        death = kernel.die(code)
        assert death["rule"] == "wait_over"
        assert death["time"] - death["last_memory_time"] >= 7

    @pytest.mark.slow
    def test_a_paused_kernel_is_not_culled(self, start_server):
        culling = "c.MappingKernelManager.update(cull_interval=1, cull_connected=True)\n"
        culling += "c.MappingKernelManager.update(cull_idle_timeout=600, cull_busy=True)\n"
        server = start_server("--ResourceMonitor.guard_wait=12s", config=ENFORCED + culling)
        server.add_kernelspec("soon-culled", *IPYKERNEL, metadata={"cull_idle_timeout": 8})
        idle_notebook(server)
        kernel = server.start_kernel(name="soon-culled")
        kernel.run("")  # Its own memory must be counted before the room is.
        kernel.send(HELPERS + DEAF + runaway(server))
        assert eventually(lambda: kernel.events("kernel_died") or None)[0]["rule"] == "wait_over"

    def test_an_orphan_goes_on_when_the_server_is_killed(self, start_server):
        server = start_server(config=ENFORCED)
        kernel = idle_notebook(server)
        script = HELPERS + "time.sleep(1)\n" + runaway(server, 80) + "time.sleep(600)"
        (server.root / "job.py").write_text(script)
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
        idle_notebook(server)
        kernel, cell, pause = paused_kernel(server, until=60)
        (tmp_path / "fail").touch()
        kernel.wait(cell)
        eventually(lambda: "ZeroDivisionError" in server.log)
        assert server.usage()["guard"]["protects"] is False
        (tmp_path / "fail").unlink()
        eventually(lambda: server.usage()["guard"]["protects"])
        kernel.run("held.clear()")
        kernel.send(DEAF + runaway(server))
        assert the_pause(server)["pid"] == pause["pid"]
        server.send_signal(signal.SIGTERM)
        assert server.process.wait(60) == 0
        assert not psutil.pid_exists(pause["pid"])
