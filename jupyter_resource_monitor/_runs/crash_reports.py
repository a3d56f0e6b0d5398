"""Has each IPython kernel write its stack to a file if it crashes, and reads that file."""

from __future__ import annotations

import os
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .._startup.environment import with_startup
from .stacks import Stack, from_plain_text

_REPORT = re.compile(r"^(?:Fatal Python error|Windows fatal exception):", re.MULTILINE)
_THREAD = re.compile(r"^(Current thread|Thread|Stack) .*\n((?:  .*\n)*)", re.MULTILINE)
_LONGEST_READ = 2**20
_RECURSION_FRAMES = 20
"""A report has a thread's innermost 100 frames. One line this often among them is recursion."""


class Crash(NamedTuple):
    stacks: list[Stack]
    """That of the thread that crashed comes first, and the main thread's last."""
    module: str | None
    is_recursion: bool


def with_crash_report(environment: dict[str, str], path: Path, *, readable: bool) -> dict[str, str]:
    """`readable` also lets this process's children read the kernel's memory."""
    reader = os.getpid() if readable else None
    return with_startup(environment, crash_report=str(path), reader=reader)


def take_crash(path: Path) -> Crash | None:
    """Read the file and delete it. Windows reports handled errors too, so the last counts."""
    text = ""
    with suppress(OSError):
        with path.open("rb") as file:
            file.seek(max(path.stat().st_size - _LONGEST_READ, 0))
            text = file.read(_LONGEST_READ).decode(errors="replace")
        path.unlink()
    return parse_crash(text)


def parse_crash(text: str) -> Crash | None:
    threads = _THREAD.findall(_REPORT.split(text.replace("\r", ""))[-1])
    crashed = next((lines for title, lines in threads if title != "Thread"), "")
    stacks = [from_plain_text(each)[::-1] for each in [crashed, *(of for _, of in threads[-1:])]]
    if not any(stacks):
        return None
    # The frames of Python's import machinery have no file, and so are passed over.
    innermost = next((each for each in stacks[0][::-1] if each.package or each.cell_file), None)
    repeats = max(Counter(stacks[0]).values(), default=0)
    return Crash(stacks, innermost and innermost.package, repeats >= _RECURSION_FRAMES)
