"""`jupyter resources top` against one real server, with real kernels and a terminal."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pexpect
import pytest
from jupyter_client.connect import write_connection_file
from rich.cells import cell_len

from jupyter_resource_monitor._cli.main import main
from jupyter_resource_monitor._cli.top.local_kernels import LocalKernels
from jupyter_resource_monitor._config.plan import Plan
from tests.support import openapi
from tests.support.command import resources
from tests.support.server import API, LiveServer
from tests.support.terminal import terminal
from tests.support.waiting import PATIENCE, eventually
from tests.support.without_rich import WITHOUT_RICH
from tests.support.workloads import GIB, HELPERS, MIB

pytestmark = pytest.mark.slow

NOTEBOOK = "[red]売上\x1b[2J.ipynb"
SHOWN = r"[red]売上\x1b[2J.ipynb"
TOKEN = "a-token-on-the-command-line"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder, env = tmp_path_factory.mktemp("server"), {"MEM_LIMIT": str(2 * GIB)}
    server = LiveServer(folder, f"--IdentityProvider.token={TOKEN}", env=env)
    server.token = TOKEN
    with server, terminal(server) as shell:
        shell.type("sleep 600\n")
        server.kernel = server.start_kernel(NOTEBOOK)
        server.kernel.die("import os; os.kill(os.getpid(), 9)")
        server.kernel.run(HELPERS + "held = allocate(100); fork(); orphan(20)")
        eventually(lambda: "sleep" in str(server.call(API + "processes")["consumers"]))
        server.fresh_usage()
        yield server


@pytest.fixture
def env(server):
    return {
        "JUPYTER_RUNTIME_DIR": str(server.folder / "runtime"),
        "JUPYTER_CONFIG_DIR": str(server.folder / "config"),
        "COLUMNS": "80",
    }


def test_a_pipe_gets_one_plain_report(env):
    done = resources("top", **env)
    assert (done.returncode, done.stderr) == (0, "")
    lines = done.stdout.splitlines()
    assert "of 2 GiB" in next(line for line in lines if line.startswith("Memory"))
    for name in (SHOWN, "Terminal 1: sleep", "Jupyter server"):
        assert any(line.startswith(name) and " MiB" in line for line in lines), name
    assert "background" in done.stdout
    assert f"{SHOWN} was killed from outside (SIGKILL)" in done.stdout
    assert max(map(cell_len, lines)) <= 80
    assert "\x1b" not in done.stdout
    assert TOKEN not in done.stdout


def test_json_needs_no_rich_and_reveals_no_token_and_is_not_activity(server, env):
    assert TOKEN in str(server.call(API + "processes"))
    active_at = server.call("api/status")["last_activity"]
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        proxies = dict.fromkeys(["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"], url)
        env = os.environ | env | proxies | {"no_proxy": "", "NO_PROXY": ""}
        output = subprocess.check_output([*WITHOUT_RICH, "top", "--json"], env=env, text=True)
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()
    assert TOKEN not in output
    assert server.call("api/status")["last_activity"] == active_at
    report = json.loads(output)
    (found,) = report["servers"]
    assert (found["status"], found["pid"]) == ("ok", server.process.pid)
    (kernel,) = openapi.check("Usage", found["usage"])["kernels"]
    assert (kernel["paths"], kernel["memory"] > 100 * MIB) == ([NOTEBOOK], True)
    assert [event["type"] for event in found["events"]] == ["kernel_died"]
    ours = {each["pid"] for each in found["consumers"]} - {None}
    assert not ours & {each["pid"] for each in (report["local"] or {}).get("consumers", ())}


def test_without_rich_the_extra_is_named(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "rich.console", None)
    assert main(["top"]) == 2
    assert "jupyter-resource-monitor[top]" in capsys.readouterr().err


def test_the_live_view_outlasts_a_hung_server_and_gives_the_terminal_back(server, env):
    env = os.environ | env | {"TERM": "xterm", "NO_COLOR": "1", "LINES": "50"}
    command = str(Path(sys.executable).with_name("jupyter-resources"))
    options = {"env": env, "encoding": "utf-8", "timeout": PATIENCE, "dimensions": (50, 80)}
    with closing(pexpect.spawn(command, ["top"], **options)) as top:
        top.expect_exact(SHOWN)
        assert not top.getecho()
        top.send("c")
        top.expect_exact("m: sort by memory")
        server.process.send_signal(signal.SIGSTOP)
        try:
            top.expect_exact("It is not answering.")
            top.expect(r"These figures are \d+ s old")
            assert "\x1b[3" not in top.before  # No colour.
        finally:
            server.process.send_signal(signal.SIGCONT)
        top.send("q")
        top.expect_exact("\x1b[?1049l")
        top.expect(pexpect.EOF)
        assert top.getecho()
        assert top.wait() == 0


def test_a_kernel_with_no_server_is_found_and_measured_with_its_children(tmp_path):
    file, _ = write_connection_file(str(tmp_path / "kernel-v3abc123.json"), ip="127.0.0.1")
    start = HELPERS + "held = allocate(80); fork(lambda: allocate(60)); open('ready', 'w').close()"
    (tmp_path / "start.py").write_text(start)
    options = {"cwd": tmp_path, "start_new_session": True}
    options["env"] = {"IPYTHONDIR": str(tmp_path), "PYTHONSTARTUP": str(tmp_path / "start.py")}
    kernel = subprocess.Popen(
        [sys.executable, "-m", "ipykernel_launcher", f"--f={file}"], **options
    )
    reader = subprocess.Popen(["tail", "-f", file], stdout=subprocess.DEVNULL, **options)
    try:
        eventually((tmp_path / "ready").exists)
        local = LocalKernels(Plan()).measure([])
    finally:
        for process in (kernel, reader):
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    (row,) = [each for each in local.consumers if tmp_path.name in (each["name"] or "")]
    assert (row["pid"], row["name"]) == (kernel.pid, f"VS Code kernel in {tmp_path.name}")
    assert (row["process_count"], 140 * MIB < row["memory"] < 300 * MIB) == (2, True)
    assert row["cpu"] is not None
