"""How `top` finds servers, and what it says of those that give no figures."""

import json
import os
import subprocess
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from jupyter_resource_monitor._cli.top import client
from jupyter_resource_monitor._cli.top.local_kernels import LocalKernels
from jupyter_resource_monitor._cli.top.watcher import Watcher
from jupyter_resource_monitor._config.plan import Plan
from tests.support.waiting import PATIENCE

TOKEN = "the-secret"
GOOD = {
    "usage": (200, '{"last_event_id": null}'),
    "processes": (200, '{"consumers": []}'),
    "events": (200, '{"events": []}'),
}
HANG = (None, "")


@pytest.fixture
def watcher(tmp_path, monkeypatch):
    monkeypatch.setattr(LocalKernels, "measure", lambda *_: None)
    return Watcher(tmp_path, Plan())


@pytest.fixture
def stand_in(tmp_path):
    """Starts a server in this process that gives fixed replies, and writes its runtime file."""
    ended = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests.append((self.path, self.headers["Authorization"]))
            status, body = self.server.replies[self.path.split("/")[-1].split("?")[0]]
            if status is None:
                ended.wait()
                return
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(body.encode())

    def start(replies, **info):
        server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        server.replies, server.requests, port = GOOD | replies, [], server.server_port
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        stack.callback(server.shutdown)
        usual = {"pid": os.getpid(), "port": port, "url": f"http://127.0.0.1:{port}/"}
        server.file = tmp_path / f"jpserver-{port}.json"
        server.file.write_text(json.dumps(usual | {"token": TOKEN} | info))
        return server

    with ExitStack() as stack:
        yield start
        ended.set()


@pytest.mark.parametrize(
    ("reply", "info", "status", "words"),
    [
        ((404, TOKEN), {}, "no_extension", "without jupyter-resource-monitor"),
        ((403, ""), {"token": ""}, "refused", "password"),
        ((403, TOKEN), {"base_url": "/user/ada/"}, "refused", "hub"),
        ((302, ""), {}, "refused", "refused the token"),
        ((500, TOKEN), {}, "failed", "HTTP 500"),
        ((200, f"<html>{TOKEN}"), {}, "failed", "not the JSON"),
        ((200, "{}"), {"secure": True}, "failed", "https"),
        ((200, "{}"), {"token": f"{TOKEN}\nx"}, "not_answering", "was not asked"),
    ],
)
def test_a_server_with_no_figures_says_why(watcher, stand_in, reply, info, status, words):
    bad, _ = stand_in({"usage": reply}, **info), stand_in({})
    report = watcher.poll(PATIENCE)
    by_status = {server.status: server for server in report.servers}
    assert by_status.keys() == {"ok", status}
    assert (words in by_status[status].message, by_status[status].usage) == (True, None)
    assert TOKEN not in repr(report)
    assert len(bad.requests) <= 1  # No redirect was followed.


@pytest.mark.parametrize("status", [403, 404])
def test_a_servers_log_is_not_filled_with_refusals(watcher, stand_in, status):
    server = stand_in({"usage": (status, "")})
    watcher.poll(PATIENCE), watcher.poll(PATIENCE)
    assert len(server.requests) == 1


def test_a_server_that_hangs_keeps_its_last_figures_and_recovers(watcher, stand_in, monkeypatch):
    server = stand_in({})
    (first,) = watcher.poll(PATIENCE).servers
    server.replies["usage"] = HANG
    with monkeypatch.context() as patch:
        patch.setattr(client, "TIMEOUT_SECONDS", 0.1)
        (hung,) = watcher.poll(PATIENCE).servers
    assert (hung.status, hung.usage) == ("not_answering", first.usage)
    server.replies = GOOD
    assert watcher.poll(PATIENCE).servers == [first]


def test_a_route_that_fails_loses_only_its_own_list(watcher, stand_in):
    stand_in({"processes": (500, "")})
    (server,) = watcher.poll(PATIENCE).servers
    assert (server.status, server.consumers, server.events) == ("ok", None, [])
    assert server.message == "Its list of processes could not be read."


def test_the_program_that_took_a_stale_files_port_gets_no_token(watcher, stand_in, tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as reuser:
        with subprocess.Popen(["true"]) as gone:
            pass
        strangers = [stand_in({}, pid=pid) for pid in (gone.pid, reuser.pid, reuser.pid, -1)]
        os.utime(strangers[1].file, (0, 0))
        for number, text in enumerate(["{", "[]", '{"pid": "x"}']):
            (tmp_path / f"jpserver-bad{number}.json").write_text(text)
        report = watcher.poll(PATIENCE)
    assert [each.requests for each in strangers] == [[]] * 4
    assert [server.status for server in report.servers] == ["not_listening"]
    assert (len(report.stale_files), len(report.unreadable_files)) == (3, 3)
    assert all(each.file.exists() for each in strangers)  # They may be another machine's.


@pytest.mark.parametrize(("cleans_up", "words"), [(True, "shut down."), (False, "killed")])
def test_a_server_that_stops_is_still_listed(watcher, stand_in, cleans_up, words):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        file = stand_in({}, pid=process.pid).file
        watcher.poll(PATIENCE)
    if cleans_up:
        file.unlink()
    report = watcher.poll(PATIENCE)
    (server,) = report.servers
    assert (server.status, words in server.message, report.stale_files) == ("stopped", True, [])
