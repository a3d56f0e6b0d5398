"""The server's record of cells: what each took, the line that it is on, and where it failed."""

import json
import os
import signal

import pytest

from tests.support.kernel import CellError, KernelDiedError
from tests.support.server import API
from tests.support.waiting import eventually
from tests.support.workloads import HELPERS, MIB

SECRET = "hunter2"


def shown(kernel, **wanted):
    """Waits until the running cell has these fields."""

    def check():
        running = kernel.usage()["running"]
        assert running
        assert {name: running[name] for name in wanted} == wanted
        return running

    return eventually(check, every=0.3)


def interrupt(server, kernel, cell):
    server.call(f"api/kernels/{kernel.id}/interrupt", "POST", {})
    with pytest.raises(CellError, match="KeyboardInterrupt"):
        kernel.wait(cell)


def test_each_cell_of_a_run_all_gets_its_own_figures(server, kernel):
    # The short sleeps keep a loaded machine's late readings away from the cells' work.
    work = ["held = allocate(200)", "time.sleep(1.5)", "held.close()", "1 / 0"]
    cells = [f"time.sleep(0.3); {each}; time.sleep(0.3)  # {SECRET}" for each in work]

    def run_all():
        sent = [kernel.send(code, f"cell-{number}") for number, code in enumerate(cells)]
        with pytest.raises(CellError):
            kernel.wait(sent[-1])
        runs = kernel.runs()[-4:]
        changes = [run["memory_change"] for run in runs[:3]]
        for change, true in zip(changes, [200, 0, -200], strict=True):
            assert change is None or abs(change / MIB - true) < 10, runs
        assert None not in changes[::2]
        return runs

    runs = eventually(run_all)
    assert [run["cell_id"] for run in runs] == [f"cell-{number}" for number in range(4)]
    assert [run["status"] for run in runs] == ["ok", "ok", "ok", "error"]
    assert runs[1]["end"] - runs[1]["start"] > 2
    assert runs[1]["peak_memory"] > 200 * MIB
    eventually(lambda: kernel.usage()["last_run"] == runs[-1])
    of_notebook = server.call(f"{API}runs?path=train.ipynb&since={runs[-1]['end']}")
    assert of_notebook == {"runs": runs[-1:], "paths": {kernel.id: ["train.ipynb"]}}
    assert SECRET not in json.dumps([runs, server.usage()]) + server.log
    assert server.request(f"{API}kernels/unknown/runs")[0] == 404


@pytest.mark.parametrize(
    ("code", "wanted"),
    [
        ("\n\nx = 1\n!echo \\\n  a\ntime.sleep(600)", {"line": 6, "waiting_for": "sleep"}),
        ("\n%%time\n\nx = 1\nwhile True: pass", {"line": 5, "waiting_for": None}),
        ("import queue\nqueue.Queue().get()", {"call": "queue.get", "waiting_for": "lock"}),
        pytest.param("%%capture\nx = 1\ntime.sleep(600)", {"line": 3}, marks=pytest.mark.slow),
        pytest.param(
            "import asyncio\nawait asyncio.sleep(0)\nawait asyncio.sleep(0)\nwhile True: pass",
            {"line": 4},
            marks=pytest.mark.slow,
        ),
        pytest.param(
            "import socket\ns = socket.create_server(('127.0.0.1', 0))\n"
            "socket.create_connection(s.getsockname()).recv(1)",
            {"line": 3, "waiting_for": "network"},
            marks=pytest.mark.slow,
        ),
        pytest.param(
            "subprocess.run(['sleep', '600'])",
            {"call": "subprocess.run", "waiting_for": "child"},
            marks=pytest.mark.slow,
        ),
    ],
)
def test_the_line_and_the_wait(server, kernel, code, wanted):
    kernel.send(code, "cell")
    shown(kernel, cell_id="cell", execution_count=2, **wanted)
    server.call(f"api/kernels/{kernel.id}/interrupt", "POST", {})


def test_a_function_of_another_cell_and_the_lines_of_a_finished_run(server, kernel):
    kernel.wait(kernel.send("\ndef score(row):\n    time.sleep(600)", "defines"))
    cell = kernel.send("import pandas as pd\npd.Series([1]).apply(score)")
    inside = shown(kernel, line=2, call="pandas.apply")["inside"]
    assert (inside["cell_id"], inside["execution_count"], inside["line"]) == ("defines", 2, 3)
    interrupt(server, kernel, cell)
    run = eventually(lambda: (last := kernel.runs()[-1])["status"] == "interrupted" and last)
    assert 2 in [each["line"] for each in run["lines"]]


