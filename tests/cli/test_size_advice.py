"""From measurements to advice, and how it is shown. No kernel is started."""

import io
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from rich.cells import cell_len
from rich.console import Console

from jupyter_resource_monitor._cli.size.advice import Node, capacity, misfits, recommend
from jupyter_resource_monitor._cli.size.cores import seconds_lost
from jupyter_resource_monitor._cli.size.errors import gaps, read_error
from jupyter_resource_monitor._cli.size.notebooks import Cell, Notebook
from jupyter_resource_monitor._cli.size.options import Options
from jupyter_resource_monitor._cli.size.progress import Progress
from jupyter_resource_monitor._cli.size.report import Report
from jupyter_resource_monitor._cli.size.result import CellError, CellResult, Result, ShmFile
from jupyter_resource_monitor._cli.size.run import Run
from jupyter_resource_monitor._processes.measuring.tree_meter import Lap
from tests.support.workloads import GIB, MIB


def ran(path, peak, final=0, status="ok", first_line="fit()", **fields):
    cell = CellResult(5, 2, first_line, peak * MIB, 10)
    result = Result(path, status, None, peak * MIB, 5, final * MIB, 1, None, 10, (cell,), 1, 0)
    return replace(result, **fields)


def report(*results, limit=None, open_count=1, busy=0.25):
    advice = recommend(results, 150 * MIB, 0.2, busy, open_count)
    over = misfits(results, limit, 150 * MIB, open_count) if limit else []
    nodes = capacity(advice, Node(64 * GIB, 1000), 120)
    return Report(list(results), advice, nodes, limit, over, []).as_text(
        Console(file=io.StringIO())
    )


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
    advice = recommend([result], 150 * MIB, margin=0.2, busy=0.25)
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
    ("open_count", "needs"),
    [
        (1, [1000, 900, 100]),
        (2, [1600, 1600, 800]),
        (3, [1650, 1650, 1400]),
        (4, [2350, 2350, 2100]),
    ],
)
def test_open_notebooks_hold_what_they_ended_with(open_count, needs):
    results = [ran("a", 1000, 700), ran("b", 900, 600), ran("c", 100, 50)]
    assert [each.needs / MIB for each in misfits(results, MIB, 0, open_count)] == needs
    advice = recommend(results, 0, margin=0, busy=0, open_count=open_count)
    assert (advice.peak_memory, advice.open_memory) == (1000 * MIB, (max(needs) - 1000) * MIB)
    assert 0 <= advice.mem_limit / MIB - max(needs) < 32
    assert 0 <= advice.mem_guarantee / MIB - (needs[0] - 300) < 32


def test_the_limit_covers_a_lower_peak_beside_a_notebook_that_holds_much():
    advice = recommend([ran("a", 1000, 1000), ran("b", 920, 10)], 0, 0, 0.25, open_count=2)
    assert advice.mem_limit == 1920 * MIB


@pytest.mark.parametrize(
    ("cpu", "waiting", "lost"),
    [(2, 8, 8), (4, 16, 8), (1, 4, 4), (40, 120, 0), (20, 140, 5), (10, 0, 0), (10, None, None)],
    ids=["1 thread", "2 threads", "half asleep", "own threads", "both", "idle machine", "unknown"],
)
def test_seconds_lost_of_ten_on_four_cores(cpu, waiting, lost):
    assert seconds_lost([Lap(10, cpu, waiting_seconds=waiting)], cores=4) == pytest.approx(lost)


def test_a_crowded_machine_does_not_lower_the_cpu_guarantee():
    text = report(ran("a", 100, cores=0.2, cores_wanted=1, waiting_seconds=8))
    assert "c.Spawner.cpu_guarantee = 0.25" in text
    assert "crowded: the notebooks spent 80% of their time waiting" in text
    assert "does not tell how long" in report(ran("a", 100, waiting_seconds=None))


