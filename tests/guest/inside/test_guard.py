import pytest

from tests.support.kernel import CellError
from tests.support.server import API
from tests.support.waiting import eventually
from tests.support.workloads import HELPERS, MIB


@pytest.fixture(autouse=True)
def guard(server):
    server.call(API + "guard", "PUT", {"enabled": True})


def test_a_runaway_is_saved_each_time_and_a_bigger_bystander_is_left_alone(server, kernel):
    bystander = server.start_kernel("big.ipynb")
    bystander.run(HELPERS + "held = allocate(380)")
    bystander.send("time.sleep(600)")
    kernel.run("precious = 42")
    for _ in range(2):
        with pytest.raises(CellError, match="KeyboardInterrupt"):
            kernel.run("held = []; grow(held, 30)")
        assert kernel.run("time.sleep(0.5); held.clear(); precious") == 42
    eventually(lambda: [event["type"] for event in kernel.events()] == ["kernel_interrupted"] * 2)
    assert bystander.events() == []
    assert bystander.usage()["state"] == "busy"


def test_a_gentle_climb_to_90_percent_is_never_interrupted(server, kernel):
    memory = server.fresh_usage()["memory"]
    room = (memory["limit"] * 0.9 - memory["used"]) / MIB
    kernel.run(f"held = []; grow(held, 100, until={room}); time.sleep(2)")
    assert kernel.events() == []


def test_a_cell_that_ignores_the_interrupt_gets_only_one(kernel):
    climb = "held = []; grow(held, 100, until=500); grow(held, 30)"
    death = kernel.die("signal.signal(signal.SIGINT, lambda *_: None)\n" + climb)
    assert death["cause"] == "out_of_memory"
    assert len(kernel.events("kernel_interrupted")) == 1
