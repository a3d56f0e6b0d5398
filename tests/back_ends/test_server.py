"""A real server and kernel, on whichever system runs the tests."""

import sys

import pytest

from tests.support.fixtures import kernel, server  # noqa: F401
from tests.support.server import API, LiveServer
from tests.support.waiting import eventually
from tests.support.workloads import MIB

WINDOWS_ENDINGS = [
    ("terminate(0xC0000017)", "out_of_memory", None),
    ("terminate(0xC0000005)", "crashed", None),
    ("terminate(1)", "killed", None),
    ("terminate(0xFFFFFFFF)", "killed", None),
]
UNIX_ENDINGS = [
    ("os.kill(os.getpid(), 9)", "killed", "SIGKILL"),
    ("ctypes.string_at(0)", "crashed", "SIGSEGV"),
]
ENDINGS = [
    *(WINDOWS_ENDINGS if sys.platform == "win32" else UNIX_ENDINGS),
    ("os._exit(7)", "exited", None),
]
PRELUDE = """
import ctypes, os
def terminate(code):
    ctypes.windll.kernel32.TerminateProcess(ctypes.c_void_p(-1), ctypes.c_uint(code))
"""


@pytest.fixture(autouse=True)
def _without_keep_alive(monkeypatch):
    """Wine refuses the options with which the WebSocket client keeps its connection alive."""
    monkeypatch.setattr("websocket._http.DEFAULT_SOCKET_OPTION", [])


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    with LiveServer(tmp_path_factory.mktemp("server")) as shared:
        yield shared


def test_a_kernels_memory_and_its_process(server, kernel):  # noqa: F811
    pid = kernel.run("import os; os.getpid()")
    before = server.fresh_usage()["kernels"][0]["memory"]
    kernel.run("held = b'x' * (300 << 20)")
    eventually(lambda: (kernel.usage()["memory"] - before) / MIB == pytest.approx(300, rel=0.05))
    processes = server.call(API + "processes")["processes"]
    assert [each["pid"] for each in processes if each["kind"] == "kernel"] == [pid]
    memory = server.usage()["memory"]
    assert memory["used"] < memory["limit"]
    assert (memory["pressure"] is not None) == (sys.platform == "darwin")
    assert (memory["source"] == "commit") == (sys.platform == "win32")
    assert server.usage()["problems"] == []


def test_the_functions_for_a_notebook(kernel):  # noqa: F811
    workers, limit, growth = kernel.run("""
        import jupyter_resource_monitor as resources
        with resources.measure() as measured:
            held = b'x' * (200 << 20)
        resources.workers(), resources.limits().cpu, measured.peak_memory - measured.start_memory
    """)
    assert workers == max(int(limit), 1)
    assert growth / MIB == pytest.approx(200, rel=0.1)


@pytest.mark.parametrize(("code", "cause", "signal_name"), ENDINGS)
def test_how_a_kernel_died(kernel, code, cause, signal_name):  # noqa: F811
    kernel.run(PRELUDE)
    eventually(lambda: kernel.usage()["memory"] and kernel.usage()["state"] == "idle")
    event = kernel.die(code)
    assert (event["cause"], event["signal_name"]) == (cause, signal_name)
