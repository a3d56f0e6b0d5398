from contextlib import closing
from http.client import HTTPConnection

import pytest

from tests.support.server import API
from tests.support.waiting import PATIENCE

JUNK = ["x", "-1", "", "nan", "inf", "1e999", "9" * 5000, "%ff", "%00", "%25s"]
NO_SUCH_PID = 2**22 + 1


@pytest.mark.parametrize(
    ("method", "route", "values"),
    [
        ("GET", "events?after", [*JUNK, "1.5", "1&after=2"]),
        ("GET", "history?since", [*JUNK, "1798175000000"]),
        ("GET", "history?points", [*JUNK, "0", "5001"]),
        ("GET", "history?format", JUNK),
        ("GET", "history?kernel_id", ["k" * 201]),
        ("DELETE", f"processes/{NO_SUCH_PID}?start_time", JUNK),
        ("DELETE", f"processes/{NO_SUCH_PID}?start_time=1&force", JUNK),
        ("DELETE", f"processes/{NO_SUCH_PID}?start_time=1&tree", JUNK),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_parameter_is_named(server, method, route, values):
    field = route.replace("&", "?").rpartition("?")[2]
    for value in values:
        status, reply = server.request(f"{API}{route}={value}", method)
        assert (status, reply["message"].split()[0]) == (400, field), value


@pytest.mark.parametrize(
    ("pid", "field"), [("0", "pid"), ("-1", "pid"), ("9" * 30, "pid"), (NO_SUCH_PID, "start_time")]
)
def test_stopping_needs_one_real_pid_and_its_start_time(server, pid, field):
    status, reply = server.request(f"{API}processes/{pid}", "DELETE")
    assert (status, reply["message"].split()[0]) == (400, field)


def test_a_bad_body_is_named(server):
    for body in (b"", b"{", b"[]", b"\xff", b"[" * 10**5, {}, {"enabled": 1}, {"enabled": "true"}):
        status, reply = server.request(API + "guard", "PUT", body)
        assert (status, reply["message"].split()[0]) == (400, "enabled")
    status, reply = server.request(
        API + "guard", "PUT", {"enabled": False, "refuse_allocations": 1}
    )
    assert (status, reply["message"].split()[0]) == (400, "refuse_allocations")
    assert server.call(API + "guard")["enabled"] is True


@pytest.mark.parametrize("chunked", [False, True])
def test_a_large_body_is_refused_and_changes_nothing(server, chunked):
    body = b'{"enabled": false}' + b" " * 21_000_000
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=PATIENCE)) as connection:
        headers = {"Authorization": f"token {server.token}"}
        connection.request("PUT", f"/{API}guard", iter([body]) if chunked else body, headers)
        reply = connection.getresponse()
        assert (reply.status, b"at most 1 MiB" in reply.read()) == (413, True)
    assert server.call(API + "guard")["enabled"] is True


def test_a_large_body_is_refused_before_it_is_sent(server):
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=PATIENCE)) as connection:
        headers = {"Authorization": f"token {server.token}", "Content-Length": "21000000"}
        connection.request("PUT", f"/{API}guard", headers=headers)
        assert connection.getresponse().status == 413
