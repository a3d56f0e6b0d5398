"""Extensions with which the server runs cells, so that the page sends no `execute_request`."""

import os
import re
import signal

import pytest
from playwright.sync_api import expect

from tests.support import peers
from tests.support.browser import (
    MESSAGE,
    NOTE,
    run_cell,
    run_command,
    visit,
    wait_for_kernel,
    write_notebook,
)
from tests.support.waiting import eventually

SHARED_DOCUMENTS = [
    "jupyter-collaboration-ui==3.0.4",
    "jupyter-docprovider==3.0.4",
    "jupyter-server-fileid==0.9.3",
    "jupyter-ydoc==4.2.1",
    "pycrdt==0.14.13",
]
EXTENSIONS = {
    "documents": ["jupyter-server-documents==0.3.3", *SHARED_DOCUMENTS],
    "nbmodel": [
        "jupyter-server-nbmodel==0.2.9",
        "jupyter-kernel-client==1.0.2",
        "jupyter-mimetypes==0.2.0",
    ],
}
SETUP = "import os, time, numpy as np, pandas as pd; tables = []"
LOAD = "tables.append(pd.DataFrame({'a': np.ones(100 << 17)}, copy=False)); time.sleep(2.2)"
WAIT = "open(f'{os.getpid()}.pid', 'w').close(); time.sleep(600)"
either_extension = pytest.mark.parametrize("extension", EXTENSIONS)


@pytest.fixture
def start_with(start_server, page):
    """Starts a server with an extension, and checks afterwards that the page ran no cell itself."""
    sent = []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))

    def start(extension, *args):
        folders = [peers.install(requirement) for requirement in EXTENSIONS[extension]]
        parts = {
            "PYTHONPATH": "",
            "JUPYTER_PATH": "share/jupyter",
            "JUPYTER_CONFIG_PATH": "etc/jupyter",
        }
        env = {
            name: os.pathsep.join(str(folder / part) for folder in folders)
            for name, part in parts.items()
        }
        return start_server(*args, app="notebook", env=env)

    yield start
    assert any("kernel_info_request" in str(frame) for frame in sent)
    assert not any("execute_request" in str(frame) and "cellId" in str(frame) for frame in sent)


def open_at(page, server, address, *cells):
    write_notebook(server, "a.ipynb", *cells)
    visit(page, server, f"{address}/a.ipynb")
    expect(page.locator(".jp-CodeCell")).to_have_count(len(cells))
    return wait_for_kernel(page, server, "a.ipynb")


def note_of(page, index):
    return page.locator(".jp-Cell").nth(index).locator(NOTE)


def until(page, condition):
    """Playwright passes on the page's events only while it is being called."""
    return eventually(lambda: page.wait_for_timeout(50) or condition())


@either_extension
@pytest.mark.parametrize("address", ["lab/tree", "notebooks"])
def test_run_all_gives_each_cell_its_figures_and_a_kill_names_the_running_one(
    start_with, page, extension, address
):
    server = start_with(extension)
    open_at(page, server, address, SETUP, LOAD, "", LOAD, WAIT, "tables.clear()")
    run_command(page, "notebook:run-all-cells")
    for index in (1, 3):
        expect(note_of(page, index)).to_have_text(re.compile(r"[\d.]+ s · peak .*\d+ MiB.*"))
    first, second = (
        int(re.search(r"(\d+) MiB", note_of(page, index).inner_text())[1]) for index in (1, 3)
    )
    assert second - first == pytest.approx(100, abs=20)

    pid_file = until(page, lambda: next(server.root.glob("*.pid"), None))
    os.kill(int(pid_file.stem), signal.SIGKILL)
    # nbmodel sends no cell's ID, and a death clears the count, so its message is in the corner.
    place = page if extension == "nbmodel" else page.locator(".jp-Cell").nth(4)
    expect(place.locator(MESSAGE, has_text="cell [4]").first).to_contain_text("killed the kernel")
    expect(page.locator(".jp-Cell").nth(4).locator(NOTE)).to_have_count(0)
    assert server.our_tracebacks == []


@either_extension
def test_the_guard_names_the_cell_that_it_stopped(start_with, page, extension):
    limit = ["--ResourceMonitor.enforce_declared_limit=True", "--ResourceMonitor.mem_limit=1G"]
    loop = "while True: tables.append(np.ones(500_000)); time.sleep(0.005)"
    open_at(page, start_with(extension, *limit), "lab/tree", SETUP, loop)
    run_command(page, "notebook:run-all-cells")
    message = page.locator(".jp-Cell").nth(1).locator(MESSAGE)
    expect(message).to_contain_text("Line 1 was stopped before memory ran out")


@either_extension
def test_a_cell_that_is_run_again_keeps_its_new_figures(start_with, page, extension):
    open_at(page, start_with(extension), "lab/tree", "import time; time.sleep(2.5)")
    for count in (1, 2):
        run_cell(page, 0)
        expect(page.locator(".jp-InputPrompt")).to_have_text(f"[{count}]:")
        expect(note_of(page, 0)).to_have_text(re.compile(r"^[\d.]+ s · peak"))


def test_a_cell_that_was_queued_before_a_reload_gets_its_figures(start_with, page):
    server = start_with("documents")
    gate = "open('waiting', 'w').close()\nwhile os.path.exists('waiting'): time.sleep(0.1)"
    open_at(page, server, "lab/tree", SETUP, gate, LOAD)
    run_command(page, "notebook:run-all-cells")
    until(page, (server.root / "waiting").exists)
    visit(page, server, "lab/tree/a.ipynb")
    expect(page.locator(".jp-InputPrompt").nth(2)).to_have_text("[*]:")
    page.wait_for_function(
        "jupyterapp.shell.currentWidget.sessionContext.session?.kernel?.connectionStatus"
        " === 'connected'"
    )
    (server.root / "waiting").unlink()
    expect(note_of(page, 2)).to_contain_text("peak")


def test_an_open_tab_is_counted_and_is_warned_of_the_culler_that_ignores_it(start_with, page):
    server = start_with("documents", "--MappingKernelManager.cull_idle_timeout=600")
    kernel = open_at(page, server, "lab/tree", "1")
    until(page, lambda: kernel.usage()["connections"])
    assert until(page, lambda: server.usage()["culling"])["consumer"]["kernel_id"] == kernel.id
    page.goto("about:blank")
    until(page, lambda: kernel.usage()["connections"] == 0)
    assert server.fresh_usage()["culling"] is None
