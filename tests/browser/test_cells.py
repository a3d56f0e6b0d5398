import re

from playwright.sync_api import expect

from tests.support.browser import accessibility_faults, open_notebook, run_cell, run_command, visit
from tests.support.waiting import eventually
from tests.support.workloads import HELPERS

NOTE = ".jp-ResourceCellNote:visible"
NOTEBOOK = "jupyterapp.shell.currentWidget.context.model"


def test_notable_cells_get_their_figures_and_the_notebook_is_untouched(start_server, page):
    server = start_server(app="jupyterlab", env={"MEM_LIMIT": "2G"})
    visit(page, server)
    long = "held = allocate(700); time.sleep(3); held = allocate(100)"
    kernel = open_notebook(page, server, "a.ipynb", "1 + 1", long, "kept = allocate(300)")
    kernel.run(HELPERS)
    trivial, slow, quick = (page.locator(".jp-Cell").nth(index).locator(NOTE) for index in range(3))
    for index in (0, 1):
        server.fresh_usage()
        run_cell(page, index)
    expect(slow).to_have_text(
        re.compile(r"[\d.]+ s · peak [78]\d\d MiB · memory \+(9|10)\d MiB · 0\.\d cores")
    )
    run_cell(page, 2)
    expect(quick).to_contain_text(re.compile(r"memory \+(29|30)\d MiB"))
    expect(trivial).to_have_count(0)
    assert "MiB" not in page.evaluate(f"{NOTEBOOK}.toString()")
    assert accessibility_faults(page, ".jp-ResourceCellNote") == []

    kernel.run("ballast = allocate(1000)")
    expect(page.locator(".jp-ResourceStatus")).to_contain_text("1.5 / 2 GiB")
    run_cell(page, 1)
    expect(slow).to_have_text(
        re.compile(r"Last time: [\d.]+ s, peak [78]\d\d MiB\. This cell may run out of memory")
    )
    expect(slow).to_contain_text("cores")

    # Other code is never estimated from, and a note that comes or goes leaves the notebook clean.
    page.evaluate(f"{NOTEBOOK}.cells.get(1).sharedModel.setSource('time.sleep(600)')")
    run_cell(page, 1)
    eventually(lambda: page.wait_for_timeout(50) or kernel.usage()["state"] == "busy")
    expect(slow).to_have_count(0)
    run_command(page, "docmanager:save")
    page.wait_for_function(f"!{NOTEBOOK}.dirty")
    run_command(page, "settingeditor:open", query="Resource Monitor")
    page.get_by_label("Show figures under cells").uncheck()
    run_command(page, "docmanager:open", path="a.ipynb")
    expect(page.locator(".jp-Cell").first).to_be_visible()
    expect(quick).to_have_count(0)
    assert page.evaluate(f"{NOTEBOOK}.dirty") is False
