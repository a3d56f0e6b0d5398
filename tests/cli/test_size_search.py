"""Which files of a course are run. No kernel is started."""

import errno
import json
import os
from pathlib import Path

import pytest

from jupyter_resource_monitor._cli.size.search import find_course
from tests.support.notebooks import notebook

from .courses import IPYNB, PERCENT, code_of, in_a_folder, search, write  # noqa: F401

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
        json.dumps(notebook(CODE) | {"nbformat": "4", "nbformat_minor": "5"}).encode(),
        TEXT.replace('"outputs": []', '"outputs": null').replace("{}", "null").encode(),
    ],
    ids=["BOM", "UTF-16", "CRLF", "format 3", "stripped", "version as text", "nulls"],
)
def test_notebooks_as_people_save_them(tmp_path, saved):
    (tmp_path / "A.IPYNB").write_bytes(saved)
    (found,) = find_course([tmp_path, tmp_path / "A.IPYNB"]).items
    assert code_of(found) == [CODE]


def test_a_cell_of_an_unknown_type_is_not_passed_over():
    write({"a.ipynb": IPYNB.replace('"code"', '"Code"')})
    assert "cell 1 is of the type 'Code'" in search(".")[0]["a.ipynb"]


def test_links_are_followed_once_and_a_notebook_keeps_its_real_folder():
    write({"course/week 2/b.ipynb": IPYNB, "shelf/a.ipynb": IPYNB, "other/c.ipynb": IPYNB})
    links = {
        "course/a shortcut": "week 2",
        "course/b.ipynb": "week 2/b.ipynb",
        "course/week 1": "../shelf",
        "course/week 2/loop": "..",
        "shelf/back": "../course",
        "course/up": "..",
    }
    for link, target in links.items():
        os.symlink(target, link)
    assert search("course") == (
        {"course/week 1/a.ipynb": None, "course/week 2/b.ipynb": None},
        {"course/up": "it links to a folder above the course"},
    )


def test_what_cannot_be_read_is_named(monkeypatch):
    write({"a.ipynb": IPYNB, "locked/b.ipynb": IPYNB})
    for link in ("week 3", "c.ipynb", "data.csv"):
        os.symlink("nowhere", link)
    os.mkfifo("pipe.ipynb")
    iterdir = Path.iterdir

    def refuse(path):  # Permissions do not stop root, as whom CI runs.
        if path.name == "locked":
            raise PermissionError(errno.EACCES, "Permission denied")
        return iterdir(path)

    monkeypatch.setattr(Path, "iterdir", refuse)
    broken = "its link to nowhere cannot be opened (No such file or directory)"
    assert search(".")[0] == {
        "a.ipynb": None,
        "c.ipynb": broken,
        "locked": "this folder cannot be listed (Permission denied)",
        "pipe.ipynb": "it is not a regular file",
        "week 3": broken,
    }


def test_folders_that_are_no_part_of_the_course_are_named_unless_they_are_asked_for():
    folders = [".ipynb_checkpoints", ".solutions", "_build", "env"]
    write({f"{folder}/a.ipynb": IPYNB for folder in [*folders, "."]} | {"env/pyvenv.cfg": ""})
    found, left_out = search(".")
    assert (list(found), list(left_out)) == (["a.ipynb"], folders[1:])
    assert search(".solutions") == ({".solutions/a.ipynb": None}, {})


def test_what_is_hidden_is_named_at_any_depth_and_in_any_format():
    write({"a.ipynb": IPYNB, ".deep/w1/h.ipynb": IPYNB, ".text/h.py": PERCENT, ".h.py": PERCENT})
    write({".git/HEAD": "", ".gitignore": "", ".helper.py": "x = 1"})
    assert search(".")[1] == dict.fromkeys([".deep", ".h.py", ".text"], "it is hidden")


def test_what_is_excluded_is_named_and_not_read():
    write(dict.fromkeys(["c/a.py", "c/w1/b.py", "c/w2/b.py", "c/w2/old/d.py"], PERCENT))
    write({"c/w1/draft 1.ipynb": "damaged"})
    assert search("c", "c/w1/b.py", exclude=["draft*", "old/", "w1/*.py"]) == (
        {"c/a.py": None, "c/w2/b.py": None},
        {
            "c/w1/b.py": "it matches --exclude w1/*.py",
            "c/w1/draft 1.ipynb": "it matches --exclude draft*",
            "c/w2/old": "it matches --exclude old/",
        },
    )
    assert search("c", exclude=["c"])[0] == {"c": "--exclude leaves nothing to run"}
