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
    *["--durations=5", "--tb=short", "-rP", "tests/guest/inside"],
]


def run_inside(version, other):
    require("real cgroup", "linux.uml", "busybox", "ip", "cc")
    if platform.machine() != "x86_64":
        pytest.skip("The real cgroup tier needs x86-64.")
    selection = ["-m", f"not only_{other} and not slow", "-k", os.environ.get("GUEST_K", "")]
    try:
        status, output = run_in_guest([*PYTEST, *selection], version)
    except DidNotBootError as error:
        pytest.skip(f"The real cgroup tier needs user-mode-linux, which did not boot: {error}")
    print(output)
    return status


# Classes, so that the two can run side by side.
@pytest.mark.timeout(1850)
@pytest.mark.slow
class TestV1:
    def test_under_real_cgroups(self):
        assert run_inside("v1", other="v2") == 0


@pytest.mark.timeout(1850)
class TestV2:
    def test_under_real_cgroups(self):
        assert run_inside("v2", other="v1") == 0
