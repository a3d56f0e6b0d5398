import json
import os
import pty
import re
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from jupyter_resource_monitor._cli.main import main
from tests.support.command import RESOURCES, besides_progress, resources, size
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


@pytest.mark.slow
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
    table, *paragraphs = done.stdout.split("\n\n")
    outcomes = ["OK", "Failed", "Timed out", "Kernel died", "No kernel", "Not read", "Not read"]
    assert [row.rpartition("  ")[2] for row in table.splitlines()[1:]] == outcomes
    assert ["at least" in row for row in table.splitlines()[1:5]] == [False, True, True, True]
    assert [" ".join(paragraph.split()) for paragraph in paragraphs[:6]] == [
        r"leçon 1/b.ipynb Failed: ValueError in code cell 2 (line 1: raise ValueError('no\ngood "
        r"\x1b[31m')): no good \x1b[31m. To go on past it, pass --allow-errors, or tag the cell "
        "raises-exception or skip-execution.",
        "leçon 1/c.ipynb Timed out: still running after 20 s, in code cell 1 (starts: import time; "
        "time.sleep(600)). Raise --timeout, or tag the cell skip-execution.",
        "leçon 1/d.ipynb Kernel died: exit code 3 in code cell 1 (starts: import os; os._exit(3))",
        'leçon 1/e.ipynb No kernel: the kernel "klingon" is not installed; --kernel names another',
        "leçon 1/f.ipynb Not read: it has no cells",
        "missing Not read: No such file or directory",
    ]
    assert (done.returncode, besides_progress(done.stderr)) == (3, [])
    assert re.search(r"c\.ipynb: .* code cell 1 of 1 \(import time; time.sleep", done.stderr)
    assert before == {name: (folder / name).read_bytes() for name in files}
    assert "The recommendation is incomplete, because 6 of 7" in done.stdout
    assert not re.search("mem_limit|singleuser|Nodes for", done.stdout)


@pytest.mark.slow
def test_a_course_with_errors_prompts_and_text_notebooks(tmp_path):
    lesson = notebook("1 / 0", "[][0]", "import absent", "never()", "print('end')")
    lesson["nbformat"] = "4"
    cells = lesson["cells"]
    cells[0]["outputs"] = cells[2]["outputs"] = [
        {"output_type": "error", "ename": "ZeroDivisionError", "evalue": "", "traceback": []}
    ]
    cells[1]["metadata"]["tags"], cells[3]["metadata"]["tags"] = (
        ["raises-exception"],
        ["skip-execution"],
    )
    cells.insert(0, {"cell_type": "markdown", "source": "# Errors", "metadata": {}})
    (tmp_path / "a.ipynb").write_text(json.dumps(lesson))
    (tmp_path / "b.py").write_text(
        "# %%\nanswers = [input('Name: ')]\n\n"
        "# %%\nimport getpass\nassert [*answers, getpass.getpass(), input()] == ['Zoë', '4', '4']\n"
    )
    (tmp_path / "c.md").write_text("```{code-cell}\nwhile input('Guess: ') != '7': pass\n```\n")
    (tmp_path / "helper.py").write_text("open('ran', 'w')\n")
    status, report = size(tmp_path, {}, "--input=Zoë", "--input=4", "--open=2")
    errors, prompts, endless = report["notebooks"]
    assert [each["status"] for each in report["notebooks"]] == ["incomplete", "ok", "failed"]
    assert errors["error"].startswith("The ModuleNotFoundError in code cell 3 (line 1: import")
    assert [(e["number"], e["code_cell"], e["name"], e["expected"]) for e in errors["errors"]] == [
        (2, 1, "ZeroDivisionError", True),
        (3, 2, "IndexError", True),
        (4, 3, "ModuleNotFoundError", False),
    ]
    assert [cell["number"] for cell in errors["cells"]] == [2, 3, 4, 6]
    assert [cell["first_line"] for cell in errors["skipped_cells"]] == ["never()"]
    assert (len(prompts["cells"]), (tmp_path / "ran").exists()) == (2, False)
    assert "asked for input more than 100 times in code cell 1" in endless["error"]
    advice = report["recommendation"]
    assert (status, advice["incomplete"], advice["open"]) == (3, True, 2)
    assert advice["open_memory"] > 10 * MIB


