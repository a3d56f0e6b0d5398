"""The allocation check, in real kernels under a declared limit. tests/guest has real limits."""

import os
import re
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.support.kernel import CellError
from tests.support.server import API, LiveServer
from tests.support.waiting import eventually
from tests.support.workloads import GIB, HELPERS, MIB

ENFORCED = """
c.ResourceMonitor.mem_limit = "400M"
c.ResourceMonitor.enforce_declared_limit = True
"""
# Its pages are never touched, so that it is harmless where it is granted.
TOO_LARGE = "len(bytes(2**30))"
IPYKERNEL = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    with LiveServer(tmp_path_factory.mktemp("server"), config=ENFORCED) as shared:
        yield shared


def refuse(server, wanted):
    return server.call(API + "guard", "PUT", {"refuse_allocations": wanted})


def is_refused(kernel):
    with suppress(CellError):
        return kernel.run(TOO_LARGE) != GIB
    return "The memory guard refused 1 GiB" in kernel.stderr


def test_a_kernels_first_line_is_refused_and_every_client_is_told_why(server):
    kernel = server.start_kernel("train.ipynb")
    with pytest.raises(CellError, match="MemoryError"):
        kernel.run(f"answer = 42; {TOO_LARGE}")
    (event,) = eventually(lambda: kernel.events() or None)
    assert (event["type"], event["rule"]) == ("allocation_refused", "request_too_large")
    assert event["requested"] == pytest.approx(GIB, abs=100)
    assert 150 * MIB < event["available"] < 400 * MIB
    assert kernel.stderr == (
        f"The memory guard refused 1 GiB, because only {event['available'] / MIB:.0f} MiB was "
        "free. Your variables are safe.\n"
    )
    assert server.call(API + "guard")["checked_kernels"] == [kernel.id]
    assert kernel.run("answer") == 42
    server.call(f"api/kernels/{kernel.id}/restart", "POST", {})
    eventually(kernel.answers)
    assert is_refused(kernel)


MISTAKES = {
    "list(range(40_000_000))": "MemoryError",
    "p = []\nwhile True: p.append((0.5 * len(p),) * 30)": "MemoryError",
    "p = []\nwhile True: p.append(np.ones(2_000))": "MemoryError",
    "p = np.zeros((16000, 16000)); p += 1": "MemoryError",
    # After the loops above it lies in the heap, where it has to be copied in order to grow.
    "p = bytearray(100)\nwhile True: p += bytes(2**18); time.sleep(0.001)": "Memory|Keyboard",
    "p = list(threads.ThreadPoolExecutor(8).map(np.ones, [500_000] * 600))": "MemoryError",
    "with forks.Pool(2) as p: p.map(np.ones, [10**8])": "MemoryError",
}


def test_kernels_that_start_together_all_get_the_check_and_leave_nothing_behind(server):
    with ThreadPoolExecutor() as pool:
        ids = [*pool.map(lambda _: server.call("api/kernels", "POST", {})["id"], range(2))]
    eventually(lambda: set(server.call(API + "guard")["checked_kernels"]) >= set(ids))
    server.shut_down_kernels()
    eventually(lambda: server.usage() and not list(server.folder.glob("runtime/*.crash")))


def test_each_mistake_costs_one_cell(server):
    kernel = server.start_kernel()
    kernel.run("import concurrent.futures as threads, multiprocessing, numpy as np, time")
    kernel.run("answer = 42; forks = multiprocessing.get_context('fork')")
    for code, error in MISTAKES.items():
        with pytest.raises(CellError, match=error):
            kernel.run(code)
        assert kernel.stderr.count("The memory guard") == 1, code
        kernel.run("p = None")
        server.call(f"{API}kernels/{kernel.id}/free", "POST", {"leftovers": ["traceback"]})
    assert kernel.run("answer") == 42


