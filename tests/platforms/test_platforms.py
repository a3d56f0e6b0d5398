"""Runs each file of inside/ under a guest kernel that has that platform's Debian packages."""

import os
import platform
import sys

import pytest

from tests.guest.boot import PACKAGES, DidNotBootError, run_in_guest
from tests.support.tiers import require

# The guest is slow to import, so pytest loads none of its optional plugins there.
PYTEST = [
    *["env", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", sys.executable, "-m", "pytest", "-v"],
    *["-p", "pytest_timeout", "-p", "no:cacheprovider", "--confcutdir=tests/platforms/inside"],
    *["--tb=short", "-rP", "-k", os.environ.get("GUEST_K", "")],
]


@pytest.mark.timeout(1850)
@pytest.mark.parametrize(
    ("name", "cgroup"),
    [
        ("docker", "v1"),
        ("docker", "v2"),
        ("podman", "v1"),
        ("podman", "v2"),
        ("slurm", "v1"),
        ("systemd", "v2"),
        ("earlyoom", "v2"),
    ],
)
def test_platform(name, cgroup):
    require(name, "linux.uml", "busybox")
    if platform.machine() != "x86_64":
        pytest.skip(f"The {name} tier needs x86-64.")
    if not (PACKAGES / name).exists():
        pytest.skip(f"The {name} tier needs the packages that install-slow-test-tools unpacks.")
    command = [*PYTEST, f"tests/platforms/inside/test_{name}.py"]
    try:
        status, output = run_in_guest(command, cgroup, packages=name, systemd=name == "systemd")
    except DidNotBootError as error:
        pytest.skip(f"The {name} tier needs user-mode-linux, which did not boot: {error}")
    print(output)
    assert status == 0
