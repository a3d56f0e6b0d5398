"""Runs the back ends' tests on Windows' own CPython, under Wine."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.support.tiers import require

CHECKOUT = Path(__file__).parents[2]
PYTHON = CHECKOUT / ".tools/windows/python.exe"


@pytest.mark.timeout(1200)
def test_under_wine(tmp_path):
    require("Windows", "wine")
    env = os.environ | {
        "WINEPREFIX": str(tmp_path / "wine"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml=",  # Otherwise it offers to download them.
    }

    def run(*command):
        # Python under Wine cannot start unless all three standard streams are pipes.
        return subprocess.run(
            command, cwd=CHECKOUT, env=env, input="", capture_output=True, text=True, check=False
        )

    try:
        run("wine", "winecfg", "-v", "win10")
        tests = ["--portable", "-p", "no:cacheprovider", "--tb=short", "tests/back_ends"]
        # Wine does not tell one process the CPU time of another.
        result = run("wine", PYTHON, "-m", "pytest", *tests, "-k", "not test_cpu_time")
    finally:
        run("wineserver", "--kill")  # This ends only the programs of our WINEPREFIX.
    assert result.returncode == 0, result.stdout + result.stderr
