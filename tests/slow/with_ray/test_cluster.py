import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.support import openapi
from tests.support.server import API
from tests.support.waiting import eventually

DASHBOARD = "--ResourceMonitor.ray_dashboard_url=127.0.0.1:8265"
# About 20 MB/s from the head to the worker.
SEND = """
import socket, time
link = socket.socket(type=socket.SOCK_DGRAM)
due = time.monotonic()
while True:
    for _ in range(200):
        link.sendto(bytes(1000), ("10.9.0.2", 9))
    due += 0.01
    time.sleep(max(due - time.monotonic(), 0))
"""


def cluster(server):
    return openapi.check("Cluster", server.call(API + "cluster"))


def head_and_worker(server, ready):
    def find():
        nodes = sorted(cluster(server)["nodes"] or [], key=lambda node: not node["head"])
        assert len(nodes) == 2
        assert ready(*nodes), nodes
        return nodes

    return eventually(find, timeout=150, every=1)


@pytest.mark.parametrize(("token", "words"), [("", "asks for a token"), ("wrong", "refused")])
def test_without_the_right_token(start_server, tmp_path, token, words):
    (tmp_path / "token").write_text(token)
    server = start_server(DASHBOARD, env={"RAY_AUTH_TOKEN_PATH": str(tmp_path / "token")})
    reply = eventually(lambda: words in str(found := cluster(server)) and found)
    assert (reply["nodes"], len(reply["problems"])) == (None, 1)


def test_figures_traffic_and_a_death(start_server):
    server = start_server(DASHBOARD)
    head, worker = head_and_worker(server, lambda *nodes: all(n["memory_used"] for n in nodes))
    assert [(n["address"], n["head"]) for n in (head, worker)] == [
        ("10.9.0.1", True),
        ("10.9.0.2", False),
    ]
    assert head["cpu_limit"] <= os.cpu_count()
    assert head["memory_used"] < head["memory_limit"] <= psutil.virtual_memory().total

    with subprocess.Popen([sys.executable, "-c", SEND]) as sender:
        try:
            head, worker = head_and_worker(server, lambda head, _: (head["send_rate"] or 0) > 18e6)
        finally:
            sender.kill()
    print(head, worker)
    assert head["send_rate"] < 25e6
    assert worker["receive_rate"] > 5 * worker["send_rate"]

    for pid in subprocess.check_output(["ip", "netns", "pids", "worker"]).split():
        os.kill(int(pid), signal.SIGKILL)
    head, worker = head_and_worker(server, lambda _, worker: not worker["alive"])
    assert (head["alive"], worker["address"], worker["memory_used"]) == (True, "10.9.0.2", None)
    assert Path(os.environ["RAY_AUTH_TOKEN_PATH"]).read_text().strip() not in server.log
