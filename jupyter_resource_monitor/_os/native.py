"""Chooses the back end for this operating system."""

import sys

from .system import System


def native_system() -> System:
    if sys.platform == "linux":
        from .linux import Procfs

        return Procfs()
    from .macos_and_windows import Portable

    return Portable()
