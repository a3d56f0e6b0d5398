"""Which files of a course are run, and how they are read. No kernel is started."""

import errno
import json
import os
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
    ],
    ids=["BOM", "UTF-16", "CRLF", "format 3", "stripped", "version as text"],
)
def test_notebooks_as_people_save_them(tmp_path, saved):
    (tmp_path / "A.IPYNB").write_bytes(saved)
    (found,) = find_course([tmp_path, tmp_path / "A.IPYNB"]).items
    assert code_of(found) == [CODE]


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


HEADER = "---\nkernelspec:\n  name: course\n  display_name: Course\n---\n"
MYST = HEADER + "# Title\n\n```{code-cell} ipython3\n:tags: [raises-exception]\n\nx = 1\n```\n"
MARKDOWN = "---\njupyter:\n  kernelspec:\n    name: course\n---\n\n```python\nx = 1\n```\n"


@pytest.mark.parametrize(
    ("name", "saved", "kernel", "language"),
    [
        ("a.py", PERCENT, None, "python"),
        ("A.PY", PERCENT.replace("\n", "\r\n").encode("utf-8-sig"), None, "python"),
        ("a.py", "#%%\nx = 1".encode("utf-16"), None, "python"),
        (
            "a.py",
            "# ---\n# jupyter:\n#   kernelspec:\n#     name: c\n# ---\n\nx = 1",
            "c",
            "python",
        ),
        ("a.R", PERCENT, None, "R"),
        ("a.md", MYST, "course", "python"),
        ("a.md", "\n" + MYST, "course", "python"),
        ("a.md", MARKDOWN, "course", "python"),
        ("a.qmd", "---\njupyter: course\n---\n```{python}\nx = 1\n```", "course", "python"),
        ("a.qmd", "```{r label, echo=FALSE}\nx = 1\n```\n", None, "r"),
        ("a.Rmd", "---\ntitle: x\n---\n```{python}\nx = 1\n```\n", None, "python"),
        (
            "a.Rmd",
            MARKDOWN.split("```")[0] + "- A\n\n  ```{python}\n  x = 1\n  ```\n",
            "course",
            "python",
        ),
        (
            "a.md",
            "---\nfile_format: mystnb\n---\n:::{code-cell} python\nx = 1\n:::\n",
            None,
            "python",
        ),
        ("a.md", HEADER + "````{exercise}\n```{code-cell}\nx = 1\n```\n````\n", "course", "python"),
        ("a.py", "# %% [markdown]\n# Words\n\n# %% A title\nx = 1\n", None, "python"),
    ],
    ids=[
        "percent",
        "Windows",
        "UTF-16",
        "header",
        "R",
        "MyST",
        "blank line",
        "Markdown",
        "Quarto",
        "knitr",
        "R Markdown",
        "indented chunk",
        "colons",
        "only nested",
        "titles",
    ],
)
def test_text_notebooks(name, saved, kernel, language):
    write({name: saved})
    (found,) = find_course([Path()]).items
    assert (code_of(found), found.kernel, found.language) == (["x = 1"], kernel, language)


def test_quartos_options_and_the_blocks_that_it_does_not_run():
    blocks = [
        "---\ntitle: Lesson\nexecute:\n  error: true\n---",
        "```{python}\n#| label: first\n#| error: false\n%%time\n# %pip install x\n```",
        "```{mermaid}\ngraph TD\n```",
        "````markdown\n```{python}\nquoted\n```\n````",
        "```python\nshown\n```\n\n```{.python}\nshown\n```\n\n```{{python}}\nshown\n```",
        "::: {.callout-note}\n``` {python}\n#| eval: false\nnever()\n```\n:::",
        "1. Item\n\n   ```{python}\n   if x:\n       y = 2\n   ```",
    ]
    write({"a.qmd": "\n\n".join(blocks)})
    (found,) = find_course([Path()]).items
    assert [(cell.source, cell.tags) for cell in found.cells] == [
        ("%%time\n# %pip install x", set()),
        ("never()", {"skip-execution", "raises-exception"}),
        ("if x:\n    y = 2", {"raises-exception"}),
    ]


def test_myst_cells_run_wherever_they_stand_but_examples_do_not():
    blocks = [
        HEADER + "<div>\n```{code-cell}\nfirst\n```\n</div>",
        "::::{tab-set}\n:::{tab-item} A\n```{code-cell}\nin_a_tab\n```\n:::\n::::",
        "```{exercise}\n```{code-cell}\nsame_fence\n```\n```",
        "````markdown\n```{code-cell}\nquoted\n```\n````",
        "````{code-block} md\n:::{code-cell}\nquoted\n:::\n````",
        "<!--\n```{code-cell}\ncommented\n```\n-->",
        "1. Item\n\n   ```{code-cell}\n   if x:\n       y = 2\n   ```",
        "> ~~~{code-cell}\n> in_a_quotation\n> ~~~",
        "::: {code-cell} python\n:tags: [raises-exception]\n'''\n```\n'''\n:::",
    ]
    write({"a.md": "\n\n".join(blocks)})
    (found,) = find_course([Path()]).items
    assert code_of(found) == [
        *("first", "in_a_tab", "same_fence"),
        *("if x:\n    y = 2", "in_a_quotation", "'''\n```\n'''"),
    ]
    assert (found.cells[-1].tags, found.dropped) == ({"raises-exception"}, ())


