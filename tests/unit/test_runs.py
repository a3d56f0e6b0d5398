"""Numbering a cell's lines, and reading stacks."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ipykernel.compiler import get_file_name

from jupyter_resource_monitor._runs.crash_reports import parse_crash
from jupyter_resource_monitor._runs.source import read_source
from jupyter_resource_monitor._runs.stacks import Frame, find_place, from_traceback
from jupyter_resource_monitor._runs.waits import Member, Wait, find_wait

LIB = "/env/lib/python3.12/"


def in_cell(code, line, function="<module>"):
    return Frame(get_file_name(code), line, function)


def library(module, function):
    folder = "site-packages/" * module.startswith(("pandas", "sklearn", "joblib", "IPython"))
    return Frame(f"{LIB}{folder}{module}.py", 1, function)


@given(st.text(min_size=1).filter(lambda code: code.strip() and "%%" not in code))
def test_a_cells_file_has_the_name_that_ipykernel_gives_it(code):
    assert list(read_source(code).files) == [in_cell(code, 1).cell_file]


@pytest.mark.parametrize(
    ("code", "compiled", "line"),
    [
        ("a\nb", 2, 2),
        ("\n  \na\n\nb", 3, 5),
        ("!ls \\\n -l \\\n .\nb", 2, 4),
        ("x = !ls \\\n -l\nb", 2, 3),
        ("x = 1 + \\\n 2\nb", 3, 3),
        ("\n%%bash\nls", 1, 2),
        ("a", 9, None),
    ],
)
def test_lines_count_as_the_user_sees_them(code, compiled, line):
    assert find_place([in_cell(code, compiled)], read_source(code), {}).line == line


def test_a_cells_shape_is_the_one_that_the_page_works_out():
    assert read_source("\n😀 = 1\nb\n" * 9).shape == 2090739364


def test_a_timed_body_has_its_own_frame_but_a_timed_function_may_be_any_cells():
    code = "%%time\n\na\nb"
    stack = [in_cell(code, 1), Frame("<timed exec>", 2, "<module>"), Frame("<timed exec>", 1, "f")]
    assert find_place(stack, read_source(code), {}).line == 4
    code = "a\n%time b"
    stack = [in_cell(code, 2), Frame("<timed eval>", 1, "<module>")]
    assert find_place(stack, read_source(code), {}).line == 2


@pytest.mark.parametrize(
    ("code", "lines"),
    [
        ("async def f(\n  x,\n):\n  await g()\nawait f()", (5,)),
        ("async with a:\n  await b\n# await c", (1, 2)),
    ],
)
def test_only_top_level_awaits_count(code, lines):
    assert read_source(code).await_lines == lines


@pytest.mark.parametrize(
    ("below", "call"),
    [
        ([library("pandas/core/frame", "merge")], "pandas.merge"),
        ([library("sklearn/base", "wrapper"), library("sklearn/tree", "fit")], "sklearn.fit"),
        ([library("pandas/core/frame", "__getitem__")], "pandas"),
        (
            [Frame("<frozen importlib>", 1, "load"), library("pandas/__init__", "<module>")],
            "pandas",
        ),
        ([Frame(r"C:\env\Lib\site-packages\polars\frame.py", 1, "join")], "polars.join"),
        ([Frame("/home/a/helpers.py", 1, "clean")], "helpers.clean"),
        ([library("IPython/core/magic", "run")], None),
        ([], None),
    ],
)
def test_the_call_is_named_as_its_user_would(below, call):
    assert find_place([in_cell("a", 1), *below], read_source("a"), {}).call == call


def test_of_chained_errors_the_last_counts():
    title, source = (
        "\x1b[31mError\x1b[39m   Traceback (most recent call last)",
        read_source("\na\nb"),
    )
    entries = [title, "Cell In[4], line 1\n", title, "\x1b[36mCell\x1b[39m In[4], line 2\n"]
    entries += [f"File {LIB}site-packages/pandas/frame.py:10, in DataFrame.merge(self)"]
    assert find_place(from_traceback(entries, 4, source), source, {})[:2] == (3, "pandas.merge")


def test_a_crash_in_a_thread_with_no_python_has_the_main_threads_line_and_no_module():
    thread = 'Thread 0x1 (most recent call first):\n  File "{}", line 2 in <module>\n'
    of_a_fork = "Fatal Python error: Aborted\n\nCurrent t" + thread.format("/fork.py")[1:]
    crash = parse_crash(
        f"{of_a_fork}Fatal Python error: Segmentation fault\n\n{thread.format('a')}"
    )
    assert crash == ([[], [Frame("a", 2, "<module>")]], None, False)
    assert parse_crash("") is None


POOL = [library("multiprocessing/pool", "map"), library("threading", "wait")]


@pytest.mark.parametrize(
    ("below", "own", "others", "wait"),
    [
        ([], "sleep", [], Wait("sleep")),
        ([], None, [], Wait()),
        ([library("ssl", "read")], None, [], Wait("network")),
        ([library("ipykernel/kernelbase", "_input_request")], None, [], Wait("input")),
        ([library("joblib/parallel", "_retrieve")], "sleep", ["pipe"], Wait("child")),
        (POOL, "lock", ["pipe", "shared_lock"], Wait("child", lost_worker=True)),
        (POOL, "lock", ["pipe", "lock"], Wait("child")),
        (POOL, "lock", ["pipe", "network"], Wait("child")),
        (POOL, "lock", ["shared_lock", "shared_lock"], Wait("child")),
        (POOL, "lock", [], Wait("lock")),
        (
            [library("IPython/utils/_process_posix", "system")],
            None,
            ["terminal"],
            Wait("input", "rm"),
        ),
        ([], "sleep", ["terminal"], Wait("sleep")),
    ],
)
def test_what_a_still_cell_waits_for(below, own, others, wait):
    members = {1: Member("python", "kernel", own)}
    members |= {pid: Member("rm", "worker", call) for pid, call in enumerate(others, 2)}
    stacks = [[in_cell("a", 1), *below]]
    assert find_wait(stacks, members, 1, line_sleeps=False, a_child_ended=True) == wait


def test_memory_is_not_put_down_to_one_line_of_a_loop():
    code = "rows = []\nfor _ in f(\n):\n    rows.append(1)\n\n    sleep(1)\nload()"
    assert read_source(code).looped_lines == {3, 4, 5, 6}
