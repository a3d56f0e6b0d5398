"""Real processes for a back end to measure, on any system."""

import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil

from jupyter_resource_monitor._config.child_environment import MARKER_VARIABLE
from jupyter_resource_monitor._processes.measuring.budget import Budget
from jupyter_resource_monitor._processes.measuring.meter import ProcessMeter
from tests.support.workloads import HELPERS, MIB

# In a virtual environment on Windows, sys.executable is a launcher with a PID of its own.
PYTHON = sys._base_executable
EVALUATOR = f"""{HELPERS}
held = []
def spin(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end: pass
def worker(mebibytes):
    code = f"held = b'x' * ({{mebibytes}} << 20); print(flush=True); input()"
    held.append(subprocess.Popen([sys.executable, "-c", code], stdin=-1, stdout=-1, stderr=-1))
    held[-1].stdout.readline()
    return held[-1].pid
for line in sys.stdin:
    print(eval(line), flush=True)
"""


class Family:
    """A process that evaluates what it is sent, measured as if it were the server."""

    def __init__(self, system):
        self.marker = os.urandom(8).hex()
        self.root = subprocess.Popen(
            [PYTHON, "-c", EVALUATOR],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {MARKER_VARIABLE: self.marker},
        )
        self.run("0")
        self.started = []
        self._system = system
        budget = Budget(0.02, time.monotonic)
        self._meter = ProcessMeter(system, self.root.pid, self.marker, time.monotonic, budget)

    def run(self, expression):
        print(expression, file=self.root.stdin, flush=True)
        return self.root.stdout.readline().strip()

    def start(self, expression):
        self.started.append(psutil.Process(int(self.run(expression))))
        return self.started[-1]

    def measure(self):
        self.scan = self._meter.measure(self._system.machine(), patience=30)
        return {use.process.pid: use for use in self.scan.processes}

    def mebibytes(self):
        return sum(use.memory for use in self.measure().values()) / MIB

    def cpu_seconds(self):
        return sum(use.cpu for use in self.measure().values()) * self.scan.interval

    def close(self):
        self._meter.close()
        for started in self.started:
            with suppress(psutil.NoSuchProcess):
                started.kill()
        self.root.kill()
        self.root.communicate()
