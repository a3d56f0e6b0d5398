"""`--list` and `--from`."""

import json
import signal
from pathlib import Path

import pytest

from jupyter_resource_monitor._cli.main import main
from tests.support.command import size
from tests.support.notebooks import notebook
from tests.support.tiers import require

from .courses import PERCENT, in_a_folder, write  # noqa: F401

LOGS = "print(end='x', file=open('ran', 'a'), flush=True)"


@pytest.fixture
def listed(capsys, monkeypatch):
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def run(*arguments):
        status = main(["size", "--list", *arguments])
        return status, capsys.readouterr().out

    return run


def test_the_list_names_each_file_and_its_kernel_and_runs_nothing(listed):
    only_language = notebook("1") | {"metadata": {"language_info": {"name": "Klingon"}}}
    write({"a.ipynb": json.dumps(notebook(LOGS, "")), "b.ipynb": json.dumps(only_language)})
    write({"deploy.py": PERCENT + f"# %%\n{LOGS}", "old.py": PERCENT})
    assert listed(".", "--exclude=old.*") == (
        3,
        """\
Would run, each in its own folder, where its code can change files
  a.ipynb: 1 code cell in python3
  deploy.py: 2 code cells in python3

Cannot be run
  b.ipynb: no kernel for Klingon is installed; --kernel names another

Left out
  old.py: it matches --exclude old.*

Nothing was run. Leave files out with --exclude.
""",
    )
    assert (listed(".", "--kernel=python3")[0], Path("ran").exists()) == (0, False)


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    require("size command")
    folder = tmp_path_factory.mktemp("course")
    course = {"a.ipynb": [LOGS, "input()", "1 / 0"], "b.ipynb": [LOGS, "bytes(2**60)"]}
    return folder, *size(folder, course, "--input=4", "--allow-errors", "--limit=2G")


def test_a_notebook_that_ran_out_of_memory_does_not_pass_the_limit(measured):
    _, status, report = measured
    assert (status, [each["status"] for each in report["notebooks"]]) == (3, ["ok", "incomplete"])


def test_only_the_mended_notebook_runs_again(measured, tmp_path):
    first = measured[2]
    write({"first.json": json.dumps(first).encode("utf-16")})
    course = {"a.ipynb": [LOGS, "input()", "1 / 0"], "b.ipynb": [LOGS]}
    options = ["--from=first.json", "--input=4", "--allow-errors", "--open=3"]
    status, second = size(tmp_path, course, *options)
    assert (status, Path("ran").read_text(), second["recommendation"]["open"]) == (0, "x", 3)
    assert second["notebooks"][0] == first["notebooks"][0] | {"reused": True}


@pytest.mark.parametrize(
    ("path", "last_cell", "options", "action"),
    [
        ("week 1/a.ipynb", "1 / 0", "--input=4 --allow-errors --busy=1 --timeout=5", "reuse"),
        ("copy.ipynb", "1 / 0", "--input=4 --allow-errors", "run"),
        ("a.ipynb", "2 / 0", "--input=4 --allow-errors", "run"),
        ("a.ipynb", "1 / 0", "--input=5 --allow-errors", "run"),
        ("a.ipynb", "1 / 0", "--input=4", "run"),
        ("a.ipynb", "1 / 0", "--input=4 --allow-errors --kernel=other", "fail"),
    ],
)
def test_which_changes_end_the_reuse(measured, listed, path, last_cell, options, action):
    write(
        {"r.json": json.dumps(measured[2]), path: json.dumps(notebook(LOGS, "input()", last_cell))}
    )
    _, output = listed(".", "--json", "--from=r.json", *options.split())
    assert [each["action"] for each in json.loads(output)["notebooks"]] == [action]


def test_an_unfinished_run_and_a_report_with_no_fingerprints_are_not_reused(measured, listed):
    write({"r.json": json.dumps(measured[2])})
    write({"old.json": json.dumps({"notebooks": [{"path": "b.ipynb", "status": "ok"}]})})
    write({"b.ipynb": json.dumps(notebook(LOGS, "bytes(2**60)"))})
    for name in ("r.json", "old.json"):
        assert listed(".", "--allow-errors", "--from", name)[1].startswith("Would run")


@pytest.mark.parametrize(
    "saved",
    [
        "",
        "Notebook  Peak",
        "[]",
        "{}",
        '{"notebooks": [{"path": "a", "status": "ok", "cores": NaN}]}',
    ],
)
def test_a_file_that_is_no_report_is_named(listed, capsys, saved):
    write({"r.json": saved})
    with pytest.raises(SystemExit, match="2"):
        listed(".", "--from=r.json")
    assert (
        f"--from: 'r.json': {'expected what' if saved else 'it is empty'}"
        in capsys.readouterr().err
    )
