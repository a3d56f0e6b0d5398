"""The running line, the figures under cells, and the ways back to a cell."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    AT_CELL,
    MESSAGE,
    NOTE,
    STATUS,
    accessibility_faults,
    button,
    open_notebook,
    run_cell,
    run_command,
    visit,
    wait_for_kernel,
)
from tests.support.server import LiveServer
from tests.support.waiting import eventually
from tests.support.workloads import HELPERS

NOTEBOOK = "jupyterapp.shell.currentWidget.context.model"
ACTIVE = "jupyterapp.shell.currentWidget.content.activeCellIndex"
MARK = ".jp-ResourceRunningLine"
# A cell that waits for a file lasts as long as the test needs, on any machine.
WAIT = "while not os.path.exists('go'): time.sleep(0.1)"


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with LiveServer(folder, app="jupyterlab", env={"MEM_LIMIT": "1500M"}) as shared:
        yield shared


def cell(page, index):
    return page.locator(".jp-CodeCell").nth(index)


def reopen(page, server, path):
    visit(page, server)
    run_command(page, "docmanager:open", path=path)


def edit(page, index, source):
    page.evaluate(f"s => {NOTEBOOK}.cells.get({index}).sharedModel.setSource(s)", source)


def test_a_line_is_marked_through_a_reload_and_an_edit_and_its_figures_stay(server, page):
    long = f"\nheld = allocate(300)\n{WAIT}"
    kernel = open_notebook(visit(page, server), server, "a.ipynb", "1 + 1", long)
    kernel.run(HELPERS)
    run_cell(page, 0)
    run_cell(page, 1)
    eventually(lambda: page.wait_for_timeout(50) or kernel.usage()["running"])
    run_command(page, "docmanager:save")
    page.wait_for_function(f"!{NOTEBOOK}.dirty")
    reopen(page, server, "a.ipynb")
    note = cell(page, 1).locator(NOTE)
    expect(page.locator(MARK)).to_have_text([WAIT])
    expect(note).to_have_text(re.compile(r"^\d:\d\d · line 3.* · 3\d\d MiB$"))
    assert accessibility_faults(page, ".jp-ResourceCellNote") == []
    assert page.evaluate(f"{NOTEBOOK}.dirty") is False
    edit(page, 1, f"# One more line\n{long}")
    expect(note).to_contain_text("line 4")
    expect(page.locator(MARK)).to_have_text([WAIT])

    (server.root / "go").touch()
    expect(note).to_contain_text(re.compile(r"s · peak .*3\d\d MiB · memory \+(29|30)\d MiB"))
    expect(page.locator(f"{MARK}, {MESSAGE}")).to_have_count(0)
    expect(cell(page, 0).locator(NOTE)).to_have_count(0)
    assert "MiB" not in page.evaluate(f"{NOTEBOOK}.toString()")
    (server.root / "go").unlink()

    page.locator(STATUS).click()
    page.locator(".jp-ResourceCells tbody", has_text="[3]").click()
    page.wait_for_function(f"{ACTIVE} === 1")
    page.evaluate(f"{ACTIVE} = 0")
    chart = page.locator("[data-chart=memory_used] .u-over")
    run = kernel.runs()[-1]
    ago = server.usage()["time"] - (run["start"] + run["end"]) / 2
    chart.click(position={"x": chart.bounding_box()["width"] * (1 - ago / 300), "y": 20})
    page.wait_for_function(f"{ACTIVE} === 1")


@pytest.mark.slow
def test_figures_go_with_the_outputs_and_survive_a_restart_of_the_server(start_server, page):
    server = start_server(app="jupyterlab")
    slow = "import time; time.sleep(2.2)"
    open_notebook(visit(page, server), server, "a.ipynb", slow, slow, slow)
    run_command(page, "notebook:run-all-cells")
    expect(page.locator(NOTE, has_text="peak")).to_have_count(3)
    page.wait_for_function(f"{NOTEBOOK}.cells.get(2).executionCount === 3")
    run_command(page, "notebook:deselect-all")
    for index, command in enumerate(["clear-cell-output", "change-cell-to-raw"]):
        page.evaluate(f"{ACTIVE} = {index}")
        run_command(page, f"notebook:{command}")
        expect(page.locator(NOTE)).to_have_count(2 - index)
    page.evaluate("jupyterapp.shell.currentWidget.context.save()")
    page.goto("about:blank")
    server.stop()
    server.start()
    reopen(page, server, "a.ipynb")
    wait_for_kernel(page, server, "a.ipynb")
    expect(cell(page, 1).locator(NOTE)).to_contain_text("peak")
    expect(page.locator(NOTE)).to_have_count(1)
    run_command(page, "settingeditor:open", query="Resource Monitor")
    page.get_by_label("Show figures under cells").uncheck()
    expect(page.locator(".jp-ResourceCellNote")).to_have_count(0)


@pytest.mark.slow
def test_the_warning_on_a_rerun_follows_what_is_free(server, page):
    code = "held = allocate(size); time.sleep(seconds); del held"
    kernel = open_notebook(visit(page, server), server, "b.ipynb", code)
    kernel.run(HELPERS + "size, seconds = 800, 2.5")
    run_cell(page, 0)
    note = cell(page, 0).locator(NOTE)
    expect(note).to_contain_text("peak")
    other = server.start_kernel("other.ipynb")
    other.run(HELPERS + "ballast = allocate(700)")
    kernel.run("size, seconds = 100, 600")
    run_cell(page, 0)
    expect(note).to_contain_text(re.compile(r"Last time.*likely to need another [67]\d\d MiB"))
    other.run("del ballast")
    expect(note).to_have_text(re.compile(r"Last time: [^:]*MiB\.$"))
    server.call(f"api/kernels/{kernel.id}/interrupt", "POST", {})
    expect(note).not_to_contain_text("Last time")


@pytest.mark.slow
def test_a_shared_kernels_cell_gets_only_its_own_figures(server, page):
    kernel = open_notebook(visit(page, server), server, "c.ipynb", "time.sleep(2.5)")
    session = {"path": "d.ipynb", "type": "notebook", "name": "", "kernel": {"id": kernel.id}}
    server.call("api/sessions", "POST", session)
    kernel.run(HELPERS)
    run_cell(page, 0)
    eventually(lambda: page.wait_for_timeout(50) or kernel.usage()["running"])
    kernel.wait(kernel.send("held = allocate(196); time.sleep(2.5)", "cell-0"))
    eventually(lambda: len(kernel.runs()) == 3)
    page.wait_for_timeout(2000)
    expect(page.locator(NOTE)).to_have_text(re.compile(r"^2\.\d s · peak (at least )?\d\d MiB"))
    expect(page.locator(NOTE)).not_to_contain_text(re.compile(r"\+\d\d"))


@pytest.mark.slow
def test_a_hang_far_down_a_windowed_notebook_has_a_pointer(server, page):
    cells = [*(f"x = {number}" for number in range(150)), "x = 1\n!touch a && rm -i a"]
    kernel = open_notebook(visit(page, server), server, "e.ipynb", *cells)
    kernel.send(cells[-1], "cell-150")
    pointer = page.locator(f"{MESSAGE}[data-form=pointer]")
    expect(pointer).to_contain_text("rm is waiting for an answer")
    button(pointer, "Go to cell").click()
    expect(page.locator(AT_CELL)).to_be_in_viewport()
    expect(page.locator(MARK)).to_contain_text(["rm -i"])
    expect(pointer).to_have_count(0)
    button(page.locator(AT_CELL), "Interrupt").click()
    button(page.get_by_role("dialog"), "Interrupt").click()
    expect(page.locator(f"{MESSAGE}, {MARK}")).to_have_count(0)
