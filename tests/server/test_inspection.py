"""Looking inside a kernel must be safe: for its memory, its state, and the server."""

import signal

import pytest

from jupyter_resource_monitor._inspection.replies import LEFTOVER_KINDS
from tests.support.gateway import Gateway
from tests.support.inspection import MIB, Inside
from tests.support.server import API, KERNEL_PYTHON, LiveServer
from tests.support.waiting import eventually

STATE = """
sorted(name for name in globals() if not name.startswith('_')), sorted(sys.modules), \
len(sys.meta_path), repr(getattr(sys, 'last_value', None)), len(In) - get_ipython().execution_count
"""
SPIES = """
import numpy as np, pandas as pd
calls = []
def spy(name):
    def method(*_):
        calls.append(name)
        raise AttributeError
    return method
METHODS = "repr str len iter sizeof getattr getitem bool eq hash array".split()
spies = {f"__{name}__": spy(name) for name in METHODS}
spies |= {name: property(spy(name)) for name in "shape nbytes base dtype __class__".split()}
Meta = type("Meta", (type,), {name: spies[name] for name in ("__repr__", "__getattr__", "__eq__")}
            | {"__hash__": type.__hash__})
lazy = Meta("Lazy", (), spies | {"__getattribute__": spy("getattribute")})()
a_list, a_dict = type("L", (list,), spies)([lazy] * 50_000), type("D", (dict,), spies)(a=lazy)
array = np.ones(10**6).view(type("A", (np.ndarray,), spies))
frame = pd.DataFrame({"a": [1]}); frame.__class__ = type("F", (pd.DataFrame,), spies)
secret = {"secret key": "secret value"}
len = type = exec = isinstance = spy("builtin")
calls.clear()
"""


@pytest.fixture
def inside(server):
    return Inside(server, server.start_kernel())


def test_it_leaves_no_trace(server):
    kernel = server.start_kernel()
    inside = Inside(server, kernel)
    # From Python 3.14 on, ctypes imports a module of its own for the first structure.
    inside.run("import ctypes; _ = type('S', (ctypes.Structure,), {'_fields_': []})")
    inside.run("import gc, sys; x = [1]; sys.last_value = KeyError(1)")
    assert KERNEL_PYTHON in (None, inside.run("sys.executable"))
    inside.run(STATE)
    before = inside.run(STATE)
    count = inside.run("len(In)")
    inside.inspect()
    assert [kernel.receive()["msg_type"] for _ in range(4)] == ["status"] * 4
    assert inside.run("len(In)") == count + 1
    assert inside.run(STATE) == before


def test_it_runs_none_of_the_users_code_and_gives_away_no_value(inside):
    inside.run(SPIES)
    reply = inside.inspect()
    assert {"Lazy", "L", "D", "A", "F"} <= {row["type"] for row in reply["variables"]}
    assert "secret " not in str(reply)
    inside.free("a_list", "array", leftovers=LEFTOVER_KINDS)
    assert inside.run("calls") == []


@pytest.mark.parametrize(
    ("code", "count"),
    [
        ("x = list(map(str, range(10_000_000)))", 1),
        ("globals().update({f'v{n}': [n] for n in range(100_000)}); x = b'x' * 10**8", 100_001),
    ],
)
def test_it_needs_little_memory_however_much_there_is_to_count(inside, code, count):
    inside.run(code)
    with inside.growing_less_than(20 * MIB):
        reply = inside.inspect()
    assert len(reply["variables"]) + reply["omitted"] == count
    assert (reply["variables"][0]["names"], reply["variables"][0]["estimated"]) == (
        ["x"],
        count == 1,
    )
    assert 0 <= reply["unexplained"] < 150 * MIB


def test_a_busy_or_stopped_kernel_gets_a_409_and_nothing_is_done_later(server):
    kernel = server.start_kernel()
    inside = Inside(server, kernel)
    cell = kernel.send("x = 1\nimport os, time\nwhile not os.path.exists('go'): time.sleep(0.01)")
    eventually(lambda: server.call(f"api/kernels/{kernel.id}")["execution_state"] == "busy")
    assert inside.request("inspect")[0] == inside.request("free", variables=["x"])[0] == 409
    (server.root / "go").touch()
    kernel.wait(cell)
    inside.process.send_signal(signal.SIGSTOP)
    try:
        status, reply = inside.request("free", variables=["x"])
    finally:
        inside.process.send_signal(signal.SIGCONT)
    assert (status, reply["message"]) == (409, "The kernel is busy, or is not answering.")
    assert inside.run("x") == 1


