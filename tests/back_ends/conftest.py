import subprocess
import sys
from pathlib import Path

import pytest

from jupyter_resource_monitor._os.macos import MacOS
from jupyter_resource_monitor._os.native import native_system
from jupyter_resource_monitor._os.portable import Portable
from tests.support.tiers import require

from .family import Family

_STAND_INS = ["psutil", "macos"] if sys.platform == "linux" else []
collect_ignore = [] if sys.platform == "win32" else ["test_windows.py"]


@pytest.fixture
def libsystem(tmp_path):
    """A new copy for each test, so that its variables start afresh."""
    require("macOS stand-in", "cc")
    source, library = Path(__file__).with_name("libsystem.c"), tmp_path / "libSystem.so"
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library], check=True)
    return str(library)


@pytest.fixture(params=["native", *_STAND_INS])
def system(request):
    """This system's back end. Linux can also run the one for other Unixes, and that for macOS."""
    if request.param == "macos":
        system = MacOS(request.getfixturevalue("libsystem"))
    else:
        system = Portable() if request.param == "psutil" else native_system()
    yield system
    system.close()


@pytest.fixture
def family(system):
    family = Family(system)
    yield family
    family.close()
