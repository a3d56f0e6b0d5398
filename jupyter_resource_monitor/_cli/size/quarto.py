"""Reads a Quarto file with jupytext's reader for R Markdown, whose cells are fenced alike.

jupytext's own reader for Quarto calls the quarto program, which few hubs have.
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
_LANGUAGE = re.compile(r"\s*\{(python|r|julia|bash)[\s,}]", re.IGNORECASE)
_OPTIONS = re.compile(r"(?:# ?\|.*(?:\n|$))*")


def read_quarto(text: str) -> Any:
    """Return the notebook in nbformat, or None if it has no cells to run."""
    front_matter = _FRONT_MATTER.match(text)
    text = text[front_matter.end() :] if front_matter else text
    found = [match[1].lower() for b in _BLOCK.finditer(text) if (match := _LANGUAGE.match(b[3]))]
    if not found:
        return None
    language = next((each for each in found if each != "bash"), "bash")

    def plain_cell(block: re.Match[str]) -> str:
        """Quarto runs one language in a kernel. Diagrams and examples are no cells."""
        match = _LANGUAGE.match(block[3])
        if not match or match[1].lower() != language:
            return "A block that is not run."
        return "```{python}\n" + re.sub(f"(?m)^{block[1]}", "", block[4]) + "```"

    node = jupytext.reads(
        "\n" + _BLOCK.sub(plain_cell, text), {"extension": ".Rmd", "comment_magics": False}
    )
    settings = yaml.safe_load(front_matter[1]) if front_matter else None
    kernel = lookup(settings, "jupyter", "kernelspec") or lookup(settings, "jupyter")
    node.metadata = {"kernelspec": kernel, "jupytext": {"main_language": language}}
    node.metadata["jupytext"]["formats"] = lookup(settings, "jupyter", "jupytext", "formats")
    for cell in node.cells:
        if cell.cell_type == "code":
            _apply_options(cell, lookup(settings, "execute"))
    return node


def _apply_options(cell: Any, defaults: Any) -> None:
    """Turn the `#|` lines into tags, and remove them, since a cell magic has to come first."""
    lines = _OPTIONS.match(cell.source)[0]  # type: ignore[index]
    cell.source = cell.source[len(lines) :]
    options = yaml.safe_load(re.sub(r"(?m)^# ?\| ?", "", lines))

    def option(name: str) -> Any:
        value = lookup(options, name)
        return lookup(defaults, name) if value is None else value

    tags = option("tags") or []
    cell.metadata["tags"] = [
        *(tags if isinstance(tags, list) else [tags]),
        *[SKIP_TAG] * (option("eval") is False),
        *[RAISES_TAG] * (option("error") is True),
    ]
