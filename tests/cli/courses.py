"""For the tests that write a course's files and search them."""

import json
from pathlib import Path

import pytest

from jupyter_resource_monitor._cli.size.search import find_course
from tests.support.notebooks import notebook
from tests.support.tiers import require

IPYNB = json.dumps(notebook("x = 1"))
PERCENT = "# %% [markdown]\n# Words\n\n# %%\nx = 1\n"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    require("size command")
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def search(*paths, exclude=()):
    """Returns each path with its error or None, and each path left out with the reason."""
    course = find_course([Path(path) for path in paths], exclude)
    return (
        {str(item.path): getattr(item, "error", None) for item in course.items},
        {each.path: each.reason for each in course.left_out},
    )


def code_of(found):
    return [cell.source for cell in found.cells]
