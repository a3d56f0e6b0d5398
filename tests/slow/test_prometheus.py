import json
import re
import subprocess
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from tests.support.gpus import Driver
from tests.support.ports import free_port
from tests.support.server import DIRECT
from tests.support.tiers import require
from tests.support.waiting import eventually
from tests.support.workloads import GIB

EXAMPLES = Path(__file__).parents[2] / "examples/prometheus"


def test_the_example_rules():
    require("Prometheus", "promtool")
    assert (
        subprocess.run(["promtool", "test", "rules", "alerts-test.yml"], cwd=EXAMPLES).returncode
        == 0
    )


def test_promtool_accepts_the_metrics_and_prometheus_scrapes_them(start_server, tmp_path):
    require("Prometheus", "promtool", "prometheus")
    server = start_server(
        "--ResourceMonitor.max_age=6h", env=Driver(tmp_path).env | {"MEM_LIMIT": "2G"}
    )
    eventually(lambda: server.fresh_usage()["gpus"] or None)
    ours = "".join(
        line
        for line in server.call("metrics").splitlines(True)
        if re.match(r"(# \w+ )?jupyter_resource_", line)
    )
    checked = subprocess.run(
        ["promtool", "check", "metrics"], input=ours, text=True, capture_output=True
    )
    assert (checked.returncode, checked.stderr) == (0, "")

    job = {
        "job_name": "jupyter",
        "scrape_interval": "1s",
        "authorization": {"credentials": server.token},
        "static_configs": [{"targets": [urlsplit(server.url).netloc]}],
    }
    config = tmp_path / "prometheus.yml"
    config.write_text(
        json.dumps({"scrape_configs": [job], "rule_files": [str(EXAMPLES / "alerts.yml")]})
    )
    address = f"127.0.0.1:{free_port()}"

    def query(name):
        with suppress(OSError), DIRECT.open(f"http://{address}/api/v1/query?query={name}") as reply:
            return [float(each["value"][1]) for each in json.load(reply)["data"]["result"]]

    flags = [
        f"--config.file={config}",
        f"--storage.tsdb.path={tmp_path}/data",
        f"--web.listen-address={address}",
    ]
    with subprocess.Popen(["prometheus", *flags]) as prometheus:
        try:
            eventually(lambda: query("jupyter_resource_memory_limit_bytes") == [2 * GIB])
            assert query("jupyter_resource_gpu_utilization_ratio") == [0.83]
        finally:
            prometheus.terminate()
