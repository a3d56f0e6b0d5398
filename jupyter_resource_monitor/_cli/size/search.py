"""Finds a course's notebooks, and keeps account of what it cannot read or leaves out."""

from __future__ import annotations

import os
import stat
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..._common.problems import describe
from .notebooks import NotANotebookError, Notebook, read_ipynb
from .pairs import one_of_each_pair
from .result import LeftOut, Result
from .text_notebooks import SUFFIXES, read_text_notebook, suffix_of

# Folders that hold other people's examples, or copies of the course's own notebooks.
_NOT_THE_COURSE = {"node_modules": "installed packages", "_build": "the output of a build"}
_MARKS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")
# These hold only copies, and nearly every course has one, so they are not worth a mention.
_COPIES = (".git", ".ipynb_checkpoints", ".virtual_documents")


class Course(NamedTuple):
    items: list[Notebook | Result]
    """A Result stands for something that cannot be read."""
    left_out: list[LeftOut]


def find_course(paths: Sequence[Path], exclude: Sequence[str] = ()) -> Course:
    found: dict[str, Notebook | Result] = {}
    left_out: list[LeftOut] = []
    for path in paths:
        if excluded := _excluded(path, exclude):
            left_out.append(excluded)
            continue
        if os.path.isdir(path):
            search = _Search(path, exclude)
            nothing = "this folder holds no notebooks" + " but what is left out" * bool(
                search.left_out
            )
            items = search.items or [_unread(path, nothing)]
            left_out += search.left_out
        elif isinstance(named := _read(path, is_named=True), Notebook | Result):
            items = [named]
        else:
            items = [_unread(path, "it is an ordinary script or page, with no cells")]
        for item in items:
            resolve = os.path.realpath if isinstance(item, Notebook) else os.path.abspath
            found.setdefault(resolve(item.path), item)
    if not found:  # Or a check that ran nothing would pass.
        return Course(
            [_unread(path, "--exclude leaves nothing to run") for path in paths], left_out
        )
    asked_for = {os.path.abspath(path) for path in paths if not _excluded(path, exclude)}
    left_out = [each for each in left_out if os.path.abspath(each.path) not in asked_for]
    kept, twins = one_of_each_pair([item for item in found.values() if isinstance(item, Notebook)])
    return Course(
        [
            item if isinstance(item, Result) else kept[item.path]
            for item in found.values()
            if isinstance(item, Result) or item.path in kept
        ],
        list(dict.fromkeys(left_out + twins)),
    )


class _Search:
    """Links are followed last, so that a notebook runs in its real folder if the course has it."""

    def __init__(self, root: Path, exclude: Sequence[str]) -> None:
        self._exclude = exclude
        self.items: list[Notebook | Result] = []
        self.left_out: list[LeftOut] = []
        self._root = Path(os.path.realpath(root))
        self._visited = {self._root}
        self._links: deque[Path] = deque()
        self._list(root)
        while self._links:
            self._visit(self._links.popleft())
        self.items.sort(key=lambda item: (Path(item.path).parent.parts, Path(item.path).name))

    def _list(self, folder: Path) -> None:
        try:
            paths = sorted(folder.iterdir())
        except OSError as error:
            self.items.append(_unread(folder, f"this folder cannot be listed ({_cause(error)})"))
            return
        for path in paths:
            if excluded := _excluded(path, self._exclude):
                self.left_out.append(excluded)
            elif path.name.startswith("."):
                if _may_hide_a_notebook(path):
                    self.left_out.append(LeftOut(str(path), "it is hidden"))
            elif os.path.islink(path):
                self._links.append(path)
            else:
                self._visit(path)

    def _visit(self, path: Path) -> None:
        suffix = suffix_of(path)
        may_be_a_notebook = suffix == ".ipynb" or suffix in SUFFIXES
        try:
            mode = path.stat().st_mode
        except OSError as error:
            if may_be_a_notebook or not suffix[1:2].isalpha():  # "week3" may be a folder.
                what = f"its link to {os.readlink(path)}" if os.path.islink(path) else "it"
                self.items.append(_unread(path, f"{what} cannot be opened ({_cause(error)})"))
            return
        if not stat.S_ISDIR(mode) and not may_be_a_notebook:
            return
        real = Path(os.path.realpath(path))
        if real in self._visited:
            return
        self._visited.add(real)
        if stat.S_ISDIR(mode):
            if reason := self._reason_to_leave_out(path, real):
                self.left_out.append(LeftOut(str(path), reason))
            else:
                self._list(path)
        elif not stat.S_ISREG(mode):  # Reading a pipe would wait for ever.
            self.items.append(_unread(path, "it is not a regular file"))
        elif isinstance(item := _read(path), LeftOut):
            self.left_out.append(item)
        elif item:
            self.items.append(item)

    def _reason_to_leave_out(self, folder: Path, real: Path) -> str | None:
        if real in self._root.parents:
            return "it links to a folder above the course"
        if any(os.path.exists(folder / name) for name in _MARKS_OF_AN_ENVIRONMENT):
            return "it holds installed packages"
        contents = _NOT_THE_COURSE.get(folder.name)
        return f"it holds {contents}" if contents else None


def _excluded(path: Path, globs: Sequence[str]) -> LeftOut | None:
    whole = Path(os.path.abspath(path))
    glob = next((glob for glob in globs if path.match(glob) or whole.match(glob)), None)
    return LeftOut(str(path), f"it matches --exclude {glob}") if glob else None


def _may_hide_a_notebook(path: Path) -> bool:
    """A folder is not searched to find out, since it may be a huge cache."""
    if path.name in _COPIES or path.name.startswith(("._", ".~")):
        return False
    if os.path.isdir(path) or suffix_of(path) == ".ipynb":
        return True
    return suffix_of(path) in SUFFIXES and os.path.isfile(path) and _read(path) is not None


def _read(path: Path, is_named: bool = False) -> Notebook | Result | LeftOut | None:
    try:
        if suffix_of(path) in SUFFIXES:
            return read_text_notebook(path, is_named)
        return read_ipynb(path)
    except NotANotebookError as error:
        return _unread(path, str(error))


def _unread(path: Path, reason: str) -> Result:
    return Result(str(path), "not_a_notebook", reason)


def _cause(error: OSError) -> str:
    return error.strerror or describe(error)
