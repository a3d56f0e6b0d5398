"""Chooses the back end for this operating system."""

import sys

from .system import System


def native_system() -> System:
    if sys.platform == "linux":
        from .procfs import Procfs

        return Procfs()
    from .portable import Portable

    return Portable()
