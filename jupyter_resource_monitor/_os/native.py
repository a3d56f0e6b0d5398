"""Chooses the back end for this operating system."""

import sys

from .system import System


def native_system() -> System:
    if sys.platform == "linux":
        from .linux import Procfs

        return Procfs()
    if sys.platform == "darwin":
        from .macos import MacOS

        return MacOS()
    if sys.platform == "win32":
        from .windows import Windows

        return Windows()
    from .portable import Portable

    return Portable()
