"""What a real server sends, and when."""

import logging
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import Mock

import pytest

from jupyter_resource_monitor._common.hub import KEY_VARIABLE, URL_VARIABLE
from jupyter_resource_monitor._common.slow_calls import SlowCall
from jupyter_resource_monitor._common.untrusted import parse
from jupyter_resource_monitor._guard.events import KernelPaused
from jupyter_resource_monitor._hub.reports import Report
from jupyter_resource_monitor._hub.senders import Sender, signer_of
from jupyter_resource_monitor._processes.workload import KernelInfo
from jupyter_resource_monitor._sampling.snapshot import SnapshotBuilder
from jupyter_resource_monitor._server.hub.incidents import Incidents
from jupyter_resource_monitor._server.hub.reporter import HubReporter
from tests.support.kernel import CellError
from tests.support.samples import cgroup, sample
from tests.support.waiting import eventually
from tests.support.workloads import GIB, HELPERS, MIB

SENDER = Sender("élève", "a b", 1000)


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.path, self.headers, body))
        self.server.may_answer.wait()
        self.send_response(self.server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    do_GET = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def service():
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as service:
        service.requests, service.may_answer, service.status = [], threading.Event(), 204
        service.may_answer.set()
        service.env = {
            URL_VARIABLE: f"http://127.0.0.1:{service.server_port}/reports",
            KEY_VARIABLE: SENDER.key("secret"),
            "JUPYTERHUB_API_TOKEN": "the-hubs-token",
        }
        threading.Thread(target=service.serve_forever).start()
        yield service
        service.may_answer.set()
        service.shutdown()


def reports(service):
    return [parse(Report, body) for _, _, body in service.requests]


def events(service):
    return sorted({(e.number, e.type, e.cause) for r in reports(service) for e in r.events})


def test_a_save_a_death_and_a_stop_are_reported_without_names(start_server, service):
    flags = ["--ResourceMonitor.mem_limit=400M", "--ResourceMonitor.enforce_declared_limit=True"]
    server = start_server(*flags, env=service.env | {"http_proxy": "http://127.0.0.1:1"})
    kernel = server.start_kernel("private-name.ipynb")
    assert kernel.run(HELPERS + "'MONITOR_HUB' in str(os.environ)") is False
    with pytest.raises(CellError):
        kernel.run("grow([], 200)")
    eventually(lambda: events(service) == [(1, "kernel_saved", None)])
    kernel.die("import ctypes; ctypes.string_at(0)")
    eventually(lambda: events(service)[1:] == [(2, "kernel_died", "crashed")])
    server.stop()
    assert reports(service)[-1].ending == "stopped"
    assert max(each.recent.memory_peak for each in reports(service)) > 300 * MIB
    key = service.env[KEY_VARIABLE].partition(".")[2]
    for path, headers, body in service.requests:
        signed = headers["Authorization"]
        assert (path, signer_of(body, signed, "secret")) == ("/reports", SENDER)
        assert signer_of(body + b" ", signed, "secret") is signer_of(body, signed, "other") is None
        assert not any(each in f"{headers}{body}" for each in (key, "the-hubs-token"))
    assert not any(b"private-name" in body or b"python" in body for _, _, body in service.requests)


def test_a_service_that_hangs_holds_nothing_up(start_server, service):
    service.may_answer.clear()
    server = start_server(env=service.env)
    eventually(lambda: service.requests or None)
    assert server.fresh_usage()["problems"] == []
    server.stop()
    assert server.process.returncode == 0


def test_a_redirect_is_not_followed(service, caplog):
    service.status = 302
    reporter = HubReporter.if_configured(logging.getLogger(), service.env)
    now = SnapshotBuilder().observe(sample(0))
    eventually(lambda: reporter.observe(now) or "It answered with HTTP 302." in caplog.text)
    assert {path for path, _, _ in service.requests} == {"/reports"}


@pytest.mark.parametrize(("pid", "saves"), [(7, 1), (8, 0)], ids=["idle again", "restarted"])
def test_a_restart_is_no_save(pid, saves):
    incidents = Incidents()
    incidents.observe([KernelInfo("k", "python3", (), state="busy", pid=7)])
    incidents.note(Mock(KernelPaused, kernel_id="k"))
    incidents.observe([KernelInfo("k", "python3", (), state="idle", pid=pid)])
    assert len(incidents.undelivered()) == saves


def test_without_the_service_there_is_no_reporter():
    assert HubReporter.if_configured(logging.getLogger(), {"JUPYTERHUB_API_TOKEN": "t"}) is None


@pytest.mark.parametrize(
    ("mebibytes", "every", "seconds"),
    [
        (lambda second: 100, 20, [0, 40, 80]),
        (lambda second: 100 + 5 * second, 1, [0, 30, 60, 90]),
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
