"""Runs the tests in inside/ under a guest kernel, once for each version of cgroups."""

import os
import platform
import sys

import pytest

from tests.support.tiers import require

from .boot import DidNotBootError, run_in_guest

# The guest is slow to import, so pytest loads none of its optional plugins there.
PYTEST = [
    *["env", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", sys.executable, "-m", "pytest", "-v"],
    *["-p", "pytest_timeout", "-p", "no:cacheprovider", "--confcutdir=tests/guest/inside"],
    *["--durations=5", "tests/guest/inside"],
]


@pytest.mark.timeout(850)
@pytest.mark.parametrize("version", ["v1", "v2"])
def test_under_real_cgroups(version):
    require("real cgroup", "linux.uml", "busybox")
    if platform.machine() != "x86_64":
        pytest.skip("The real cgroup tier needs x86-64.")
    selection = [
        "-m",
        f"not only_{'v2' if version == 'v1' else 'v1'}",
        "-k",
        os.environ.get("GUEST_K", ""),
    ]
    try:
        status, output = run_in_guest([*PYTEST, *selection], version)
    except DidNotBootError as error:
        pytest.skip(f"The real cgroup tier needs user-mode-linux to boot, and it did not: {error}")
    print(output)
    assert status == 0
