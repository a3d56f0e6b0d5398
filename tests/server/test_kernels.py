import os
import signal
import sys

import pytest

from tests.support.waiting import eventually
from tests.support.workloads import MIB


def test_a_kernel_is_measured_with_its_descendants(server, kernel):
    before = server.fresh_usage()
    kernel.run("held = allocate(300); workers = [fork(lambda: allocate(50)) for _ in range(4)]")

    def check():
        after = server.usage()
        (then,), (now,) = before["kernels"], after["kernels"]
        assert (now["paths"], now["process_count"], now["remote"]) == (["train.ipynb"], 5, False)
        assert (now["memory"] - then["memory"]) / MIB == pytest.approx(500, rel=0.05)
        assert (after["memory"]["used"] - before["memory"]["used"]) / MIB == pytest.approx(
            500, rel=0.05
        )
        return after["memory"]["level"] == "ok"

    eventually(check)


def test_a_cell_that_holds_the_gil_is_measured(server, kernel):
    pid = kernel.run("os.getpid()")
    before = server.fresh_usage()["kernels"][0]["memory"]
    kernel.send("held = allocate(200); sum(range(10**12))")
    eventually(lambda: (now := kernel.usage())["cpu"] > 0.2 and now["memory"] > before + 190 * MIB)
    # Its state may still be idle, since even announcing that it is busy takes the GIL.
    assert kernel.usage()["active"] is True
    os.kill(pid, signal.SIGKILL)


def test_the_peak_outlasts_a_spike_and_starts_anew_with_a_restart(server, kernel):
    before = server.fresh_usage()["kernels"][0]["memory"]
    kernel.run("import numpy; numpy.ones(400 * 2**17).size")
    usage = server.fresh_usage()
    (now,) = usage["kernels"]
    assert now["memory"] < before + 100 * MIB
    assert (now["peak_memory"] - now["memory"]) / MIB == pytest.approx(400, rel=0.05)
    assert usage["memory"]["peak"] > now["peak_memory"]
    server.call(f"api/kernels/{kernel.id}/restart", "POST", {})
    eventually(lambda: 0 < (kernel.usage()["peak_memory"] or 0) < 200 * MIB)


def test_paths_follow_renames_and_shared_kernels(server, kernel):
    (session,) = server.call("api/sessions")
    server.call(f"api/sessions/{session['id']}", "PATCH", {"path": "é <b>.ipynb"})
    second = {"path": "b.ipynb", "type": "notebook", "name": "", "kernel": {"id": kernel.id}}
    server.call("api/sessions", "POST", second)
    eventually(lambda: kernel.usage()["paths"] == ["é <b>.ipynb", "b.ipynb"])


def test_a_kernel_in_another_language_that_never_answers_is_measured(server):
    server.add_kernelspec("shell", "sh", "-c", "sleep 600 & sleep 600 & wait", "{connection_file}")
    kernel = server.start_kernel("a.ipynb", "shell")
    eventually(lambda: kernel.usage()["process_count"] == 3)
    assert 0 < kernel.usage()["memory"] < 10 * MIB


def test_watching_leaves_a_kernel_idle(server, kernel):
    server.fresh_usage()
    before = server.call(f"api/kernels/{kernel.id}")
    server.fresh_usage()
    assert server.call(f"api/kernels/{kernel.id}") == before


def test_a_dead_kernel_has_nulls_and_is_not_remote(start_server):
    kernel = start_server("--KernelManager.autorestart=False").start_kernel()
    os.kill(kernel.run("import os; os.getpid()"), signal.SIGKILL)
    eventually(lambda: kernel.usage()["state"] == "dead")
    usage = kernel.usage()
    assert (usage["remote"], usage["memory"], usage["cpu"]) == (False, None, None)


@pytest.mark.slow
def test_the_browser_that_the_server_opens_is_not_ours(start_server, tmp_path):
    browser = tmp_path / "browser"
    browser.write_text(
        f"#!{sys.executable}\nimport os, time\nos.fork()\nheld = b'x' * (300 << 20)\n"
        f"open('{tmp_path}/%d.pid' % os.getpid(), 'w')\ntime.sleep(600)"
    )
    browser.chmod(0o755)
    server = start_server("--ServerApp.open_browser=True", env={"BROWSER": str(browser)})
    eventually(lambda: len(list(tmp_path.glob("*.pid"))) == 2)
    try:
        assert server.fresh_usage()["memory"]["own"] < 200 * MIB
        marker = server.start_kernel().run(
            "import os; os.environ['JUPYTER_RESOURCE_MONITOR_MARKER']"
        )
        assert marker.startswith(f"{server.process.pid}.")
    finally:
        for path in tmp_path.glob("*.pid"):
            os.kill(int(path.stem), signal.SIGKILL)


def test_a_running_notebook_is_followed_when_it_or_its_folder_is_renamed(server):
    def files():
        return {k["paths"][0]: k["missing_paths"] for k in server.usage()["kernels"] if k["paths"]}

    (server.root / "week").mkdir()
    (server.root / "week/a.ipynb").write_text("as it was")
    kernel = server.start_kernel("week/a.ipynb")
    unsaved = {"path": "week2/b.ipynb", "type": "notebook", "name": "", "kernel": {"id": kernel.id}}
    server.call("api/sessions", "POST", unsaved)
    server.call("api/contents/week/a.ipynb", "PATCH", {"path": "week/b.ipynb"})
    server.call("api/contents/week", "PATCH", {"path": "done"})
    eventually(lambda: files() == {"done/b.ipynb": []})
    sessions = {each["path"]: each["name"] for each in server.call("api/sessions")}
    assert sessions == {"done/b.ipynb": "b.ipynb", "week2/b.ipynb": ""}
    assert (server.root / "done/b.ipynb").read_text() == "as it was"

    server.fresh_usage()
    (server.root / "done").rename(server.root / "elsewhere")
    eventually(lambda: files() == {"done/b.ipynb": ["done/b.ipynb"]})


def test_a_kernel_that_died_in_a_cell_is_not_busy_once_it_is_restarted(server):
    """Jupyter can miss the new process's first message. Here that is held back."""
    held = server.root / "held"
    script = f'while [ -e {held} ]; do sleep 0.05; done; exec "$@"'
    ipykernel = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    server.add_kernelspec("held", "sh", "-c", script, "sh", *ipykernel)
    kernel = server.start_kernel(name="held")
    pid = kernel.run("import os, time; os.getpid()")
    kernel.send("time.sleep(600)")
    eventually(lambda: kernel.usage()["state"] == "busy")
    held.touch()
    os.kill(pid, signal.SIGKILL)
    try:
        eventually(lambda: kernel.usage()["state"] == "starting")
    finally:
        held.unlink()
    kernel.disconnect()
    eventually(kernel.answers)
