"""A figure under a cell is right, or marked, or absent."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import open_notebook, run_cell, run_command, visit
from tests.support.server import LiveServer
from tests.support.workloads import HELPERS, MIB

pytestmark = pytest.mark.slow

NOTE = ".jp-ResourceCellNote:visible"


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with LiveServer(folder, app="jupyterlab", env={"MEM_LIMIT": "1G"}) as shared:
        yield shared


def notes_of(page, count):
    return [page.locator(".jp-Cell").nth(index).locator(NOTE) for index in range(count)]


def test_a_repeated_spike_and_run_all_give_no_false_figure(server, page):
    visit(page, server)
    spike = "time.sleep(1.2); n = len(b'x' * (70 << 20)); time.sleep(1.2)"
    grow = "time.sleep(2); held = b'x' * (200 << 20)"
    kernel = open_notebook(page, server, "a.ipynb", spike, spike, grow, spike)
    kernel.run(HELPERS)
    server.fresh_usage()
    base = kernel.usage()["memory"] / MIB
    run_command(page, "notebook:run-all-cells")
    notes = notes_of(page, 4)
    for note, peak, change in zip(notes, (70, 70, 200, 270), (0, 0, 200, 0), strict=True):
        expect(note).to_contain_text("peak")
        text = note.inner_text().replace("\u2212", "-").replace("±", "")
        mark, shown = re.search(r"peak (at least )?(\d+) MiB", text).groups()
        assert int(shown) < base + peak + 20, text
        assert mark or int(shown) > base + peak - 20, text
        if found := re.search(r"memory (about )?(\S+) MiB", text):
            assert abs(int(found[2]) - change) <= (35 if found[1] else 10), text

    run_command(page, "notebook:deselect-all")
    page.evaluate("jupyterapp.shell.currentWidget.content.activeCellIndex = 0")
    run_command(page, "notebook:clear-cell-output")
    expect(notes[0]).to_have_count(0)
    page.evaluate("jupyterapp.shell.currentWidget.content.activeCellIndex = 1")
    run_command(page, "notebook:change-cell-to-raw")
    expect(page.locator(NOTE)).to_have_count(2)
    run_command(page, "notebook:restart-clear-output")
    page.get_by_role("dialog").get_by_role("button", name="Confirm Kernel Restart").click()
    expect(page.locator(NOTE)).to_have_count(0)


def test_the_warning_on_a_rerun_follows_what_is_free_and_a_death_has_no_figures(server, page):
    visit(page, server)
    cell = "held = allocate(size); time.sleep(seconds); del held; end()"
    kernel = open_notebook(page, server, "b.ipynb", cell, "import time; time.sleep(2)")
    kernel.run(HELPERS + "size, seconds, end = 400, 2.5, int")
    other = server.start_kernel("other.ipynb")
    server.fresh_usage()
    run_cell(page, 0)
    note, next_note = notes_of(page, 2)
    expect(note).to_contain_text("peak")

    other.run(HELPERS + "ballast = allocate(600)")
    kernel.run("size, seconds = 100, 600")
    run_cell(page, 0)
    expect(note).to_contain_text("may run out of memory")
    other.run("del ballast")
    expect(note).to_have_text(re.compile(r"^Last time: [^:]*MiB\.$"))

    server.call(f"api/kernels/{kernel.id}/interrupt", "POST", {})
    expect(note).not_to_contain_text("Last time")
    kernel.run("seconds, end = 2, os.abort")
    kernel.disconnect()
    run_cell(page, 0)
    page.get_by_role("dialog").get_by_role("button", name="Ok").click()
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.session.kernel.info")
    run_cell(page, 1)
    expect(next_note).to_contain_text(" s")
    expect(note).to_have_count(0)
