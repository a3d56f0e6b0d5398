"""`refuse_allocations`, on real kernels with real RLIMIT_DATA."""

import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.kernel import CellError
from tests.support.server import API, LiveServer
from tests.support.tiers import require
from tests.support.waiting import eventually
from tests.support.workloads import GIB, HELPERS, MIB

pytestmark = pytest.mark.slow

ENFORCED = """
c.ResourceMonitor.mem_limit = "1G"
c.ResourceMonitor.enforce_declared_limit = True
"""
REFUSING = "c.ResourceMonitor.refuse_allocations = True\n"
LIMITS = "import resource; resource.getrlimit(resource.RLIMIT_DATA)"
NONE = (-1, -1)


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    with LiveServer(tmp_path_factory.mktemp("server"), config=ENFORCED + REFUSING) as shared:
        yield shared


def refuse(server, wanted):
    return server.call(API + "guard", "PUT", {"refuse_allocations": wanted})


def limits_of(pid):
    return resource.prlimit(pid, resource.RLIMIT_DATA)


def test_a_kernels_very_first_line_is_refused_and_the_variables_survive(server):
    kernel = server.start_kernel()
    with pytest.raises(CellError, match="MemoryError"):
        kernel.run("answer = 42; n = list(range(250_000_000))")
    with pytest.raises(CellError, match=r"MemoryError: Unable to allocate 1\.91 GiB"):
        kernel.run("import numpy as np; a = np.ones((16000, 16000))")
    assert (kernel.run("answer"), kernel.events()) == (42, [])


def test_the_cap_follows_what_is_free_and_what_was_only_reserved(server, kernel):
    other = server.start_kernel("other.ipynb")
    other.run(HELPERS + "held = allocate(600)")
    server.fresh_usage()
    with pytest.raises(CellError, match="Cannot allocate memory"):
        kernel.run("held = allocate(700)")
    other.run("held.close()")
    for _ in range(3):
        server.fresh_usage()
        kernel.run("globals().setdefault('untouched', []).append(mmap.mmap(-1, 700 << 20, 2))")
    server.fresh_usage()
    kernel.run("held = allocate(700)")


def test_children_and_orphans_lose_the_cap_and_switching_off_puts_all_back(server, kernel):
    assert eventually(lambda: (limits := kernel.run(LIMITS)) != NONE and limits)[1] == -1
    for pid in kernel.run("fork(), orphan(1)"):
        eventually(lambda pid=pid: limits_of(pid) == NONE)
        os.kill(pid, 9)
    assert refuse(server, False)["refuse_allocations"] is False
    assert kernel.run(LIMITS) == NONE
    refuse(server, True)
    assert kernel.run(LIMITS) != NONE
    server.call(API + "guard", "PUT", {"enabled": False})
    assert kernel.run(LIMITS) == NONE


@pytest.mark.parametrize("own", [500 * MIB, 50 * GIB])
def test_a_limit_that_the_user_set_is_never_raised_and_comes_back(server, kernel, own):
    kernel.run(f"import resource; resource.setrlimit(resource.RLIMIT_DATA, ({own}, {60 * GIB}))")
    server.fresh_usage()
    soft, hard = kernel.run(LIMITS)
    assert (soft == own, soft <= own, hard) == (own < GIB, True, 60 * GIB)
    refuse(server, False)
    assert kernel.run(LIMITS) == (own, 60 * GIB)


def test_the_kernel_behind_a_wrapper_script_is_the_one_that_is_capped(server):
    script = f'"{sys.executable}" -m ipykernel_launcher -f "$0"; exit $?'
    server.add_kernelspec("wrapped", "sh", "-c", script, "{connection_file}", language="python")
    kernel = server.start_kernel(name="wrapped")
    kernel.run("1")
    server.fresh_usage()
    with pytest.raises(CellError, match="MemoryError"):
        kernel.run("bytearray(2 << 30)")


def test_an_abort_is_put_down_to_memory_only_where_polars_was_refused(server, kernel):
    assert kernel.die("os.abort()")["cause"] == "crashed"
    kernel.run("import polars as pl")
    server.fresh_usage()
    death = kernel.die("pl.int_range(10**9, eager=True).sum()")
    assert (death["cause"], death["allocation_refused"]) == ("out_of_memory", True)


def test_the_users_choice_outlives_the_server_unless_an_admin_forbids_it(start_server):
    server = start_server(config=ENFORCED)
    assert server.start_kernel().run(LIMITS) == NONE
    assert refuse(server, True)["enabled"] is True

    def after_restart(*flags):
        server.stop()
        server.command += flags
        server.start()
        return server.call(API + "guard")["refuse_allocations"]

    assert after_restart() is True
    stored = server.folder / "data/resource_monitor_guard.json"
    good = stored.read_text()
    stored.write_text(good[:-3])
    assert (after_restart(), "resource_monitor_guard.json" in server.log) == (False, True)
    stored.write_text(good)
    assert after_restart("--ResourceMonitor.allow_user_guard=False") is False


def test_numpy_loads_with_64_cores_under_2_gib(start_server, tmp_path):
    require("many cores", "cc")
    shim, source = tmp_path / "cores.so", Path(__file__).with_name("many_cores.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", shim, source, "-ldl"], check=True)
    server = start_server(config=ENFORCED.replace("1G", "2G"), env={"LD_PRELOAD": str(shim)})
    started_before = server.start_kernel("before.ipynb")
    started_before.run("1")
    server.fresh_usage()
    refuse(server, True)
    count_threads = "import os, numpy as np; len(os.listdir('/proc/self/task'))"
    assert started_before.run(count_threads) > 64
    started_after = server.start_kernel("after.ipynb")
    assert started_after.run(count_threads) < 64
    with pytest.raises(CellError, match="MemoryError"):
        started_after.run("np.ones((18000, 18000))")
