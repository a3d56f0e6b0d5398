"""The folders that a notebook chose to work in and to import from, on which its variables rely."""

from __future__ import annotations

import os
import sys
from contextlib import ExitStack, suppress
from typing import Any

_CANNOT_ENTER = "This working folder cannot be entered, so the kernel stays where it started."


def chosen_folders(shell: Any) -> dict[str, Any]:
    """Those that the kernel started with are left out, since the next one may have others."""
    given = {shell.starting_dir, *os.environ.get("PYTHONPATH", "").split(os.pathsep)}
    imports = [
        [place, each]
        for place, each in enumerate(sys.path)
        if type(each) is str and each not in given and not _is_of_the_environment(each)
    ]
    return {"working_folder": _moved_to(shell), "import_folders": imports}


def return_to_folders(shell: Any, chosen: dict[str, Any], undo: ExitStack) -> dict[str, str]:
    """Return why it could not, by folder. A kernel that has chosen its own stays there."""
    for place, folder in chosen["import_folders"]:
        if folder not in sys.path:
            sys.path.insert(place, folder)
            undo.callback(_stop_importing_from, folder)
    if chosen["working_folder"] and not _moved_to(shell):
        try:
            os.chdir(chosen["working_folder"])
        except OSError:
            return {chosen["working_folder"]: _CANNOT_ENTER}
        if os.path.isdir(shell.starting_dir):
            undo.callback(os.chdir, shell.starting_dir)
    return {}


def _stop_importing_from(folder: str) -> None:
    sys.path[:] = [each for each in sys.path if each != folder]


def _is_of_the_environment(folder: str) -> bool:
    prefixes = (os.path.join(sys.prefix, ""), os.path.join(sys.base_prefix, ""))
    return folder.startswith(prefixes) or folder.endswith(("site-packages", "dist-packages"))


def _moved_to(shell: Any) -> str | None:
    with suppress(FileNotFoundError):  # It has been deleted.
        if os.getcwd() != shell.starting_dir:
            return os.getcwd()
    return None
