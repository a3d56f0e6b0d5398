import json
import os
import subprocess
import sys
import time

import pytest

from tests.support import openapi
from tests.support.command import resources
from tests.support.without_rich import WITHOUT_RICH
from tests.support.workloads import GIB, MIB


def test_every_candidate_is_shown_with_the_winner_and_the_problems(tmp_path):
    (tmp_path / "jupyter_server_config.py").write_text("print('Hi'); load_subconfig('site.py')")
    (tmp_path / "site.py").write_text("c.ResourceMonitor.mem_limit = '1.5G'")
    (tmp_path / "jupyter_config.json").write_text("{")
    env = {
        "JUPYTER_CONFIG_DIR": str(tmp_path),
        "CPU_LIMIT": "\x1b[2J",
        "JUPYTER_RESOURCE_MONITOR_MARKER": "",
    }
    report = json.loads(resources("limits", "--json", **env).stdout)
    openapi.check("Memory", report["memory"]), openapi.check("Cpu", report["cpu"])
    assert (report["memory"]["limit"], report["memory"]["source"]) == (1.5 * GIB, "config")
    candidates = {each["source"]: each["wins"] for each in report["candidates"]["memory"]}
    assert (candidates["config"], candidates["host"]) == (True, False)

    done = resources("limits", **env)
    assert (done.returncode, done.stdout.split()[:5]) == (
        0,
        ["Memory", "1.5", "GiB", "applies", "what"],
    )
    assert r'Problem: CPU_LIMIT: Ignored "\x1b[2J"' in done.stdout
    assert "jupyter_config.json: Could not be read" in done.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces ulimit -v.")
@pytest.mark.parametrize(("kib", "title"), [(1_500_000, "Reserved memory"), (2**34, "Memory")])
def test_a_ulimit_applies_only_if_it_is_reached_before_memory_is_full(kib, title):
    prefix = ["sh", "-c", f'ulimit -v {kib}; exec "$@"', "sh"]
    lines = resources("limits", prefix=prefix).stdout.splitlines()
    assert {line.split("  ")[0] for line in lines if " applies " in line} == {title, "CPU"}


def test_a_long_job_has_its_time_left_in_hours(tmp_path):
    end = str(int(time.time()) + 48 * 3600 + 1800)
    assert " 48 h " in resources("limits", cwd=tmp_path, SLURM_JOB_END_TIME=end).stdout


def test_a_quota_in_notebook_7s_configuration_comes_with_its_use(tmp_path):
    (tmp_path / "data").write_bytes(b"x" * (5 * MIB))
    setting = f"c.ResourceMonitor.disk_quotas = {{{str(tmp_path)!r}: '20M'}}"
    (tmp_path / "jupyter_notebook_config.py").write_text(setting)
    done = resources("limits", JUPYTER_CONFIG_DIR=str(tmp_path))
    assert f"{tmp_path}, 15 MiB left" in done.stdout


def test_it_needs_no_extra(tmp_path):
    env = os.environ | {"JUPYTER_CONFIG_DIR": str(tmp_path)}
    assert subprocess.check_output([*WITHOUT_RICH, "limits"], env=env).startswith(b"Memory")