@pytest.mark.parametrize(
    "code",
    [
        "with threads.ThreadPoolExecutor() as pool: pool.submit(grow, 0).result()",
        "pool = threads.ThreadPoolExecutor(); pool.submit(grow, 1).result()",
    ],
    ids=["within the cell", "after the cell"],
)
def test_a_pool_whose_threads_go_on_after_the_interrupt_costs_one_cell(kernel, code):
    """pandas reads a CSV file in this way: in blocks too small to refuse to just any library."""
    kernel.run("""
        import concurrent.futures as threads, ctypes, time
        libc, size, answer = ctypes.CDLL(None), 600_000, 42
        libc.malloc.restype = ctypes.c_void_p
        def grow(tries_again):
            for _ in range(1 + tries_again):
                while block := libc.malloc(size):
                    ctypes.memset(block, 1, size)
                    time.sleep(0.002)
                time.sleep(tries_again)
    """)
    # Python can be refused a small request while it handles the interrupt.
    with pytest.raises(CellError, match=r"KeyboardInterrupt|MemoryError"):
        kernel.run(code)
    assert kernel.run("pool.shutdown(); answer") == 42
    assert len(kernel.events("kernel_interrupted")) == 1


def test_a_loop_that_catches_the_errors_is_told_and_only_an_endless_one_is_interrupted(kernel):
    step = "\n    try: held.append(np.ones(10**6))\n    except: pass"
    kernel.run(f"import numpy as np; held = []\nfor _ in range(5000): {step}")
    assert kernel.stderr.endswith("so its results may be incomplete.\n")
    with pytest.raises(CellError, match="KeyboardInterrupt"):
        kernel.run(f"while True: {step}")
    assert [event["rule"] for event in kernel.events("kernel_interrupted")] == ["refusals_ignored"]


def test_each_cell_that_skips_what_was_refused_is_told_once_in_run_all(kernel):
    def skipping(gibibytes):
        step = f"try: bytes({gibibytes} << 30)\n    except Exception: continue"
        return f"for _ in range(2):\n    {step}"

    told = {kernel.send(code): [] for code in (skipping(1), skipping(2), "pass", skipping(3))}
    last = kernel.send("pass")
    while (message := kernel.receive())["parent_header"].get("msg_id") != last or (
        message["msg_type"] != "execute_input"
    ):
        if message["msg_type"] == "stream":
            sizes = re.findall(r"refused a request for (\d) GiB", message["content"]["text"])
            told[message["parent_header"]["msg_id"]] += sizes
    assert [*told.values()] == [["1"], ["2"], [], ["3"]]
    with pytest.raises(CellError, match="NameError"):
        kernel.run(f"{skipping(1)}\nresult")
    assert kernel.stderr.endswith("check its results.\n")
    assert kernel.events() == []


def test_work_that_fits_and_refusals_that_a_library_gets_round_go_untold(server, kernel):
    kernel.run(f"try: {TOO_LARGE}\nexcept MemoryError: pass")  # It must not be blamed below.
    # Arrow first asks for a reserve of 1 GiB.
    kernel.run("import pyarrow; pyarrow.allocate_buffer(2**20).size")
    with pytest.raises(CellError, match="MemoryError"):
        kernel.run("raise MemoryError")
    room = server.fresh_usage()["memory"]["available"] // MIB
    kernel.run(f"""
        import concurrent.futures as threads, mmap
        held = allocate({room - 60})
        try: mmap.mmap(-1, 80 << 20)
        except OSError: del held; mmap.mmap(-1, 80 << 20).close()
        len(list(threads.ThreadPoolExecutor(4).map(bytes, [40 << 20] * 50)))""")
    kernel.run(f"held = bytearray({room - 80} << 20); held += bytes(1); del held")
    kernel.run(f"held = allocate({room - 20}); time.sleep(0.3)")
    assert (kernel.events(), kernel.stderr) == ([], "")


def test_the_switches_and_a_cells_pass_take_effect_at_once(server, kernel):
    assert refuse(server, False)["checked_kernels"] == [kernel.id]
    assert not is_refused(kernel)
    refuse(server, True)
    assert is_refused(kernel)
    eventually(lambda: kernel.usage()["state"] == "idle")
    server.call(f"{API}guard/unchecked/{kernel.id}", "POST", {})
    assert not is_refused(kernel)
    eventually(lambda: server.fresh_usage()["kernels"][0]["state"] == "idle")
    assert is_refused(kernel)
    server.call(API + "guard", "PUT", {"enabled": False})
    assert not is_refused(kernel)


