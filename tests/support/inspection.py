"""Looks inside a real kernel, and checks what it says against its memory as seen from outside."""

import re
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from . import openapi
from .server import API
from .waiting import eventually

MIB = 2**20


def printed(kernel, code):
    cell, text = kernel.send(code), ""
    while True:
        message = kernel.receive()
        assert message["content"].get("execution_state") != "restarting"
        if message["parent_header"].get("msg_id") == cell:
            assert message["msg_type"] != "error", message["content"]["ename"]
            text += message["content"].get("text", "")
            if message["content"].get("execution_state") == "idle":
                return text


class Inside:
    def __init__(self, server, kernel, pid=None):
        self._server, self._route = server, f"{API}kernels/{kernel.id}/"
        self.run = kernel.run
        self.process = psutil.Process(pid or kernel.run("__import__('os').getpid()"))

    def request(self, action, **body):
        return self._server.request(self._route + action, "POST", body)

    def ask_when_idle(self, action, **body):
        """On a loaded machine an idle kernel can be so late that it counts as busy."""
        return eventually(lambda: (answer := self.request(action, **body))[0] != 409 and answer)

    def inspect(self):
        return self._checked("Inspection", *self.ask_when_idle("inspect"))

    def free(self, *variables, leftovers=()):
        answer = self.ask_when_idle("free", variables=variables, leftovers=leftovers)
        return self._checked("Freed", *answer)

    def _checked(self, schema, status, reply):
        assert status == 200, (status, reply)
        return openapi.check(schema, reply)

    def variables(self):
        return {name: row for row in self.inspect()["variables"] for name in row["names"]}

    def leftovers(self):
        return {row["kind"]: row for row in self.inspect()["leftovers"]}

    def held(self):
        processes = [self.process, *self.process.children(recursive=True)]
        return sum(each.memory_info().rss - each.memory_info().shared for each in processes)

    @contextmanager
    def growing_less_than(self, most):
        Path(f"/proc/{self.process.pid}/clear_refs").write_text("5")  # This resets its peak.
        before = self.process.memory_info().rss
        yield
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        growth = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 - before
        assert growth < most, growth / MIB

    def freed_by(self, *variables, leftovers=()):
        before = self.held()
        self.free(*variables, leftovers=leftovers)
        return before - self.held()

    def check_size(self, name):
        """Deletes the variable, which must free what its size said. Returns its row."""
        self.free(leftovers=["outputs"])
        row = self.variables()[name]
        self.free()  # What the inspection itself left is not the variable's.
        freed = self.freed_by(name)
        assert freed > 20 * MIB, (row, freed)
        assert row["size"] == pytest.approx(freed, rel=0.1), (row, freed)
        return row
