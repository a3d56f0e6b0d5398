"""Finds notebooks, and reads them as people really save them."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..._common.problems import describe


class NotANotebookError(Exception):
    pass


def find_notebooks(paths: Sequence[Path]) -> list[Path]:
    """Return the notebooks under `paths`. A path with none is kept, so that it gets a row."""
    found: dict[str, Path] = {}
    for path in paths:
        inside = []
        for folder, subfolders, names in os.walk(path):
            # Checkpoints, and the likes of .venv and .git.
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            inside += [
                Path(folder, name)
                for name in sorted(names)
                if name.lower().endswith(".ipynb") and not name.startswith(".")
            ]
        for notebook in inside or [path]:
            found.setdefault(os.path.realpath(notebook), notebook)
    return list(found.values())


def read_notebook(path: Path) -> Any:
    """Return the notebook in nbformat 4, or raise NotANotebookError."""
    from nbformat import convert, reader

    if path.is_dir():
        raise NotANotebookError("this folder holds no notebooks")
    try:
        # Given bytes, json sees to a byte-order mark and to UTF-16.
        fields = json.loads(path.read_bytes())
    except OSError as error:
        raise NotANotebookError(error.strerror or describe(error)) from None
    except UnicodeDecodeError:
        raise NotANotebookError("it is not UTF-8 text") from None
    except (ValueError, RecursionError) as error:
        raise NotANotebookError(f"it is not JSON ({error})") from None
    if not isinstance(fields, dict) or not {"cells", "worksheets"} & fields.keys():
        raise NotANotebookError("it has no cells")
    try:
        usual: dict[str, Any] = {"nbformat": 4 if "cells" in fields else 3, "metadata": {}}
        fields = {"nbformat_minor": 0, **usual, **fields}
        for cell in fields.get("cells", ()):  # Tools that strip outputs leave these out.
            cell.update({"metadata": {}, "source": ""} | cell)
        notebook = convert(reader.reads(json.dumps(fields)), 4)  # type: ignore[no-untyped-call]
        for cell in notebook.cells:
            cell.source = cell.source.replace("\r\n", "\n") if cell.cell_type == "code" else ""
    except Exception as error:
        raise NotANotebookError(f"its format is damaged or unknown ({describe(error)})") from None
    return notebook


def kernel_of(notebook: Any) -> str:
    spec = notebook.metadata.get("kernelspec") if isinstance(notebook.metadata, dict) else None
    name = spec.get("name") if isinstance(spec, dict) else spec
    return name if name and isinstance(name, str) else "python3"
