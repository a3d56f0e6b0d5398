"""How notebooks in text formats are read, and which of a pair runs. No kernel is started."""

import json
import os
from pathlib import Path

import pytest
from jupytext.formats import NOTEBOOK_EXTENSIONS

from jupyter_resource_monitor._cli.size import text_notebooks
from jupyter_resource_monitor._cli.size.search import find_course
from tests.support.notebooks import notebook

from .courses import IPYNB, PERCENT, code_of, in_a_folder, search, write  # noqa: F401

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
        (
            "a.go",
            "// -*- coding: utf-8 -*-\n"
            "// ---\n// jupyter:\n//   kernelspec:\n//     name: g\n// ---\nx = 1",
            "g",
            "go",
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
        "header under a comment",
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
        "::: {code-cell} python\n--- \ntags: [raises-exception] \n--- \n'''\n```\n'''\n:::",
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
        ("a.md", MYST.replace("[raises-exception]", "[oops"), "it cannot be parsed"),
    ],
)
def test_a_text_notebook_that_cannot_be_read_is_named(name, saved, cause):
    write({name: saved})
    assert cause in search(".")[0][name]


def test_without_jupytext_each_file_that_needs_it_says_so(monkeypatch):
    monkeypatch.setattr(text_notebooks, "jupytext", None)
    write({"a.py": PERCENT, "b.md": MARKDOWN, "c.md": MYST, "d.qmd": "```{r}\n1\n```"})
    write({"helper.py": "x = 1", "README.md": "```yaml\nkernelspec:\n```"})
    needs = (
        "This needs jupytext, which is not installed. "
        "Run: pip install 'jupyter-resource-monitor[jupytext]'"
    )
    assert search(".") == ({"a.py": needs, "b.md": needs, "c.md": None, "d.qmd": None}, {})
    assert text_notebooks.SUFFIXES | {".ipynb"} >= set(NOTEBOOK_EXTENSIONS)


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
