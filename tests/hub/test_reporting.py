"""What a real server sends, and when."""

import logging
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from jupyter_resource_monitor._common.hub import ORIGIN_VARIABLE
from jupyter_resource_monitor._common.slow_calls import SlowCall
from jupyter_resource_monitor._hub.reports import Report
from jupyter_resource_monitor._sampling.snapshot import SnapshotBuilder
from jupyter_resource_monitor._server.hub.reporter import HubReporter
from tests.support.kernel import CellError
from tests.support.samples import cgroup, sample
from tests.support.waiting import eventually
from tests.support.workloads import GIB, HELPERS, MIB


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        self.server.may_answer.wait()
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def service():
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as service:
        service.requests, service.may_answer = [], threading.Event()
        service.may_answer.set()
        service.env = {
            ORIGIN_VARIABLE: f"http://127.0.0.1:{service.server_port}",
            "JUPYTERHUB_API_TOKEN": "secret",
            "JUPYTERHUB_BASE_URL": "/class/",
            "JUPYTERHUB_SERVER_NAME": "a b",
        }
        threading.Thread(target=service.serve_forever).start()
        yield service
        service.may_answer.set()
        service.shutdown()


def reports(service):
    return [Report.model_validate_json(body) for _, _, body in service.requests]


def events(service):
    return sorted({(e.number, e.type, e.cause) for r in reports(service) for e in r.events})


def test_a_save_a_death_and_a_stop_are_reported_without_names(start_server, service):
    flags = ["--ResourceMonitor.mem_limit=400M", "--ResourceMonitor.enforce_declared_limit=True"]
    server = start_server(*flags, env=service.env | {"http_proxy": "http://127.0.0.1:1"})
    kernel = server.start_kernel("private-name.ipynb")
    assert kernel.run(HELPERS + f"{ORIGIN_VARIABLE!r} in os.environ") is False
    with pytest.raises(CellError):
        kernel.run("grow([], 200)")
    eventually(lambda: events(service) == [(1, "kernel_saved", None)])
    kernel.die("import ctypes; ctypes.string_at(0)")
    eventually(lambda: events(service)[1:] == [(2, "kernel_died", "crashed")])
    server.stop()
    assert reports(service)[-1].ending == "stopped"
    assert max(each.recent.memory_peak for each in reports(service)) > 300 * MIB
    assert {(path, token) for path, token, _ in service.requests} == {
        ("/class/services/resources/api/v1/reports?server=a+b", "token secret")
    }
    assert not any(b"private-name" in body or b"python" in body for _, _, body in service.requests)


def test_a_service_that_hangs_holds_nothing_up(start_server, service):
    service.may_answer.clear()
    server = start_server(env=service.env)
    eventually(lambda: service.requests or None)
    assert server.fresh_usage()["problems"] == []
    server.stop()
    assert server.process.returncode == 0


def test_without_the_service_there_is_no_reporter():
    assert HubReporter.if_configured(logging.getLogger(), {"JUPYTERHUB_API_TOKEN": "t"}) is None


@pytest.mark.parametrize(
    ("mebibytes", "every", "seconds"),
    [
        (lambda second: 100, 10, [0, 50, 100]),
        (lambda second: 100 + 5 * second, 1, [0, 15, 30, 45, 60, 75, 90]),
        (lambda second: 1000 if second >= 20 else 100, 1, [0, 20, 35, 50, 65, 80, 95]),
    ],
    ids=["unchanged", "changing", "critical"],
)
def test_when_it_reports(service, monkeypatch, mebibytes, every, seconds):
    clock, sent = [0], []
    monkeypatch.setitem(SlowCall.__init__.__kwdefaults__, "clock", lambda: clock[0])
    start = SlowCall.start
    monkeypatch.setattr(SlowCall, "start", lambda self, call: start(self, call, patience=30))
    reporter, builder = (
        HubReporter.if_configured(logging.getLogger(), service.env),
        SnapshotBuilder(),
    )
    for clock[0] in range(0, 101, every):
        limits = [cgroup(GIB, mebibytes(clock[0]) * MIB)]
        reporter.observe(builder.observe(sample(clock[0], memory_limits=limits)))
        sent += [clock[0]] * (len(service.requests) - len(sent))
    assert sent == seconds
