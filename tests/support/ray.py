"""A stand-in for Ray's dashboard, for its faults and for sizes that no test could start."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .workloads import GIB


def node(number, *, memory=0.25, cpu=2.0, rates=(40e3, 30e3), gpus=0, state="ALIVE"):
    """In the shape of Ray 2.61's, with as much padding as makes it the real 12 kB."""
    gpu = {"name": "NVIDIA T4", "utilizationGpu": 3, "memoryUsed": 3072, "memoryTotal": 15360}
    return {
        "now": time.time(),
        "hostname": f"worker-{number}" if number else "ray-head",
        "ip": f"10.9.{number // 250}.{number % 250 + 1}",
        "cpu": cpu,
        "cpus": [16, 8],
        "mem": [64 * GIB, int(64 * GIB * (1 - memory)), memory * 100, int(64 * GIB * memory)],
        "network": [10**12, 10**12],
        "networkSpeed": list(rates),
        "gpus": [{"index": index, **gpu} for index in range(gpus)],
        "raylet": {"nodeId": f"{number:056x}", "state": state, "isHeadNode": number == 0},
        "agent": {"cmdline": ["ray::DashboardAgent", *[""] * 1500], "cpuTimes": {"user": 0.9}},
        "cmdline": ["--" + "x" * 150] * 38,
    }


def summary(nodes):
    return json.dumps({"result": True, "data": {"summary": nodes}}).encode()


def flooded_cluster(count):
    """Idle, but for the head's link. Node 7 is nearly full, and the last is dead."""
    workers = [
        node(number, memory=0.93 if number == 7 else 0.1 + number % 50 / 100, gpus=number % 2)
        for number in range(1, count - 1)
    ]
    nodes = [node(0, cpu=60, rates=(118e6, 45e6)), *workers, node(count - 1, state="DEAD")]
    return [each | {"now": None} for each in nodes]  # Or the same reply would soon look frozen.


class StandIn:
    """`answer` is the body to send, or a function that is given the request's handler."""

    def __init__(self, answer):
        self.answer, self.requests = answer, []
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                stand_in.requests.append((time.monotonic(), self.path, dict(self.headers)))
                with suppress(ConnectionError):
                    answer = stand_in.answer
                    answer(self) if callable(answer) else self.reply(200, answer)

            def reply(self, status, body=b"", **headers):
                self.send_response(status)
                for name, value in ({"Content-Length": len(body)} | headers).items():
                    if value is not None:
                        self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.flag = f"--ResourceMonitor.ray_dashboard_url={self.url}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
