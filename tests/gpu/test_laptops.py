"""An open handle to the driver keeps a laptop's GPU awake."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.gpus import Driver
from tests.support.trees import Tree
from tests.support.workloads import GIB

POWER = "/sys/bus/pci/drivers/nvidia/0000:01:00.0/power"
# It has a process of its own, because a library cannot be unloaded again.
SAMPLER = """
import json, os, sys
from jupyter_resource_monitor._os.gpu.source import Demand, GpuSource

now = 0
source = GpuSource({}, lambda: now, root=sys.argv[1])
for seconds, state in map(json.loads, sys.stdin):
    for _ in range(seconds):
        now += 1
        gpus = source.read([], 30, [os.getppid()], Demand(**state))
    print([gpu.memory_used for gpu in gpus], flush=True)
"""


class Laptop:
    def __init__(self, folder):
        self.driver, self._tree = Driver(folder), Tree(folder)
        self.set_power("active")
        self.process = subprocess.Popen(
            [sys.executable, "-c", SAMPLER, folder],
            env=os.environ | self.driver.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def set_power(self, status, slept=5000):
        self._tree.write(POWER, {"runtime_status": status, "runtime_suspended_time": slept})

    def sample(self, seconds, *, watched=False, working=False):
        """Takes a sample each second, and returns the memory in use on the last one's GPUs."""
        request = [seconds, {"watched": watched, "working": working}]
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    @property
    def is_held(self):
        return self.driver.openings[-1:] == ["Init"]


@pytest.fixture
def laptop(tmp_path):
    laptop = Laptop(tmp_path)
    with laptop.process:
        yield laptop


def test_a_sleeping_gpu_is_left_asleep(laptop):
    laptop.set_power("suspended")
    assert laptop.sample(200, watched=True, working=True) == []
    assert laptop.driver.openings == []
    laptop.set_power("active")
    assert laptop.sample(1) == [3 * GIB]


@pytest.mark.parametrize("state", [{}, {"watched": True}, {"working": True}])
def test_an_unused_gpu_gets_a_brief_look_now_and_then(laptop, state):
    assert len(laptop.sample(150, **state)) == 1
    assert laptop.driver.openings == ["Init", "Shutdown"] * 3


def test_the_handle_is_kept_while_work_is_watched(laptop):
    laptop.sample(5, watched=True, working=True)
    assert laptop.driver.openings == ["Init"]
    laptop.sample(1, watched=True)
    assert not laptop.is_held


def test_the_handle_is_kept_while_our_process_holds_the_gpu(laptop):
    laptop.driver.set(0, compute=f"{os.getpid()}:{GIB}")
    laptop.sample(3)
    assert laptop.is_held
    laptop.driver.set(0, compute=f"{os.getppid()}:{GIB}")
    laptop.sample(2)
    assert not laptop.is_held


def test_a_gpu_that_never_sleeps_is_read_whenever_someone_looks(laptop):
    laptop.set_power("active", slept=0)
    laptop.sample(1, watched=True)
    laptop.driver.set(0, used=5 * GIB)
    assert laptop.sample(1, watched=True) == [5 * GIB]
    laptop.sample(1)
    assert not laptop.is_held