def test_it_passes_through_launchers_but_not_to_what_the_kernel_starts(server):
    # Like Go's and Java's programs, this one reserves much more than it uses.
    launcher = "import mmap, subprocess, sys; mmap.mmap(-1, 2**30); subprocess.call(sys.argv[1:])"
    argv = ["sh", "-c", '"$@"; exit $?', "sh", sys.executable, "-c", launcher, "env", *IPYKERNEL]
    server.add_kernelspec("wrapped", *argv, env={"LD_PRELOAD": "libm.so.6"})
    kernel = server.start_kernel(name="wrapped")
    assert is_refused(kernel)
    assert server.call(API + "guard")["checked_kernels"] == [kernel.id]
    kernel.run(HELPERS + "child = subprocess.getoutput('env; cat /proc/self/maps')")
    assert kernel.run("os.environ['LD_PRELOAD'], 'MONITOR_CHECK' in str(os.environ) + child") == (
        "libm.so.6",
        False,
    )
    assert kernel.run("'LD_PRELOAD=libm.so.6' in child and 'monitor-check' not in child") is True
    assert kernel.run("import resource; resource.getrlimit(resource.RLIMIT_DATA)") == (-1, -1)
    assert "ld.so" not in server.log


def test_an_abort_is_put_down_to_memory_only_after_a_refusal(server, kernel):
    kernel.run("import pyarrow; pyarrow.allocate_buffer(2**20).size")
    assert kernel.die("os.abort()")["cause"] == "crashed"
    death = kernel.die("import polars as pl; pl.int_range(10**9, eager=True).sum()")
    assert (death["cause"], death["allocation_refused"]) == ("out_of_memory", True)


def test_it_does_nothing_once_its_server_has_gone(start_server):
    server = start_server(config=ENFORCED)
    kernel = server.start_kernel()
    kernel.run(HELPERS)
    # A fork has the check too, and does not end with the server as its kernel does.
    pid = kernel.run(f"""
        def work():
            while not os.path.exists("gone"): time.sleep(0.05)
            open("granted", "w").write(str({TOO_LARGE}))
        pid = os.fork()
        if not pid: work(); os._exit(0)
        pid""")
    try:
        server.process.kill()
        server.process.wait()
        (server.root / "gone").touch()
        eventually((server.root / "granted").exists)
        eventually(lambda: (server.root / "granted").read_text() == str(GIB))
    finally:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


@pytest.mark.slow
def test_nothing_is_loaded_where_the_guard_is_off_and_cannot_be_switched_on(start_server):
    server = start_server(
        "--ResourceMonitor.guard=False", "--ResourceMonitor.allow_user_guard=False"
    )
    kernel = server.start_kernel()
    assert kernel.run("'_guard/check' in open('/proc/self/maps').read()") is False
    assert "GivingBack" not in kernel.run("repr(get_ipython().events.callbacks)")
    assert server.call(API + "guard")["checked_kernels"] == []


@pytest.mark.slow
def test_the_users_choice_outlives_the_server_unless_an_admin_forbids_it(start_server):
    server = start_server(config=ENFORCED)
    assert refuse(server, False)["enabled"] is True

    def after_restart(*flags):
        server.stop()
        server.command += flags
        server.start()
        return server.call(API + "guard")["refuse_allocations"]

    stored = server.folder / "data/resource_monitor_guard.json"
    good = '{"version": 1, "refuse_allocations": false}'
    assert (after_restart(), stored.read_text()) == (False, good)
    stored.write_text(good[:-3])
    assert (after_restart(), "resource_monitor_guard.json" in server.log) == (True, True)
    stored.write_text(good)
    assert after_restart("--ResourceMonitor.allow_user_guard=False") is True
    kernel = server.start_kernel()
    assert server.request(f"{API}guard/unchecked/{kernel.id}", "POST", {})[0] == 403
