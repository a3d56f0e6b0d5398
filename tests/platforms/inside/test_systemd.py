import pytest

from tests.support.server import NO_GUARD, LiveServer
from tests.support.waiting import PATIENCE, eventually
from tests.support.workloads import HELPERS

from .checks import ResizeChecks
from .programs import run


def server_in_unit(unit, folder, *args, properties=()):
    server = LiveServer(folder, *args)
    properties = ["MemoryMax=600M", "CPUQuota=90%", "TasksMax=300", *properties]
    server.command[:0] = [
        *["systemd-run", f"--unit={unit}", "--pipe", "--same-dir"],
        *[f"--property={setting}" for setting in properties],
        *[f"--setenv={name}" for name in server.env if name.startswith(("JUPYTER", "IPYTHON"))],
    ]
    return server


def show(unit, name):
    return run("systemctl", "show", "--value", f"--property={name}", unit)


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    """JupyterHub's systemdspawner sets this OOMPolicy too."""
    print(run("systemctl", "--version"))
    folder = tmp_path_factory.mktemp("server")
    with server_in_unit("jupyter", folder, properties=["OOMPolicy=continue"]) as shared:
        yield shared
        run("systemctl", "stop", "jupyter")


class TestSystemd(ResizeChecks):
    def reported(self):
        return {
            "memory": int(show("jupyter", "MemoryMax")),
            "cpu": int(show("jupyter", "CPUQuotaPerSecUSec").removesuffix("ms")) / 1000,
            "pids": int(show("jupyter", "TasksMax")),
        }

    def resize(self, mebibytes, cores):
        limits = [f"MemoryMax={mebibytes}M", f"CPUQuota={cores:.0%}"]
        run("systemctl", "set-property", "--runtime", "jupyter", *limits)


def test_the_next_server_tells_of_a_unit_that_was_stopped_after_an_oom_kill(tmp_path):
    with server_in_unit("plain", tmp_path, NO_GUARD) as server:
        assert show("plain", "OOMPolicy") == "stop"
        server.start_kernel("train.ipynb").send(HELPERS + "grow([], 100)")
        server.process.wait(3 * PATIENCE)
        assert show("plain", "Result") == "oom-kill"
        assert "after_oom_kill=true" in server.log
        run("systemctl", "reset-failed", "plain")
        server.start()
        (event,) = eventually(lambda: server.events("server_died") or None)
        run("systemctl", "stop", "plain")
    assert event["stopped_after_oom_kill"] is True
    assert event["kernels"][0]["paths"] == ["train.ipynb"]