def test_a_cell_that_holds_the_gil_from_its_start_is_still_found(kernel):
    pid = kernel.run("sys.setswitchinterval(1000); os.getpid()")  # Its messages may never leave.
    kernel.send("x = 1", "first")
    kernel.send("x = 2\nwhile True: pass", "second")
    shown(kernel, cell_id="second", execution_count=4, line=2)
    os.kill(pid, signal.SIGINT)


def test_a_prompt_that_cannot_be_answered_names_its_command(server, kernel):
    kernel.send("!touch a && rm -i a")
    shown(kernel, waiting_for="input", waiting_program="rm", line=1)
    server.call(f"api/kernels/{kernel.id}/interrupt", "POST", {})


@pytest.mark.parametrize(
    ("task", "is_lost"),
    [
        ("os._exit(1)", True),
        ("threading.Event().wait()", False),
    ],
)
@pytest.mark.slow
def test_a_pool_that_has_lost_a_worker(server, kernel, task, is_lost):
    kernel.send(f"""
        import multiprocessing, threading
        def work(_): {task}
        subprocess.run("true")
        with multiprocessing.get_context("fork").Pool(2) as pool: pool.map(work, [1])
    """)
    since = shown(kernel, waiting_for="child", line=5)["since"]
    if not is_lost:
        eventually(lambda: server.usage()["time"] > since + 12)
    shown(kernel, lost_worker=is_lost)


def test_what_a_cell_prints_or_raises_is_not_mistaken(server, kernel):
    with pytest.raises(CellError):
        kernel.run("\nraise ValueError(b'\\xff'.decode(errors='surrogateescape'))")
    assert server.fresh_usage()["problems"] == []
    assert kernel.runs()[-1]["status"] == "error"
    in_a_fork = "os._exit(faulthandler.is_enabled())"
    code = f"import faulthandler\nos.fork() or {in_a_fork}\nos.wait()[1], faulthandler.is_enabled()"
    assert kernel.run(code) == (0, True)


@pytest.mark.slow
def test_a_queued_cell_is_not_taken_for_the_one_that_awaits_its_function(server, kernel):
    defines = "import asyncio\nasync def work(): time.sleep(5)"
    kernel.run(defines)
    kernel.send("await asyncio.gather(work())", "awaits")
    kernel.wait(kernel.send(defines, "defines"))
    seconds = {run["cell_id"]: run["end"] - run["start"] for run in kernel.runs()}
    assert seconds["awaits"] >= 5


def death_in_run_all(kernel, *cells):
    for number, code in enumerate(cells, 1):
        kernel.send(code, f"cell-{number}")
    with pytest.raises(KernelDiedError):
        kernel.wait("a cell that was never sent")
    return eventually(lambda: kernel.events("kernel_died") or None)[-1]


def test_a_crash_names_its_cell_its_line_and_its_module(server, kernel):
    death = death_in_run_all(kernel, "1", f"\nimport ctypes\nctypes.string_at(0) # {SECRET}", "3")
    where = [death[name] for name in ("cell_id", "execution_count", "line", "crashed_in")]
    assert where == ["cell-2", 3, 3, "ctypes"]
    assert [run["status"] for run in kernel.runs()] == ["ok", "ok", "died"]
    assert SECRET not in json.dumps(death) + server.log
    server.shut_down_kernels()
    eventually(lambda: server.usage() and not list(server.folder.glob("runtime/*.crash")))


def test_exit_in_run_all_is_blamed_on_its_own_cell(kernel):
    death = death_in_run_all(kernel, "1", "print('exit')\nexit()", "3", "4")
    assert (death["cause"], death["cell_id"], death["line"]) == ("exited", "cell-2", 2)


@pytest.mark.slow
def test_recursion_is_found_in_the_cell_that_defines_it(kernel):
    defines = "sys.setrecursionlimit(10**8)\ndef down(n):\n    return max(map(down, [n]))"
    death = death_in_run_all(kernel, defines, "down(0)")
    assert (death["deep_recursion"], death["cell_id"], death["line"]) == (True, "cell-1", 3)


def test_a_kernel_keeps_its_own_startup_file_and_gets_no_trace_of_ours(server, tmp_path):
    (own := tmp_path / "own.py").write_text("greeting = __file__")
    argv = ["python", "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    server.add_kernelspec("own", *argv, language="python", env={"PYTHONSTARTUP": str(own)})
    kernel = server.start_kernel(name="own")
    kernel.run(HELPERS)
    assert kernel.run("[greeting, os.environ['PYTHONSTARTUP']]") == [str(own)] * 2
    assert kernel.run("[n for n in [*globals(), *os.environ] if 'startup' in n.lower()]") == [
        "PYTHONSTARTUP"
    ]
    assert kernel.run("[name for name in globals() if 'resource' in name]") == []
    assert kernel.die("os.abort()")["line"] == 1