def test_a_whole_course_gets_lines_to_paste():
    text = report(ran("a", 730, shm_files=(ShmFile("/dev/shm/x", 300 * MIB),)), limit=GIB)
    table, shm, _, hub, chart, nodes, verdict = text.split("\n\n")
    assert table.splitlines()[1].split() == [
        "a",
        "730",
        "MiB",
        "2:",
        "fit()",
        "1.0",
        "10",
        "s",
        "OK",
    ]
    assert "Left 300 MiB in /dev/shm/x." in shm
    assert 'c.Spawner.mem_limit = "1056M"' in hub
    assert yaml.safe_load(chart)["singleuser"]["memory"]["limit"] == "1056M"
    assert (nodes.splitlines()[1], verdict) == (
        "Nodes for 120 users: 1.",
        "Every notebook fits in 1 GiB.",
    )


@pytest.mark.parametrize(
    ("other", "least"),
    [
        (ran("b", 730, status="died"), "1 GiB"),
        (ran("b", 730, status="incomplete"), "1 GiB"),
        (Result("b", "not_a_notebook"), "320 MiB"),
    ],
)
def test_part_of_a_course_gets_only_a_lower_bound(other, least):
    text = " ".join(report(ran("a", 100), other, limit=GIB).split())
    assert "incomplete, because 1 of 2 did not run in full" in text
    assert f"needs a limit of at least {least}" in text
    assert text.endswith("It is not known whether every notebook would fit in 1 GiB.")
    assert not any(words in text for words in ("mem_limit", "singleuser", "Users on a node"))


@pytest.mark.parametrize(
    ("error", "expected", "allow_errors", "gap"),
    [
        ("ModuleNotFoundError: ", False, False, "Install it"),
        ("ImportError: ", False, True, "Install it"),
        ("ERROR: Error in library(sf): there is no package called 'sf'", False, True, "Install it"),
        ("MemoryError: ", False, True, "larger machine"),
        ("ArrowMemoryError: malloc of size 8 failed", False, True, "larger machine"),
        ("OSError: [Errno 12] Cannot allocate memory", False, True, "larger machine"),
        ("ERROR: Error: cannot allocate vector of size 74.5 Gb", False, True, "larger machine"),
        ("OSError: ", False, False, "pass --allow-errors"),
        ("OSError: ", False, True, None),
        ("NameError: name 'MemoryError_' is not defined", False, True, None),
        ("ImportError: ", True, False, None),
        ("MemoryError: ", True, False, None),
    ],
)
def test_which_errors_leave_work_undone(error, expected, allow_errors, gap):
    errors = [CellError(5, 2, "fit()", *error.split(": ", 1), expected)]
    assert [gap in each for each in gaps(errors, 9, (), allow_errors)] == [True] * bool(gap)


@pytest.mark.parametrize(
    ("failed", "expected", "gap"), [(14, False, 1), (8, False, 0), (14, True, 0)]
)
def test_a_notebook_most_of_whose_cells_fail_is_incomplete(failed, expected, gap):
    errors = [CellError(5, 2, "fit()", "NameError", "", expected)] * failed
    found = [each.partition(",")[0] for each in gaps(errors, 16, (), allow_errors=True)]
    assert found == ["14 of its 16 cells failed"] * gap


def test_a_notebook_with_errors_never_reads_ok():
    errors = (CellError(5, 2, "fit()", "NameError", "", False),) * 2
    lines = report(ran("a", 100, errors=errors), limit=GIB).splitlines()
    assert lines[1].endswith("  2 errors")
    assert lines[-1] == "Every notebook fits in 1 GiB, but 2 cells failed."


@pytest.mark.parametrize(("name", "expected"), [("KeyError", True), ("MemoryError", False)])
def test_a_saved_error_is_expected_unless_it_is_for_lack_of_memory(name, expected):
    assert read_error(Cell(1, 1, "f()", saved_error=name), {"ename": name}).expected == expected


@pytest.mark.parametrize(
    ("seconds", "cores", "cells", "guarantee", "memory", "binds"),
    [
        (3, 1, 10, 0.05, 448, "memory"),
        (100, 1, 10, 0.25, 448, "cpu"),
        (100, 4, 10, 1, 448, "cpu"),
        (100, 0.01, 10, 0.05, 448, "memory"),
        (2700, 1, 10, 0.9, 1120, "cpu"),
    ],
    ids=["seconds", "minutes", "threads", "asleep", "most of an hour"],
)
def test_cpu_follows_how_long_the_cells_compute(seconds, cores, cells, guarantee, memory, binds):
    result = ran("a", 1024, seconds=seconds, cores_wanted=cores)
    advice = recommend([replace(result, cells=result.cells * cells)], 192 * MIB, 0.2, None)
    assert (advice.cpu_guarantee, advice.mem_guarantee / MIB) == (guarantee, memory)
    assert capacity(advice, Node(64 * GIB, 16), None).binds == binds


