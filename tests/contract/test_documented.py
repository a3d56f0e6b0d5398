"""The names that the released manual shows. tests/manual runs today's examples."""

import json
import re
from dataclasses import fields
from pathlib import Path

import pytest
from jupyter_server.extension.manager import ExtensionPackage

import jupyter_resource_monitor as package
from tests.support import openapi
from tests.support.command import resources, size
from tests.support.waiting import eventually

SETTINGS = """mem_limit cpu_limit warning_level critical_level help_text help_url deadline max_age
disk_paths disk_quotas gpus limit_threads ray_dashboard_url guard allow_user_guard guard_wait
refuse_allocations enforce_declared_limit"""
RESULTS = {
    package.Limits: "memory memory_source memory_enforced cpu cpu_source cpu_enforced gpus "
    "gpus_source process_limits problems",
    package.Usage: "memory_used memory_available cpu_used gpus problems",
    package.Measurement: "seconds peak_memory start_memory cores",
}
# Those that any Linux machine with a GPU has a figure for.
METRICS = """memory_used_bytes memory_limit_bytes memory_available_bytes memory_peak_bytes
cpu_used_cores cpu_limit_cores cpu_others_cores gpu_memory_used_bytes{gpu gpu_memory_total_bytes{gpu
gpu_utilization_ratio{gpu disk_used_bytes{path disk_limit_bytes{path disk_available_bytes{path
threads_used network_send_bytes_per_second network_receive_bytes_per_second
deadline_timestamp_seconds sample_timestamp_seconds kernel_deaths_total{cause
kernel_deaths_probably_out_of_memory_total guard_interrupts_total guard_pauses_total
process_kills_total server_deaths_total kernels_culled_total"""
SIZE_FLAGS = """--kernel python3 --jobs 1 --timeout 1h --limit 100M --node 64G,1000 --users 30
--server 200M --margin 50% --busy 10% --allow-errors --input Ada --open 2 --exclude draft*"""
CELL = "number code_cell first_line"
SIZE_FIELDS = {
    "notebooks": "path status error peak_memory peak_cell final_memory gpu_memory seconds cores "
    "cores_wanted waiting_seconds skipped_cells shm_files dropped_cells",
    "notebooks cells": f"{CELL} peak_memory seconds",
    "notebooks errors": f"{CELL} name message expected",
    "recommendation": "mem_limit mem_guarantee cpu_guarantee incomplete",
    "capacity": "users_per_node users_per_node_at_the_limit binds users nodes",
    "over_limit": "path cell code_cell needs",
    "left_out": "path reason",
}


def promises(node, document, where=""):
    """Yields each route, parameter, field, type and word, whatever its schema is called."""
    if isinstance(node, list):
        for each in node:
            yield from promises(each, document, where)
    elif not isinstance(node, dict):
        yield f"{where} {node}"
    elif "$ref" in node:
        schema = document["components"]["schemas"][node["$ref"].rpartition("/")[2]]
        yield from promises(schema, document, where)
    else:
        # A parameter and a kind of event are told from their neighbours by name.
        kind = node.get("properties", {}).get("type", {}).get("const")
        where += f"({name})" if (name := node["name"] if "in" in node else kind) else ""
        for key, value in node.items():
            yield from promises(value, document, where + ("" if key[-2:] == "Of" else f".{key}"))


def lacks(value, path, names):
    for key in path.split():
        value = value[key][0] if isinstance(value[key], list) else value[key]
    return set(names.split()) - set(value)


def test_the_routes_and_their_fields():
    then = json.loads((Path(__file__).parent / "released/openapi.json").read_bytes())
    before, now = (set(promises(each["paths"], each)) for each in (then, openapi.document()))
    assert (len(before) > 1000, sorted(before - now)) == (True, [])


def test_the_servers_settings():
    extension = ExtensionPackage(name="jupyter_resource_monitor", enabled=True)
    app = extension.extension_points["resource_monitor"].app
    assert "ResourceMonitor" in app.section_names()
    assert set(SETTINGS.split()) <= set(app.trait_names(config=True))


@pytest.mark.parametrize("result", RESULTS)
def test_the_python_results(result):
    assert set(RESULTS[result].split()) <= {each.name for each in fields(result)}


def test_the_metrics(server):
    def missing():
        served = re.findall(r"(?m)^jupyter_resource_(\w+(?:\{\w+)?)", server.call("metrics"))
        return server.usage() and set(METRICS.split()) - set(served)

    eventually(lambda: missing() == set())


def test_the_event_streams_schema(death):
    assert death["schema_id"] == "urn:jupyter-resource-monitor:event:v1"
    assert (death["type"], death["cause"]) == ("kernel_died", "exited")


def test_the_json_of_limits_and_top(server, tmp_path):
    limits = json.loads(resources("limits", "--json", JUPYTER_CONFIG_DIR=str(tmp_path)).stdout)
    assert not lacks(limits, "", "memory cpu gpus disks problems candidates version platform")
    top = resources("top", "--json", JUPYTER_RUNTIME_DIR=str(server.folder / "runtime")).stdout
    top = json.loads(top)
    assert not lacks(top, "", "time local runtime_dir stale_files unreadable_files")
    assert not lacks(top, "servers", "url pid root_dir status message usage consumers events")


def test_the_flags_and_json_of_size(tmp_path):
    notebooks = {"lesson.ipynb": ["input()", "1 / 0", "1"], "draft.ipynb": []}
    status, output = size(tmp_path, notebooks, *SIZE_FLAGS.split())
    missing = {path: lacks(output, path, names) for path, names in SIZE_FIELDS.items()}
    assert (status, missing) == (1, {path: set() for path in SIZE_FIELDS})
