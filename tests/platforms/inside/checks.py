"""What must hold on every platform. Each platform's test class inherits these tests."""

import pytest

from tests.support.kernel import CellError
from tests.support.server import API
from tests.support.workloads import MIB


class Checks:
    def reported(self):
        """Returns the limits that the platform itself reports, by their names in `GET usage`."""
        raise NotImplementedError

    def test_our_limits_are_those_that_the_platform_reports(self, server):
        usage, reported = server.fresh_usage(), self.reported()
        assert reported["memory"] == 600 * MIB
        assert {name: usage[name]["limit"] for name in reported} == reported
        memory = usage["memory"]
        assert (memory["source"], memory["enforced"], memory["kills"]) == ("cgroup", True, True)
        assert usage["problems"] == []

    def test_the_guard_refuses_a_cell_and_the_variables_survive(self, server, kernel):
        room = server.fresh_usage()["memory"]["available"] // MIB
        kernel.run(f"answer = 42; held = [allocate({room - 150})]")
        with pytest.raises(CellError, match="Cannot allocate memory"):
            kernel.run("grow(held, 20)")
        assert kernel.run("held.clear(); answer") == 42
        assert len(kernel.events("allocation_refused")) == 1

    def test_an_oom_kill_is_explained(self, server, kernel):
        server.call(API + "guard", "PUT", {"enabled": False})
        death = kernel.die("grow([], 100)")
        assert (death["cause"], death["ended_by_guard"]) == ("out_of_memory", False)
        assert (death["limit"], death["paths"]) == (self.reported()["memory"], ["train.ipynb"])


class ResizeChecks(Checks):
    def resize(self, mebibytes, cores):
        raise NotImplementedError

    def test_a_resize_shows_without_a_restart(self, server):
        """This compares with what was asked for, since podman 4.3 still reports the old limits."""
        self.resize(700, 0.5)
        try:
            usage = server.fresh_usage()
        finally:
            self.resize(600, 0.9)
        assert (usage["memory"]["limit"], usage["cpu"]["limit"]) == (700 * MIB, 0.5)