MIXED = "".join(
    f"```{{{head}}}\nx = 1\n```\n\n" for head in ("bash", "python", "r", "r, eval=FALSE", "dot")
)


@pytest.mark.parametrize(
    ("files", "reasons"),
    [
        ({"a.qmd": MIXED}, ["a python kernel cannot run bash", "a python kernel cannot run r"]),
        ({"a.Rmd": MIXED}, ["a python kernel cannot run bash", "a python kernel cannot run r"]),
        (
            {"a.qmd": MIXED, "a.ipynb": IPYNB},
            ["a python kernel cannot run bash", "a python kernel cannot run r"],
        ),
        ({"a.md": "```{code-cell}\n:load: big.py\n```\n"}, ["the :load: option is not read"]),
    ],
    ids=["Quarto", "R Markdown", "converted", "MyST"],
)
def test_each_cell_that_cannot_be_run_has_its_reason(files, reasons):
    write(files)
    (found,) = find_course([Path()]).items
    assert [reason.partition(".")[0] for reason in found.dropped] == reasons


def test_a_script_whose_marks_may_be_comments_runs_only_if_it_is_named():
    write({"a.ipynb": IPYNB, "job.sh": "#!/bin/sh\n# %% is modulo\necho\n"})
    write({"util.py": '"""\n# %%\n"""\n# %% gives a percent sign\nx = 1\n'})
    found, left_out = search(".")
    assert (list(found), list(left_out)) == (["a.ipynb"], ["job.sh", "util.py"])
    found, left_out = search(".", "util.py")
    assert (found, list(left_out)) == ({"a.ipynb": None, "util.py": None}, ["job.sh"])


def test_ordinary_scripts_and_pages_are_left_alone():
    ordinary = {
        "helper.py": "print(1)\n",
        "latin.py": "# coding: latin-1\nprint('é')\n".encode("latin-1"),
        "docstring.py": '"""Mark a cell with\n# %%\n"""\n',
        "exported.py": "# In[1]:\nx = 1\n",
        "README.md": "```python\nx = 1\n```\n\n````\n```{code-cell}\nx = 1\n```\n````\n",
        "page.md": HEADER + "No code.\n",
        "index.qmd": "---\ntitle: Welcome\n---\n```{mermaid}\ngraph TD\n```\n",
    }
    write(ordinary | {"a.ipynb": IPYNB})
    assert search(".") == ({"a.ipynb": None}, {})
    assert search("helper.py")[0] == {
        "helper.py": "it is an ordinary script or page, with no cells"
    }


@pytest.mark.parametrize(
    ("name", "saved", "cause"),
    [
        ("a.py", "# %%\nprint('é')\n".encode("cp1252"), "it is not UTF-8 text"),
        ("a.md", MYST.replace("[raises-exception]", "[oops"), "jupytext cannot read it"),
    ],
)
def test_a_text_notebook_that_cannot_be_read_is_named(name, saved, cause):
    write({name: saved})
    assert cause in search(".")[0][name]


def paired(formats, *cells):
    fields = notebook(*cells)
    fields["metadata"]["jupytext"] = {"formats": formats}
    fields["cells"][0]["outputs"] = [{"output_type": "error", "ename": "NameError"}]
    return json.dumps(fields)


def test_a_paired_notebook_runs_once():
    write(
        {
            "declared/a.ipynb": paired("ipynb,.pct.py:percent", "x = 1"),
            "declared/a.pct.py": PERCENT,
            "configured/jupytext.toml": '[formats]\n"nb/" = "ipynb"\n"src/" = "py:percent"\n',
            "configured/nb/a.ipynb": IPYNB,
            "configured/src/a.py": PERCENT,
            "converted/a.ipynb": IPYNB,
            "converted/a.md": MYST,
            "unrelated/a.ipynb": json.dumps(notebook("y = 2")),
            "unrelated/a.py": PERCENT,
        }
    )
    found, left_out = search(".")
    assert list(found) == [
        "configured/nb/a.ipynb",
        "converted/a.ipynb",
        "declared/a.ipynb",
        "unrelated/a.ipynb",
        "unrelated/a.py",
    ]
    assert sorted(left_out) == ["configured/src/a.py", "converted/a.md", "declared/a.pct.py"]


@pytest.mark.parametrize(("older", "newer"), [("a.ipynb", "a.py"), ("a.py", "a.ipynb")])
def test_of_a_pair_that_differs_the_newer_runs_with_the_saved_errors(older, newer):
    write({"a.ipynb": paired("ipynb,py:percent", "x = 1"), "a.py": PERCENT + "\n# %%\ny = 2\n"})
    os.utime(older, (0, 0))
    (found,), (other,) = find_course([Path()])
    assert (str(found.path), found.cells[0].saved_error) == (newer, "NameError")
    assert other.reason == f"its pair {newer}, whose code differs, is run instead"
