"""What one round of the soak does to the server. Each trouble checks that it was noticed."""

import time
from itertools import pairwise

import pytest

from tests.guest.inside.limits import cpu_quota, memory_limit
from tests.support.gpus import GPU_IS_LOST, HANG
from tests.support.kernel import CellError
from tests.support.server import API
from tests.support.waiting import eventually
from tests.support.workloads import HELPERS, MIB

from .stops import stop_cells


def kernels_are_started_killed_and_restarted(victim):
    server = victim.server
    kernel = _kernel(server)
    server.call(API + "guard", "PUT", {"enabled": False})
    death = kernel.die("allocate(2000)")
    assert death["cause"] == "out_of_memory", death
    server.call(API + "guard", "PUT", {"enabled": True})
    assert kernel.die("import os; os.kill(os.getpid(), 9)")["signal"] == 9
    server.call(f"api/kernels/{kernel.id}/restart", "POST", {})
    eventually(kernel.answers)
    server.shut_down_kernels()


def the_guard_saves_a_kernel_which_is_then_inspected_and_freed(victim):
    server, kernel = victim.server, _kernel(victim.server)
    with pytest.raises(CellError, match="Cannot allocate memory"):
        kernel.run("answer = 42; held = [b'x' * (400 << 20)]; grow(held, 50)")
    kernel.run("del held[1:]")
    route = f"{API}kernels/{kernel.id}/"
    assert server.call(route + "inspect", "POST", {})["variables"][0]["names"] == ["held"]
    wanted = {"leftovers": ["traceback"], "variables": ["held"]}
    assert server.call(route + "free", "POST", wanted)["freed"] > 300 * MIB
    assert (kernel.run("answer"), bool(kernel.events("allocation_refused"))) == (42, True)
    server.shut_down_kernels()


def the_guard_stops_cell_after_cell(victim):
    victim.stops += stop_cells(victim.server, 12, seed=victim.stops.total())


def a_long_cell_shows_its_line(victim):
    kernel = _kernel(victim.server)
    cell = kernel.send("started = True\nwhile True: time.sleep(0.01)")
    eventually(lambda: (kernel.usage()["running"] or {}).get("line") == 2)
    victim.server.call(f"api/kernels/{kernel.id}/interrupt", "POST", {})
    with pytest.raises(CellError, match="KeyboardInterrupt"):
        kernel.wait(cell)
    victim.server.shut_down_kernels()


def a_notebook_is_suspended_and_restored(victim):
    _restore(victim.server, _suspend(victim.server))


def the_server_is_restarted(victim, *, is_killed):
    """What it kept on disk must reach the next server, whether or not it had time to stop."""
    server = victim.server
    save, events = _suspend(server), server.events("kernel_died")[:1]
    if is_killed:
        server.process.kill()
    server.stop()
    server.start()
    eventually(lambda: server.events("kernel_died")[:1] == events != [])
    assert server.call(API + "runs")["runs"]
    assert server.call(API + "history")["time"][0] < server.usage()["started_at"]
    _restore(server, save)


def the_guard_ends_a_kernel(victim):
    deaf = "signal.signal(signal.SIGINT, lambda *_: None)"
    runaway = "held = [allocate(500)]; grow(held, 50, take=reserve_and_fill)"
    death = _kernel(victim.server).die(f"{deaf}; {runaway}")
    assert death["ended_by_guard"], death
    victim.server.shut_down_kernels()


def short_lived_processes_come_in_storms(victim):
    kernel = _kernel(victim.server)
    kernel.run("os.system('for _ in $(seq 300); do sleep 0.5 & /bin/true; done; wait')")
    kernel.run("for pid in [fork() for _ in range(20)]: os.kill(pid, 9); os.waitpid(pid, 0)")
    eventually(lambda: kernel.usage()["process_count"] == 1)


