"""The flags, the JSON and the exit statuses of `jupyter resources`."""

import json
import tempfile
import time

from tests.support.command import resources, size
from tests.support.notebooks import notebook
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


def test_top_keeps_its_json(server, death):
    done = resources("top", "--json", JUPYTER_RUNTIME_DIR=str(server.folder / "runtime"))
    output = json.loads(done.stdout)
    assert (done.returncode, faults("TopOutput", output)) == (0, [])
    (found,) = output["servers"]
    assert (found["status"], {"id" in each for each in found["consumers"]}) == ("ok", {True})
    assert death["id"] in [event["id"] for event in found["events"]]


def test_top_keeps_its_json_without_a_server(tmp_path):
    done = resources("top", "--json", JUPYTER_RUNTIME_DIR=str(tmp_path))
    output = json.loads(done.stdout)
    assert (done.returncode, faults("TopOutput", output)) == (0, [])
    assert (output["servers"], bool(output["local"]["usage"])) == ([], True)


def test_size_keeps_its_flags_and_its_json(tmp_path):
    require("size command")
    flags = "--kernel python3 --jobs 1 --timeout 1h --limit 100M --node 64G,1000 --users 30"
    flags += " --server 200M --margin 50% --busy 10%"
    flags += " --allow-errors --input Ada --open 2 --exclude draft*"
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        cells = [f"open('{folder}/' + input(), 'wb').write(bytes(2 << 20))", "1 / 0", "never()"]
        lesson = notebook(*cells)
        lesson["cells"][2]["metadata"]["tags"] = ["skip-execution"]
        (tmp_path / "lesson.ipynb").write_text(json.dumps(lesson))
        status, output = size(tmp_path, {"draft.ipynb": []}, *flags.split())
    assert (status, faults("SizeOutput", output)) == (1, [])
    (result,), advice = output["notebooks"], output["recommendation"]
    assert (result["status"], len(result["cells"]), len(output["over_limit"])) == ("ok", 2, 1)
    assert (len(result["errors"]), len(result["skipped_cells"]), len(output["left_out"])) == (
        1,
        1,
        1,
    )
    assert f"{folder}/Ada" in [file["path"] for file in result["shm_files"]]
    assert (advice["open"], advice["incomplete"]) == (2, False)
    assert (advice["server_memory"], advice["margin"], advice["busy"]) == (200 * MIB, 0.5, 0.1)
    assert (output["capacity"]["users"], output["capacity"]["binds"]) == (30, "memory")


def test_size_keeps_its_defaults(tmp_path):
    require("size command")
    status, output = size(tmp_path, NOTEBOOKS)
    advice = output["recommendation"]
    assert (status, faults("SizeOutput", output)) == (0, [])
    assert (advice["server_memory"], advice["margin"], advice["busy"]) == (150 * MIB, 0.2, 0.25)
    assert (advice["open"], advice["open_memory"], output["left_out"]) == (1, 0, [])