@pytest.mark.parametrize(
    ("seconds", "busy", "words"),
    [
        (10, None, "pauses for 30 s after each cell. a needs most: it runs for 10 s on 1.0 cores"),
        (0.3, None, "0.0099 cores a user, which is raised to the least, 0.05."),
        (10, 1, "supposes that 100% of users are running a cell (--busy)."),
    ],
)
def test_the_report_says_what_the_cpu_guarantee_supposes(seconds, busy, words):
    assert words in " ".join(report(ran("a", 100, seconds=seconds), busy=busy).split())


@pytest.mark.parametrize("length", range(30, 99, 17))
def test_a_name_is_never_broken(length):
    name = "x" * (length - 6) + ".ipynb"
    lines = report(ran(f"course/{name}", 100, first_line="y" * 80)).splitlines()
    assert any(name in line for line in lines[1:3])


@pytest.mark.parametrize(
    "cells", [(), (Cell(1, 1, " "), Cell(2, 2, "x", frozenset({"skip-execution"})))]
)
def test_a_notebook_with_nothing_to_run_needs_no_kernel(cells):
    result = Run(Notebook(Path("a"), cells, "klingon"), Options(None, 0, False, [])).execute()
    assert (result.status, result.error) == ("ok", None)


def test_dropped_cells_are_counted_and_make_a_notebook_incomplete():
    notebook = Notebook(Path("a"), (), dropped=("it is R",) * 2)
    result = Run(notebook, Options(None, 0, True, [])).execute()
    assert (result.status, result.dropped_cells) == ("incomplete", 2)
    assert "Incomplete: 2 code cells were not run, because it is R." in report(ran("b", 9), result)


@pytest.mark.parametrize("name", ["long name " * 20, "x" * 200, "課" * 70, "[b]\x1b[2J\n:smile:"])
def test_the_report_fits_100_columns_and_names_stay_text(name):
    fields = {"first_line": name[:80], "gpu_memory": 20 * GIB, "seconds": 3599, "error": name}
    results = [ran(f"course/{name}{n}", 12345, status="died", **fields) for n in (1, 2)]
    text = report(*results, limit=GIB)
    assert max(map(cell_len, text.splitlines())) <= 100
    assert (text.count("at least 12.1 GiB"), text.count("59 min 59 s")) == (2, 2)
    assert "\x1b" not in text
    assert "[b]" not in name or r"course/[b]\x1b[2J\n:smile:1" in text


def test_long_paths_go_under_their_folders():
    paths = [f"{'course/' * 9}week {week}/{name}" for week in (1, 2) for name in "ab"]
    lines = report(*(ran(path, 100) for path in paths)).splitlines()[1:7]
    assert [line.partition("  100 MiB")[0].rstrip() for line in lines] == [
        *("course/" * 9 + "week 1/", "  a", "  b"),
        *("course/" * 9 + "week 2/", "  a", "  b"),
    ]


def test_a_log_names_each_slow_cell_and_is_never_silent_for_long():
    cells = tuple(Cell(2 * n, n, f"step({n})") for n in (1, 2, 3))
    run = SimpleNamespace(
        path=Path("a"), notebook=Notebook(Path("a"), cells), cell=None, memory=GIB
    )
    log, now = io.StringIO(), 0
    progress = Progress(Console(file=log), [run.path], clock=lambda: now)
    progress.started(run)
    for now in range(1, 70):
        run.cell = cells[min(now, 3) - 1]
        progress.update([run])
    assert log.getvalue().splitlines() == [
        "[1/1] a: starting its kernel",
        "[1/1] a: 0:01, 1 GiB, code cell 1 of 3 (step(1))",
        "[1/1] a: 0:03, 1 GiB, code cell 3 of 3 (step(3))",
        "[1/1] a: 0:33, 1 GiB, code cell 3 of 3 (step(3))",
        "[1/1] a: 1:03, 1 GiB, code cell 3 of 3 (step(3))",
    ]
