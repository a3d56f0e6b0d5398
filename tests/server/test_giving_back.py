"""A kernel gives back what nothing uses when memory is short, without being asked."""

import pytest

from tests.support.kernel import CellError
from tests.support.server import API, LiveServer
from tests.support.waiting import eventually
from tests.support.workloads import HELPERS, MIB

# Python's own collection would otherwise come first, sooner or later.
GARBAGE = "import gc; gc.set_threshold(10**9); x = [allocate({})]; x.append(x); del x"
ARROW = """
import pyarrow as pa
parts = [pa.allocate_buffer(2**20) for _ in range(400)]
for part in parts: memoryview(part).cast("B")[:] = b"x" * 2**20
del part, parts
"""


@pytest.fixture(scope="module")
def limited(tmp_path_factory):
    options = ["mem_limit=1G", "enforce_declared_limit=True"]
    arguments = [f"--ResourceMonitor.{option}" for option in options]
    with LiveServer(tmp_path_factory.mktemp("limited"), *arguments) as server:
        yield server


@pytest.fixture
def start(limited):
    def start(name="a.ipynb"):
        kernel = limited.start_kernel(name)
        kernel.run(HELPERS)
        limited.fresh_usage()
        return kernel

    yield start
    limited.shut_down_kernels()


def test_what_arrow_keeps_does_not_stop_the_next_cell_of_a_run_all(start):
    kernel = start()
    kernel.send(ARROW)
    assert kernel.run("len(allocate(600))") == 600 * MIB


def test_garbage_goes_only_when_memory_is_wanted_and_that_leaves_no_trace(limited, start):
    idle, other = start("idle.ipynb"), start("other.ipynb")
    idle.run("answer = 42\n" + GARBAGE.format(180))
    limited.fresh_usage()
    before = idle.usage()
    last_activity = limited.call(f"api/kernels/{idle.id}")["last_activity"]
    assert before["memory"] > 200 * MIB
    size = limited.usage()["memory"]["available"] // MIB + 60
    try:
        other.run(f"held = allocate({size})")
    except CellError:  # On a busy machine, the request stops waiting before the memory is back.
        eventually(lambda: idle.usage()["memory"] < 100 * MIB)
        other.run(f"held = allocate({size})")
    eventually(lambda: idle.usage()["memory"] < 100 * MIB)
    assert limited.call(f"api/kernels/{idle.id}")["last_activity"] == last_activity
    assert idle.run("answer, len(In)") == (42, 4)
    assert not list(limited.folder.glob("runtime/*.pipe"))


@pytest.mark.slow
def test_a_kernel_that_holds_much_gives_back_unless_the_guard_or_the_collector_is_off(
    limited, start
):
    kernel = start()
    kernel.run(GARBAGE.format(500))
    limited.fresh_usage()
    eventually(lambda: kernel.usage()["memory"] < 100 * MIB)
    for enabled, code in [(False, ""), (True, "; gc.disable()")]:
        limited.call(API + "guard", "PUT", {"enabled": enabled})
        limited.fresh_usage()
        kernel.run(f"gc.collect(); {GARBAGE.format(500)}{code}")
        limited.fresh_usage()
        assert kernel.usage()["memory"] > 500 * MIB
