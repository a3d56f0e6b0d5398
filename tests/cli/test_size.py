import json
import os
import signal
import subprocess

import psutil
import pytest
import yaml

from jupyter_resource_monitor._cli.main import main
from jupyter_resource_monitor._cli.size.advice import Node, capacity, recommend
from jupyter_resource_monitor._cli.size.notebooks import find_notebooks, read_notebook
from jupyter_resource_monitor._cli.size.result import Result
from tests.support.command import RESOURCES, resources, size
from tests.support.gpus import Driver
from tests.support.notebooks import notebook
from tests.support.tiers import require
from tests.support.waiting import eventually
from tests.support.workloads import GIB, HELPERS, MIB


@pytest.fixture(autouse=True)
def on_linux():
    require("size command")


def test_peaks_are_within_five_percent_and_the_limit_names_the_cell(tmp_path):
    driver = Driver(tmp_path)
    hold_a_gpu = f"""with open(os.environ["NVML_STATE"], "a") as state:
    print(f"0.compute {{os.getpid()}}:{GIB}", file=state)\ntime.sleep(4)"""
    driver.set(0, used=0)
    cells = [HELPERS, "allocate(600).close()", "allocate(300).close()", "held = allocate(200)"]
    cells += ["workers = [fork(lambda: allocate(100)) for _ in range(3)]", hold_a_gpu]
    status, report = size(tmp_path, {"a.ipynb": cells}, "--limit", "0,5G", **driver.env)
    (result,) = report["notebooks"]
    start, *peaks = (cell["peak_memory"] / MIB for cell in result["cells"])
    assert [peak - start for peak in peaks[:4]] == pytest.approx([600, 300, 200, 500], rel=0.05)
    assert (result["peak_cell"], result["gpu_memory"]) == (2, GIB)
    assert (status, [(each["path"], each["cell"]) for each in report["over_limit"]]) == (
        1,
        [("a.ipynb", 2)],
    )


