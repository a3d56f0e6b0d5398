"""Reads a Quarto file with jupytext's reader for R Markdown, whose cells are fenced alike.

jupytext's own reader for Quarto calls the quarto program, which few hubs have. An R Markdown
file with no jupytext header is read in the same way, since it names no kernel and mixes languages.
"""

from __future__ import annotations

import re
from typing import Any

import jupytext
import yaml

from .notebooks import RAISES_TAG, SKIP_TAG, lookup

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)(?:---|\.\.\.)[ \t]*\n", re.DOTALL)
# A whole block, so that a cell that is only quoted inside a longer fence is passed over.
_BLOCK = re.compile(r"^([ \t]*)(`{3,})([^`\n]*)\n(.*?)^[ \t]*\2`*[ \t]*$", re.MULTILINE | re.DOTALL)
_LANGUAGE = re.compile(r"\s*\{([a-z]\w*)[\s,}]", re.IGNORECASE)
_MAIN_LANGUAGES = ("python", "r", "julia")
# These draw, quote, or run in the reader's browser, so they cost a hub nothing.
_NOT_CODE = {"mermaid", "dot", "tikz", "ojs", "js", "css", "asis", "verbatim", "comment", "embed"}
_KNITR_OPTION = re.compile(r"\b(eval|error) *= *(?:(T)|F)(?:RUE|ALSE)?\b")
_OPTIONS = re.compile(r"(?:# ?\|.*(?:\n|$))*")


def read_quarto(text: str) -> tuple[Any, list[str]]:
    """Return the notebook in nbformat or None, and the reason for each cell that is dropped."""
    front_matter = _FRONT_MATTER.match(text)
    text = text[front_matter.end() :] if front_matter else text
    blocks = [(block, name) for block in _BLOCK.finditer(text) if (name := _language(block))]
    if not blocks:
        return None, []
    settings = yaml.safe_load(front_matter[1]) if front_matter else None
    defaults = lookup(settings, "execute")
    to_run = [name for block, name in blocks if SKIP_TAG not in _tags(_source(block), defaults)]
    found = to_run or [name for _, name in blocks]
    language = next((each for each in found if each in _MAIN_LANGUAGES), found[0])
    dropped = [
        f"a {language} kernel cannot run {name}. Move that code to a notebook of its own, or mark "
        "it `#| eval: false`"
        for name in to_run
        if name != language
    ]

    def plain_cell(block: re.Match[str]) -> str:
        if _language(block) != language:
            return "A block that is not run."
        return "```{python}\n" + _source(block) + "```"

    node = jupytext.reads(
        "\n" + _BLOCK.sub(plain_cell, text), {"extension": ".Rmd", "comment_magics": False}
    )
    kernel = lookup(settings, "jupyter", "kernelspec") or lookup(settings, "jupyter")
    node.metadata = {"kernelspec": kernel, "jupytext": {"main_language": language}}
    node.metadata["jupytext"]["formats"] = lookup(settings, "jupyter", "jupytext", "formats")
    for cell in node.cells:
        if cell.cell_type == "code":
            cell.metadata["tags"] = _tags(cell.source, defaults)
            # The options go, since a cell magic has to come first.
            cell.source = _OPTIONS.sub("", cell.source, count=1)
    return node, dropped


def with_chunks_unindented(text: str) -> str:
    """jupytext passes over a chunk that is indented, as in a list, though knitr runs it."""
    return _BLOCK.sub(lambda b: re.sub(f"(?m)^{b[1]}", "", b[0]) if _language(b) else b[0], text)


def _language(block: re.Match[str]) -> str | None:
    match = _LANGUAGE.match(block[3])
    return match[1].lower() if match and match[1].lower() not in _NOT_CODE else None


def _source(block: re.Match[str]) -> str:
    """Return the code, with knitr's options such as `eval=FALSE` as `#|` lines above it."""
    options = [f"#| {name}: {bool(true)}\n" for name, true in _KNITR_OPTION.findall(block[3])]
    return "".join(options) + re.sub(f"(?m)^{block[1]}", "", block[4])


def _tags(source: str, defaults: Any) -> list[str]:
    """Return the tags that a cell's `#|` lines amount to."""
    lines = _OPTIONS.match(source)[0]  # type: ignore[index]
    options = yaml.safe_load(re.sub(r"(?m)^# ?\| ?", "", lines))

    def option(name: str) -> Any:
        value = lookup(options, name)
        return lookup(defaults, name) if value is None else value

    tags = option("tags") or []
    return [
        *(tags if isinstance(tags, list) else [tags]),
        *[SKIP_TAG] * (option("eval") is False),
        *[RAISES_TAG] * (option("error") is True),
    ]