def memory_stands_at_99_percent(victim):
    server = victim.server
    _kernel(server).run("held = allocate(400)")

    def fullness_after_resizing():
        limit = int(server.fresh_usage()["memory"]["used"] / 0.992) // 4096 * 4096
        with memory_limit(server, limit):
            memories = [server.fresh_usage()["memory"] for _ in range(4)]
        assert {(memory["limit"], memory["level"]) for memory in memories} == {(limit, "critical")}
        return min(memory["used"] / limit for memory in memories)

    eventually(lambda: fullness_after_resizing() >= 0.99, timeout=200)
    eventually(lambda: server.usage()["memory"]["limit"] == 800 * MIB)
    server.shut_down_kernels()


def a_busy_kernel_has_a_tenth_of_a_core(victim):
    server = victim.server
    _kernel(server).send("end = time.monotonic() + 20\nwhile time.monotonic() < end: pass")
    with cpu_quota(server, 0.1):
        eventually(lambda: server.usage()["cpu"]["level"] == "warning")
        assert server.fresh_usage()["cpu"]["limit"] == 0.1


def sources_fail_and_hang(victim):
    server, sound = victim.server, victim.ray.answer

    def troubled():
        usage = server.usage()
        assert usage["memory"]["used"] is not None
        return {problem["source"] for problem in usage["problems"]}

    for way, code, answer in (
        ("fail", GPU_IS_LOST, lambda handler: handler.reply(500)),
        ("hang", HANG, lambda _: time.sleep(25)),
    ):
        victim.driver.set(0, GetMemoryInfo=code)
        victim.ray.answer = answer
        with victim.switched(f"{way}-disk", f"{way}-setting"):
            eventually(
                lambda: {"nvml", "ResourceMonitor.mem_limit", str(server.root)} <= troubled()
            )
    victim.driver.set(0, GetMemoryInfo=0)
    victim.ray.answer = sound
    eventually(lambda: not troubled())


def the_sampler_itself_fails(victim):
    with victim.switched("fail-sampler"):
        eventually(lambda: "Sampling failed" in str(victim.server.usage()["problems"]))


def the_wall_clock_is_stepped(victim):
    server = victim.server
    for step in (-3600, 7200, -3600):
        time.clock_settime(time.CLOCK_REALTIME, time.time() + step)
        assert abs(server.fresh_usage()["time"] - time.time()) < 60
        assert all(a <= b for a, b in pairwise(server.call(API + "history")["time"]))
    assert all(a["id"] < b["id"] for a, b in pairwise(server.events()))


def _suspend(server):
    kernel = server.start_kernel("suspended.ipynb")
    kernel.run("rows = [bytes([n]) * 2**20 for n in range(50)]; same = rows")
    status, save = _when_idle(server, f"{API}kernels/{kernel.id}/save", {})
    assert (status, save.get("skipped")) == (200, []), save
    server.shut_down_kernels()
    return save


def _restore(server, save):
    kernel = server.start_kernel("suspended.ipynb")
    kernel.run("")
    status, result = _when_idle(server, f"{API}kernels/{kernel.id}/restore", {"id": save["id"]})
    assert (status, result.get("failed")) == (200, []), result
    assert kernel.run("same is rows, rows[49][-1]") == (True, 49)
    server.call(f"{API}saved/{save['id']}", "DELETE")
    server.shut_down_kernels()


def _when_idle(server, route, body):
    return eventually(lambda: (reply := server.request(route, "POST", body))[0] != 409 and reply)


def _kernel(server):
    kernel = server.start_kernel(f"{time.monotonic()}.ipynb")
    kernel.run(HELPERS)
    return kernel


TROUBLES = [
    kernels_are_started_killed_and_restarted,
    the_guard_saves_a_kernel_which_is_then_inspected_and_freed,
    the_guard_stops_cell_after_cell,
    a_long_cell_shows_its_line,
    a_notebook_is_suspended_and_restored,
    the_guard_ends_a_kernel,
    short_lived_processes_come_in_storms,
    memory_stands_at_99_percent,
    a_busy_kernel_has_a_tenth_of_a_core,
    sources_fail_and_hang,
    the_sampler_itself_fails,
    the_wall_clock_is_stepped,
]
