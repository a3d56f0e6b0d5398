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


def run_inside(version, marks):
    require("real cgroup", "linux.uml", "busybox", "ip", "cc")
    if platform.machine() != "x86_64":
        pytest.skip("The real cgroup tier needs x86-64.")
    selection = ["-m", marks, "-k", os.environ.get("GUEST_K", "")]
    try:
        status, output = run_in_guest([*PYTEST, *selection], version)
    except DidNotBootError as error:
        pytest.skip(f"The real cgroup tier needs user-mode-linux, which did not boot: {error}")
    print(output)
    return status


def test_a_real_limit_and_a_real_kill():
    assert run_inside("v2", "essential") == 0


# Classes, so that the two can run side by side.
@pytest.mark.timeout(1850)
@pytest.mark.slow
class TestV1:
    def test_under_real_cgroups(self):
        assert run_inside("v1", "not only_v2 and not slow") == 0


@pytest.mark.timeout(1850)
@pytest.mark.slow
class TestV2:
    def test_under_real_cgroups(self):
        assert run_inside("v2", "not only_v1 and not slow and not essential") == 0