def test_each_mishap_gets_its_row_and_the_rest_go_on(tmp_path):
    folder = tmp_path / "leçon 1"
    (folder / ".ipynb_checkpoints").mkdir(parents=True)
    files = {
        "a fine é.ipynb": notebook("open('beside it').read()"),
        "b.ipynb": notebook("", "raise ValueError('no\\ngood \\x1b[31m')"),
        "c.ipynb": notebook("import time; time.sleep(600)"),
        "d.ipynb": notebook("import os; os._exit(3)"),
        "e.ipynb": notebook("1") | {"metadata": {"kernelspec": "klingon"}},
        "f.ipynb": [],
        "beside it": "",
        ".ipynb_checkpoints/b-checkpoint.ipynb": notebook("1"),
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    before = {name: (folder / name).read_bytes() for name in files}
    done = resources(
        "size",
        "leçon 1",
        "missing",
        "--timeout=20",
        "--jobs=3",
        "--node=64G,1000",  # So many cores that the measured CPU cannot decide.
        "--users=120",
        cwd=tmp_path,
    )
    table, _, hub, chart, nodes = done.stdout.split("\n\n")
    outcomes = [
        "OK",
        r"Failed: ValueError in cell 2: no good \x1b[31m",
        "Timed out: still running after 20 s, in cell 1",
        "Kernel died: exit code 3 in cell 1",
        'No kernel: the kernel "klingon" is not installed; --kernel names another',
        "Not a notebook: it has no cells",
        "Not a notebook: No such file or directory",
    ]
    assert [row.rpartition("  ")[2] for row in table.splitlines()[1:]] == outcomes
    assert (done.returncode, done.stderr) == (3, "")
    assert before == {name: (folder / name).read_bytes() for name in files}
    assert (
        f'c.Spawner.mem_limit = "{yaml.safe_load(chart)["singleuser"]["memory"]["limit"]}"' in hub
    )
    assert "Nodes for 120 users: 1." in nodes


def test_an_odd_output_is_no_failure_and_nbclients_own_is_not_put_down_to_memory(tmp_path):
    broken_comm = "k = get_ipython().kernel; k.send_response(k.iopub_socket, 'comm_open', {})"
    cells = ["display({'text/plain': 3}, raw=True, display_id=True).update(1)", broken_comm]
    (tmp_path / "a.ipynb").write_text(json.dumps(notebook(*cells)))
    (result,) = json.loads(resources("size", tmp_path, "--json").stdout)["notebooks"]
    assert (result["status"], result["error"]) == ("failed", "KeyError: 'data' in cell 2")


def test_ctrl_c_leaves_nothing_behind(tmp_path):
    cell = HELPERS + "open('pids', 'w').write(f'{os.getpid()} {orphan(1)}'); time.sleep(600)"
    for name in ("a", "b"):
        (tmp_path / f"{name}.ipynb").write_text(json.dumps(notebook("1", cell)))
    command = subprocess.Popen(
        [*RESOURCES, "size", "."],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        start_new_session=True,
        # A shell starts a background job, such as a CI run, with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    pids = eventually(
        lambda: ((tmp_path / "pids").exists() and (tmp_path / "pids").read_text().split()) or None
    )
    processes = [psutil.Process(int(pid)) for pid in pids]
    os.killpg(command.pid, signal.SIGINT)
    assert (command.communicate()[1], command.returncode) == (b"Interrupted.\n", 130)
    eventually(
        lambda: all(not p.is_running() or p.status() == psutil.STATUS_ZOMBIE for p in processes)
    )
    assert (tmp_path / "pids").read_text().split() == pids


def test_jobs_share_the_machine_only_while_memory_allows(tmp_path):
    cell = """import time\nbegan = time.time()\ntime.sleep(1.5)
with open("log", "a") as log: print(began, time.time(), file=log)"""
    status, _ = size(tmp_path, {"a.ipynb": [cell], "b.ipynb": [cell]}, "--jobs=2", MEM_LIMIT="400M")
    times = [float(word) for word in (tmp_path / "log").read_text().split()]
    assert (status, len(times), times) == (0, 4, sorted(times))


CODE = "print('é')\nprint(2)"
FORMAT_3 = {
    "nbformat": 3,
    "nbformat_minor": 0,
    "metadata": {},
    "worksheets": [
        {
            "cells": [
                {
                    "cell_type": "code",
                    "input": CODE,
                    "language": "python",
                    "outputs": [],
                    "metadata": {},
                }
            ]
        }
    ],
}
TEXT = json.dumps(notebook(CODE), indent=1, ensure_ascii=False)


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n").replace(r"\n", r"\r\n").encode(),
        json.dumps(FORMAT_3).encode(),
        json.dumps({"cells": [{"cell_type": "code", "source": CODE.splitlines(True)}]}).encode(),
    ],
    ids=["BOM", "UTF-16", "CRLF", "format 3", "stripped"],
)
def test_notebooks_as_people_save_them(tmp_path, saved):
    (tmp_path / "A.IPYNB").write_bytes(saved)
    (path,) = find_notebooks([tmp_path, tmp_path / "A.IPYNB"])
    assert [cell.source for cell in read_notebook(path).cells] == [CODE]


@pytest.mark.parametrize(
    ("cores", "node", "expected"),
    [
        (1, Node(64 * GIB, 16), (64, "cpu", 2)),
        (0.2, Node(64 * GIB, 16), (85, "memory", 2)),
        (1, Node(GIB, 16), (0, "memory", None)),
    ],
)
def test_which_resource_binds(cores, node, expected):
    result = Result(
        "a", "ok", peak_memory=1240 * MIB, final_memory=400 * MIB, cores=cores, seconds=60
    )
    advice = recommend(
        [result, Result("b", "died", peak_memory=9 * GIB)], 150 * MIB, margin=0.2, busy=0.25
    )
    assert (advice.mem_limit / MIB, advice.mem_guarantee / MIB) == (1696, 768)
    found = capacity(advice, node, users=120)
    assert (found.users_per_node, found.binds, found.nodes) == expected


@pytest.mark.parametrize(
    ("cores", "seconds", "guarantee"), [(0.96, 0.01, 0.1), (4, 0.5, 0.5), (4, 1, 1), (4, 60, 1)]
)
def test_a_notebook_that_ends_at_once_does_not_set_the_cpu_guarantee(cores, seconds, guarantee):
    results = [
        Result("lesson", "ok", peak_memory=GIB, cores=0.4, seconds=600),
        Result("other", "ok", peak_memory=GIB, cores=cores, seconds=seconds),
    ]
    assert recommend(results, 150 * MIB, margin=0.2, busy=0.25).cpu_guarantee == guarantee


@pytest.mark.parametrize(
    "option",
    [
        "--limit=2",
        "--node=64G",
        "--node=64G,0",
        "--jobs=0",
        "--timeout=soon",
        "--margin=20",
        "--users=9",
    ],
)
def test_a_bad_option_is_named(option, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["size", "a.ipynb", option])
    assert option.partition("=")[0] in capsys.readouterr().err.splitlines()[-1]
