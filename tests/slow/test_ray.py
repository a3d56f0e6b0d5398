"""Runs with_ray/ beside a real two-node Ray, in namespaces that have no route to anywhere."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.tiers import require

HERE = Path(__file__).parent
RAY = HERE.parents[1] / ".tools/ray/bin/ray"


@pytest.mark.timeout(600)
def test_against_a_real_cluster():
    require("Ray", "unshare", "ip", str(RAY))
    isolated = ["unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if os.geteuid():
        isolated.append("--map-root-user")
    if subprocess.run([*isolated, "true"]).returncode:
        pytest.skip("The Ray tier needs permission to make namespaces.")
    inner = [sys.executable, "-m", "pytest", "--tb=short", "-rP", HERE / "with_ray/test_cluster.py"]
    command = [*isolated, HERE / "with_ray/two-nodes", *inner]
    assert subprocess.run(command, env=os.environ | {"RAY": str(RAY)}).returncode == 0
