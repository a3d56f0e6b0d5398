"""Runs other tiers' tests again, against the built wheel on the oldest versions that we claim."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.tiers import require

CHECKOUT = Path(__file__).parents[2]
# Later releases of these no longer work with the old ones under test.
OF_THEIR_TIME = ["ipykernel<7", "setuptools<81"]


def run_with(folder, requirements, *tests):
    require("oldest versions", "python3.10")
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--outdir", folder, CHECKOUT], check=True
    )
    subprocess.run(["python3.10", "-m", "venv", folder / "venv"], check=True)
    python = folder / "venv/bin/python"
    install = [python, "-m", "pip", "install", "--quiet", *folder.glob("*.whl"), *requirements]
    subprocess.run(install, check=True)
    env = os.environ | {"TEST_SERVER_PYTHON": str(python)}
    return subprocess.run(
        [sys.executable, "-m", "pytest", "--tb=short", *tests], cwd=CHECKOUT, env=env
    ).returncode


@pytest.mark.timeout(900)
class TestServer:
    def test_the_floor_of_every_dependency(self, tmp_path):
        floors = [
            "jupyter_server==2.6.0",
            "jupyter_events==0.6.0",
            "tornado==6.2",
            "psutil==5.9.0",
            "cloudpickle==3.0.0",
            "nvidia-ml-py==11.515.48",
        ]
        tests = [
            "tests/server/test_events.py",
            "tests/server/test_history.py::test_a_spike_between_samples_shows_in_the_peak",
            "tests/server/test_metrics.py",
        ]
        tests += ["tests/gpu/test_gpus.py::test_each_gpu_is_listed_and_loses_only_its_own_fields"]
        assert run_with(tmp_path, [*floors, *OF_THEIR_TIME], *tests) == 0


@pytest.mark.timeout(900)
class TestFrontends:
    def test_jupyterlab_4_0_and_notebook_7_0(self, tmp_path):
        hosts = ["jupyterlab==4.0.2", "notebook==7.0.0", "ipykernel<7"]
        hosts += ["joblib", "jupyter-kernel-gateway", "pandas"]
        chosen = "live_use or one_click or notebook_7 or names_the_hog or suspend or is_marked"
        assert run_with(tmp_path, hosts, "tests/browser", "-k", chosen) == 0
