"""The flags, the JSON and the exit statuses of `jupyter resources`."""

import json
import time

from tests.support.command import resources, size
from tests.support.tiers import require
from tests.support.workloads import MIB

from .shapes import faults

NOTEBOOKS = {"tiny.ipynb": ["x = 1"]}


def test_limits_keeps_its_json(tmp_path, gpu):
    env = {"JUPYTER_CONFIG_DIR": str(tmp_path), "SLURM_JOB_END_TIME": str(int(time.time()) + 86400)}
    done = resources("limits", "--json", cwd=tmp_path, **env, **gpu.env)
    output = json.loads(done.stdout)
    assert (done.returncode, faults("LimitsOutput", output)) == (0, [])
    assert all([output["deadline"], output["candidates"]["memory"], output["candidates"]["cpu"]])


def test_size_keeps_its_flags_and_its_json(tmp_path):
    require("size command")
    flags = "--kernel python3 --jobs 1 --timeout 1h --limit 100M --node 64G,1000 --users 30"
    flags += " --server 200M --margin 50% --busy 10%"
    status, output = size(tmp_path, NOTEBOOKS, *flags.split())
    assert (status, faults("SizeOutput", output)) == (1, [])
    (notebook,), advice = output["notebooks"], output["recommendation"]
    assert (notebook["status"], len(notebook["cells"]), len(output["over_limit"])) == ("ok", 1, 1)
    assert (advice["server_memory"], advice["margin"], advice["busy"]) == (200 * MIB, 0.5, 0.1)
    assert (output["capacity"]["users"], output["capacity"]["binds"]) == (30, "memory")


def test_size_keeps_its_defaults(tmp_path):
    require("size command")
    status, output = size(tmp_path, NOTEBOOKS)
    advice = output["recommendation"]
    assert (status, faults("SizeOutput", output)) == (0, [])
    assert (advice["server_memory"], advice["margin"], advice["busy"]) == (150 * MIB, 0.2, 0.25)
