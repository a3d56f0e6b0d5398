"""Reads single keys, without echoing them."""

from __future__ import annotations

import os
import select
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

if sys.platform == "win32":
    import msvcrt

    @contextmanager
    def single_keys() -> Iterator[None]:
        yield

    def wait_for_key(seconds: float) -> str:
        deadline = time.monotonic() + seconds
        while not msvcrt.kbhit():
            if time.monotonic() >= deadline:
                return ""
            time.sleep(0.05)
        return msvcrt.getwch()

else:
    import termios
    import tty

    _STDIN = 0

    @contextmanager
    def single_keys() -> Iterator[None]:
        if not os.isatty(_STDIN):
            yield
            return
        before = termios.tcgetattr(_STDIN)
        tty.setcbreak(_STDIN)
        try:
            yield
        finally:
            with suppress(termios.error):  # The terminal may have been closed.
                termios.tcsetattr(_STDIN, termios.TCSADRAIN, before)

    def wait_for_key(seconds: float) -> str:
        """Return what was typed, or nothing once the time is up. A closed terminal gives `q`."""
        if not os.isatty(_STDIN):
            time.sleep(seconds)
            return ""
        if not select.select([_STDIN], [], [], seconds)[0]:
            return ""
        return os.read(_STDIN, 64).decode(errors="replace") or "q"