def test_a_request_that_a_cell_overtakes_does_nothing(inside):
    inside.run("""
        import time
        x = 1
        kernel = get_ipython().kernel
        def slow(*args, _execute=kernel.do_execute, **options):
            del kernel.do_execute
            time.sleep(3.5)
            return _execute(*args, **options)
        kernel.do_execute = slow
    """)
    assert inside.request("free", variables=["x"])[0] == 409
    assert inside.run("x") == 1


def test_bad_requests_name_the_cause_and_free_nothing(server, inside):
    inside.run("x = 1")
    for body, status, cause in [
        ({"variables": "x"}, 400, "variables must be a list"),
        ({"variables": ["x"], "leftovers": ["all"]}, 400, "leftovers must be a list of some of"),
        ({"variables": ["x", "'); del x; ('"]}, 404, "nothing was freed"),
        ({"variables": ["x", "Out"]}, 404, "nothing was freed"),
    ]:
        code, reply = inside.request("free", **body)
        assert (code, cause in reply["message"]) == (status, True)
    assert inside.run("x") == 1
    assert server.request(f"{API}kernels/none/inspect", "POST", {})[0] == 404


@pytest.mark.parametrize(
    "answer",
    ["b'[]'", "b'x' * 10**7", """b'{"variables": [{"names": ["x"], "size": -1}]}'"""],
)
def test_an_answer_is_not_trusted(inside, answer):
    inside.run(f"import base64; base64.b64encode = lambda _, to=base64.b64encode: to({answer})")
    status, reply = inside.request("inspect")
    assert (status, reply["message"]) == (502, "The kernel's answer could not be read.")


def test_no_formatter_of_the_users_touches_an_answer(inside):
    inside.run("""
        %load_ext rich
        shown, formatter = [], get_ipython().display_formatter
        x, y = [1], [2]
    """)
    assert {"x", "y"} <= set(inside.variables())
    assert inside.free("x")["still_held"] == []
    inside.run("formatter.format = mine = lambda value, **_: shown.append(value) or ({}, {})")
    assert inside.free("y")["still_held"] == []
    inside.run("assert shown == [] and formatter.format is mine and not {'x', 'y'} & {*globals()}")


@pytest.mark.slow
def test_a_kernel_that_dies_is_not_waited_for(server):
    kernel = server.start_kernel()
    inside = Inside(server, kernel)
    inside.run("import os; x = type('Fatal', (), {'__del__': lambda _: os._exit(1)})()")
    status, reply = inside.request("free", variables=["x"])
    assert (status, reply["message"]) == (502, "The kernel died before it could answer.")
    kernel.disconnect()
    eventually(kernel.answers)  # Jupyter can hang if it is shut down in the middle of its restart.


def test_nothing_is_run_where_an_admin_forbids_running_code(start_server):
    server = start_server("--MappingKernelManager.allowed_message_types=kernel_info_request")
    route = f"{API}kernels/{server.start_kernel().id}/"
    for action in ("inspect", "free"):
        status, reply = server.request(route + action, "POST", {})
        assert (status, "allowed_message_types" in reply["message"]) == (403, True)
    assert server.usage()["inspectable_languages"] == []


def test_another_language_is_not_supported(inside):
    inside.run("get_ipython().kernel.language_info['name'] = 'julia'")
    status, reply = inside.ask_when_idle("inspect")
    assert (status, "not supported" in reply["message"]) == (422, True), reply


def test_a_kernel_behind_a_gateway(tmp_path):
    with Gateway(tmp_path / "far") as gateway, LiveServer(tmp_path, *gateway.flags) as server:
        inside = Inside(server, server.start_kernel())
        inside.run("x = b'x' * 10**8")
        assert inside.inspect()["memory"] > 10**8
        assert inside.free("x")["freed"] == pytest.approx(10**8, rel=0.1)
