"""Redraws the view on the whole screen until the user quits."""

from __future__ import annotations

import os
import signal
import sys
import time
from contextlib import suppress
from typing import NoReturn

from rich.console import Console, Group
from rich.segment import SegmentLines
from rich.text import Text

from ..._config.child_environment import inherited_server
from . import keyboard, table, view
from .report import Report
from .watcher import Watcher

_EVERY_SECONDS = 2
_PATIENCE_SECONDS = 1
_DOWN, _UP = ("j", "\x1b[B"), ("k", "\x1b[A")
_UNATTENDED_SECONDS = 15 * 60
_UNATTENDED = (
    "The view has stopped, because output in a Jupyter terminal keeps an idle server running. "
    "Press any key to go on, or q to quit."
)


class _Suspended(BaseException):
    """The user pressed Ctrl+Z."""


def show(watcher: Watcher, console: Console) -> None:
    # Each of these signals must give the user's screen, cursor and echo back first.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.platform != "win32":
        signal.signal(signal.SIGTSTP, _suspend)
    with suppress(KeyboardInterrupt):
        while True:
            with suppress(_Suspended):
                return _redraw_until_quit(watcher, console)
            if sys.platform != "win32":
                os.kill(os.getpid(), signal.SIGSTOP)
    return None


def _suspend(*_: object) -> NoReturn:
    raise _Suspended


def _redraw_until_quit(watcher: Watcher, console: Console) -> None:
    page = _Page()
    is_in_jupyter = inherited_server(os.environ) is not None
    with keyboard.single_keys(), console.screen() as screen:
        keys, last_key_at, due = "", time.monotonic(), 0.0
        while "q" not in keys:
            if is_in_jupyter and time.monotonic() - last_key_at > _UNATTENDED_SECONDS:
                screen.update(Text(_UNATTENDED))
                while not (keys := keyboard.wait_for_key(_EVERY_SECONDS)):
                    pass
            else:
                if time.monotonic() >= due:
                    due = time.monotonic() + _EVERY_SECONDS
                    report = watcher.poll(_PATIENCE_SECONDS)
                screen.update(page.draw(report, console))
                keys = keyboard.wait_for_key(max(due - time.monotonic(), 0))
            if keys:
                last_key_at = time.monotonic()
                page.press(keys)


class _Page:
    """The part of the view that is on the screen, under a line that lists the keys."""

    def __init__(self) -> None:
        self._order: table.Order = "memory"
        self._first_line = 0

    def press(self, keys: str) -> None:
        self._order = "cpu" if "c" in keys else "memory" if "m" in keys else self._order
        self._first_line += sum(map(keys.count, _DOWN)) - sum(map(keys.count, _UP))

    def draw(self, report: Report, console: Console) -> Group:
        height = max(console.height - 1, 1)
        lines = view.draw(report, console, self._order, height)
        first = self._first_line = max(min(self._first_line, len(lines) - height), 0)
        hints = [
            time.strftime("%X"),
            "q: quit",
            "c: sort by CPU" if self._order == "memory" else "m: sort by memory",
        ]
        if len(lines) > height:
            hints.insert(2, f"j, k: scroll ({len(lines) - height - first} lines below)")
        header = Text("   ".join(hints), "dim", no_wrap=True, overflow="crop")
        return Group(header, SegmentLines(lines[first : first + height], new_lines=True))
