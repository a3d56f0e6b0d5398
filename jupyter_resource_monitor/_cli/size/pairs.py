"""Chooses which file to run of a notebook that is saved in several formats."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from .notebooks import Notebook
from .result import LeftOut

# jupytext saves the files of a pair one after the other, and allows this much between them.
_SAME_SAVE_SECONDS = 1


def one_of_each_pair(notebooks: Sequence[Notebook]) -> tuple[dict[Path, Notebook], list[LeftOut]]:
    """Return those to run by their paths, and the others."""
    kept, left_out = {}, []
    for group in _groups(notebooks):
        chosen = _choose(group)
        kept[chosen.path] = chosen
        for other in group:
            if other.path != chosen.path:
                differs = ", whose code differs," * (_code(other) != _code(chosen))
                reason = f"its pair {chosen.path}{differs} is run instead"
                left_out.append(LeftOut(str(other.path), reason))
    return kept, left_out


def _groups(notebooks: Sequence[Notebook]) -> list[list[Notebook]]:
    if all(map(_is_ipynb, notebooks)):
        return [[notebook] for notebook in notebooks]
    groups: list[tuple[set[object], list[Notebook]]] = []
    for notebook in notebooks:
        real = os.path.realpath(notebook.path)
        # A copy that was converted, as by `quarto render`, declares no pair but has the same code.
        keys: set[object] = {real, (os.path.splitext(real)[0], _code(notebook))}
        keys.update(_declared_pair(notebook))
        members = [notebook]
        for group in [group for group in groups if group[0] & keys]:
            groups.remove(group)
            keys, members = keys | group[0], group[1] + members
        groups.append((keys, members))
    return [members for _, members in groups]


def _declared_pair(notebook: Notebook) -> list[str]:
    path = os.path.abspath(notebook.path)
    try:
        from jupytext.config import load_jupytext_config
        from jupytext.formats import long_form_multiple_formats
        from jupytext.paired_paths import find_base_path_and_format, paired_paths

        formats = notebook.paired_formats
        if not formats and (config := load_jupytext_config(path)):
            formats = config.default_formats(path)
        if not formats:
            return []
        _, own_format = find_base_path_and_format(path, long_form_multiple_formats(formats))
        return [os.path.realpath(each) for each, _ in paired_paths(path, own_format, formats)]
    except Exception:  # With no jupytext or a senseless pairing both run, and none is missed.
        return []


def _choose(group: Sequence[Notebook]) -> Notebook:
    """Where they differ, jupytext takes the text's code and the .ipynb's outputs, so this does."""
    ipynb = next(filter(_is_ipynb, group), None)
    texts = [notebook for notebook in group if not _is_ipynb(notebook)]
    if len(group) == 1 or not texts:
        return group[0]
    text = max(texts, key=_saved_at)
    if ipynb is None:
        return text
    if _code(text) == _code(ipynb):  # Then the .ipynb lacks what was dropped from the text, too.
        return replace(ipynb, dropped=text.dropped)
    if _saved_at(ipynb) > _saved_at(text) + _SAME_SAVE_SECONDS:
        return ipynb
    errors = {cell.source.strip(): cell.saved_error for cell in ipynb.cells}
    cells = tuple(replace(cell, saved_error=errors.get(cell.source.strip())) for cell in text.cells)
    return replace(text, cells=cells, kernel=text.kernel or ipynb.kernel)


def _is_ipynb(notebook: Notebook) -> bool:
    return notebook.path.suffix.lower() == ".ipynb"


def _code(notebook: Notebook) -> tuple[str, ...]:
    return tuple(cell.source.strip() for cell in notebook.cells_to_run)


def _saved_at(notebook: Notebook) -> float:
    return notebook.path.stat().st_mtime