def test_allow_errors_reaches_the_end_and_a_terminal_shows_the_cell(tmp_path):
    # The cell waits until it has been seen on the screen.
    wait = "import os, time  # [b]\x1b[31m\nwhile not os.path.exists('seen'): time.sleep(0.05)"
    fails = "\n\n%pwd\ndef f():\n    return 1 / 0\nf()"
    (tmp_path / "a.ipynb").write_text(json.dumps(notebook("input()", fails, wait, "1")))
    ours, theirs = pty.openpty()
    command = subprocess.Popen(
        [*RESOURCES, "size", ".", "--allow-errors", "--timeout=60"],
        cwd=tmp_path,
        env=os.environ | {"TERM": "xterm", "COLUMNS": "100"},
        stdout=subprocess.PIPE,
        stderr=theirs,
        text=True,
    )
    os.close(theirs)
    screen = b""
    with suppress(OSError), open(ours, "rb", buffering=0) as terminal:  # Closing raises EIO.
        while chunk := terminal.read(4096):
            screen += chunk
            if rb"code cell 3 of 4 (import os, time  # [b]\x1b[31m)" in screen:
                (tmp_path / "seen").touch()
    report = " ".join(command.communicate()[0].split())
    assert (command.returncode, b"\x1b[2K" in screen, b"\x1b[31m" in screen) == (0, True, False)
    assert (
        "Went on past an unexpected StdinNotImplementedError in code cell 1 (line 1: input())"
        in report
    )
    assert "unexpected ZeroDivisionError in code cell 2 (line 5: return 1 / 0): division" in report
    assert "2 cells raised an unexpected error" in report
    assert "c.Spawner.mem_limit" in report


def test_files_in_dev_shm_count_once_and_only_if_the_notebook_wrote_them(tmp_path):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        Path(folder, "older").write_bytes(bytes(20 * MIB))
        cells = [
            f"import mmap, os, time; os.chdir({folder!r}); block = b'x' * 2**20",
            "!head -c 20M /dev/zero > written",
            "file = open('mapped', 'w+b'); file.truncate(30 << 20)\n"
            "view = mmap.mmap(file.fileno(), 0)\nfor _ in range(30): view.write(block)",
            "view.close(); file.close(); os.rename('written', 'renamed')",
            "os.remove('mapped'); open('ready', 'w').close()\n"
            "while not os.path.exists('done'): time.sleep(0.05)",
            "input()",
        ]
        write = "head -c 25M /dev/zero > foreign"
        script = f"until [ -e ready ]; do sleep 0.1; done; {write}; touch done"
        other_program = subprocess.Popen(["sh", "-c", script], cwd=folder)
        try:
            _, report = size(tmp_path, {"a.ipynb": cells})
        finally:
            other_program.kill()
            other_program.wait()
    (result,) = report["notebooks"]
    start, *peaks = (cell["peak_memory"] / MIB for cell in result["cells"])
    assert [peak - start for peak in peaks] == pytest.approx([20, 50, 50, 50, 20], abs=8)
    assert result["shm_files"] == [{"path": f"{folder}/renamed", "size": 20 * MIB}]
    assert "Give the answers to input() with --input." in result["error"]


def test_an_odd_output_is_no_failure_and_nbclients_own_is_not_put_down_to_memory(tmp_path):
    broken_comm = "k = get_ipython().kernel; k.send_response(k.iopub_socket, 'comm_open', {})"
    cells = ["display({'text/plain': 3}, raw=True, display_id=True).update(1)", broken_comm]
    (tmp_path / "a.ipynb").write_text(json.dumps(notebook(*cells)))
    (result,) = json.loads(resources("size", tmp_path, "--json").stdout)["notebooks"]
    where = f"in code cell 2 (starts: {broken_comm[:80]})"
    assert (result["status"], result["error"]) == ("failed", f"KeyError: 'data' {where}")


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
    assert besides_progress(command.communicate()[1].decode()) == ["Interrupted."]
    assert command.returncode == 130
    eventually(
        lambda: all(not p.is_running() or p.status() == psutil.STATUS_ZOMBIE for p in processes)
    )
    assert (tmp_path / "pids").read_text().split() == pids


@pytest.mark.slow
def test_jobs_share_the_machine_only_while_memory_allows(tmp_path):
    cell = """import time\nbegan = time.time()\ntime.sleep(1.5)
with open("log", "a") as log: print(began, time.time(), file=log)"""
    status, _ = size(tmp_path, {"a.ipynb": [cell], "b.ipynb": [cell]}, "--jobs=2", MEM_LIMIT="400M")
    times = [float(word) for word in (tmp_path / "log").read_text().split()]
    assert (status, len(times), times) == (0, 4, sorted(times))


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
        "--open=0",
        "--open=1.5",
        "--exclude=",
        "--from=missing.json",
    ],
)
def test_a_bad_option_is_named(option, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["size", "a.ipynb", option])
    assert option.partition("=")[0] in capsys.readouterr().err.splitlines()[-1]
