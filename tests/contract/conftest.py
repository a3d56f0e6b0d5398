"""One JupyterLab for the whole tier, with a GPU, a deadline and an earlier server's record."""

import json
import socket
import time
from pathlib import Path

import pytest
import websocket

from tests.support.gpus import Driver
from tests.support.server import LiveServer
from tests.support.tiers import require
from tests.support.waiting import PATIENCE, eventually


@pytest.fixture(scope="package")
def gpu(tmp_path_factory):
    return Driver(tmp_path_factory.mktemp("gpu"))


@pytest.fixture(scope="package")
def old_record():
    record = json.loads((Path(__file__).parents[1] / "unit/data/record-v1.json").read_bytes())
    # A record of this host from another boot is a death, whatever today's date is.
    record["owner"]["host"] = socket.gethostname()
    return record


@pytest.fixture(scope="package")
def server(tmp_path_factory, gpu, old_record):
    require("contract")
    folder = tmp_path_factory.mktemp("server")
    records = folder / "data/resource_monitor"
    records.mkdir(parents=True)
    (records / "server-0123456789abcdef.json").write_text(json.dumps(old_record))
    deadline = f"--ResourceMonitor.deadline={int(time.time()) + 86400}"
    with LiveServer(folder, deadline, app="jupyterlab", env=gpu.env) as lab:
        yield lab


@pytest.fixture(scope="package")
def kernel(server):
    kernel = server.start_kernel("train.ipynb")
    kernel.run("")
    eventually(lambda: kernel.usage()["memory"])
    return kernel


@pytest.fixture(scope="package")
def death(server, kernel):
    """A death of that kernel, as a subscriber to Jupyter's event stream hears of it."""
    url = f"ws{server.url[4:]}api/events/subscribe?token={server.token}"
    stream = websocket.create_connection(url, timeout=PATIENCE, http_no_proxy=["127.0.0.1"])
    listed = kernel.die("import os; os._exit(3)")
    deadline = time.monotonic() + PATIENCE
    while (heard := json.loads(stream.recv())).get("id") != listed["id"]:
        assert time.monotonic() < deadline
    stream.close()
    return heard
