import csv
import re
from contextlib import suppress

import psutil
import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    MESSAGE,
    STATUS,
    THEMES,
    accessibility_faults,
    answer_by_keyboard,
    open_notebook,
    run_command,
    set_theme,
    visit,
    wait_until_ready,
    write_notebook,
)
from tests.support.gpus import Driver
from tests.support.server import LiveServer
from tests.support.waiting import eventually
from tests.support.workloads import HELPERS

PANEL, ROWS = ".jp-ResourcePanel", ".jp-ResourceTable tbody"
MARKUP = "=<img src=x onerror=alert(1)>.ipynb"


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    env = Driver(tmp_path_factory.mktemp("driver"), count=2).env | {"MEM_LIMIT": "4G"}
    with LiveServer(tmp_path_factory.mktemp("server"), app="jupyterlab", env=env) as server:
        yield server


@pytest.fixture
def server(shared_server):
    yield shared_server
    shared_server.shut_down_kernels()


def closed_notebook(server, path, mebibytes):
    kernel = server.start_kernel(path)
    kernel.run(HELPERS + f"held = allocate({mebibytes})")
    kernel.disconnect()
    return kernel


def names(page):
    return page.locator(f"{ROWS}[data-kind=kernel] tr:first-child th")


def test_one_click_finds_the_hog_whose_tab_is_closed_and_a_second_frees_it(server, page):
    visit(page, server)
    hog = open_notebook(page, server, "hog.ipynb", "")
    hog.run(HELPERS + "held = allocate(600)")
    hog.disconnect()
    run_command(page, "docmanager:save")
    page.wait_for_function("!jupyterapp.shell.currentWidget.context.model.dirty")
    run_command(page, "application:close")
    small = open_notebook(page, server, "small.ipynb", "")
    page.locator(STATUS).click()
    first = page.locator(ROWS).first
    expect(first).to_contain_text(re.compile(r"hog\.ipynb6\d\d MiB.*tab closed, idle"))
    first.get_by_role("button", name="Shut down").click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text(re.compile(r"Shut down hog\.ipynb\?.*frees about 6\d\d MiB"))
    dialog.get_by_role("button", name="Cancel").click()
    assert len(server.call("api/kernels")) == 2
    first.get_by_role("button", name="Shut down").click()
    dialog.get_by_role("button", name="Shut Down").click()
    eventually(
        lambda: (
            page.wait_for_timeout(50) or [k["id"] for k in server.call("api/kernels")] == [small.id]
        )
    )

    closed_notebook(server, "idle.ipynb", 100)
    working = closed_notebook(server, "working.ipynb", 100)
    working.send("time.sleep(600)")
    eventually(lambda: working.usage()["state"] == "busy")
    working.disconnect()
    page.mouse.move(0, 0)
    expect(page.locator(ROWS, has_text="working.ipynb")).to_contain_text("tab closed, busy")
    expect(page.locator(ROWS, has_text="idle.ipynb")).to_contain_text("tab closed, idle")
    page.get_by_role("button", name="Shut down idle kernels with no tab").click()
    expect(dialog.get_by_role("listitem")).to_have_text([re.compile(r"idle\.ipynb \(1\d\d MiB\)")])
    dialog.get_by_role("button", name="Shut Down").click()
    expect(names(page)).to_have_text(["working.ipynb", "small.ipynb"])


@pytest.mark.slow
def test_an_orphan_is_stopped_by_keyboard(server, page):
    script = "from signal import *; signal(15, SIG_IGN); held = b'x' * (300 << 20); pause()"
    (server.root / "hog.py").write_text(script)
    start = "int(subprocess.getoutput(f'{sys.executable} hog.py >/dev/null 2>&1 & echo $!'))"
    orphan = psutil.Process(closed_notebook(server, "e.ipynb", 1).run(start))
    try:
        # The launcher takes the focus a little after the page is ready.
        expect(visit(page, server).locator(".jp-Launcher")).to_be_focused()
        page.locator(STATUS).press("Enter")
        row = page.locator(ROWS, has_text="hog.py")
        expect(row).to_contain_text("background, from e.ipynb")
        for verb in ("Stop", "Force stop"):
            button = row.get_by_role("button", name=f"{verb}: hog.py", exact=True)
            expect(button).to_be_visible()
            eventually(
                lambda b=button: (
                    page.keyboard.press("Tab") or b.evaluate("e => e.matches(':focus')")
                ),
                every=0,
            )
            page.keyboard.press("Enter")
            answer_by_keyboard(page, verb)
        page.locator(STATUS).focus()
        expect(row).to_have_count(0)
    finally:
        with suppress(psutil.NoSuchProcess):
            orphan.kill()


@pytest.mark.slow
def test_rows_sort_expand_and_stay_put_under_the_pointer(server, page):
    a, b = closed_notebook(server, "a.ipynb", 100), closed_notebook(server, "b.ipynb", 200)
    closed_notebook(server, "c.ipynb", 300)
    visit(page, server).locator(STATUS).click()
    expect(names(page)).to_have_text(["c.ipynb", "b.ipynb", "a.ipynb"])
    place = names(page).last.bounding_box()
    names(page).last.hover()
    worker = a.run("fork(lambda: allocate(500))")
    server.call(f"api/kernels/{b.id}", "DELETE")
    row = page.locator(ROWS, has_text="a.ipynb")
    expect(row).to_contain_text(re.compile(r"6\d\d MiB.*1 worker"))
    expect(page.locator(ROWS, has_text="b.ipynb")).to_contain_text("ended")
    assert row.locator("th").first.bounding_box() == place
    page.mouse.move(0, 0)
    expect(names(page)).to_have_text(["a.ipynb", "c.ipynb"])
    page.get_by_role("columnheader", name="Memory").get_by_role("button").click()
    expect(names(page)).to_have_text(["c.ipynb", "a.ipynb"])
    row.get_by_role("button", name="a.ipynb", exact=True).click()
    expect(row.get_by_role("button", name=re.compile("^Stop"))).to_have_accessible_name(
        f"Stop: PID {worker}"
    )


@pytest.mark.slow
def test_history_outlasts_a_reload_and_markup_stays_text(server, page):
    visit(page, server).locator(STATUS).click()
    kernel = closed_notebook(server, MARKUP, 2500)
    server.fresh_usage()
    kernel.die("os._exit(1)")
    page.reload()
    wait_until_ready(page)
    run_command(page, "jupyter-resource-monitor:show")
    memory = page.locator("[data-chart=memory_used]")
    expect(page.locator("[data-chart^=gpu] canvas")).to_have_count(2)
    for span in ("1 week", "1 day", "1 hour", "5 min"):
        page.get_by_role("button", name=span).click()
        expect(memory).to_contain_text(re.compile(r"peak 2\.[56] GiB, limit 4 GiB"))
    expect(names(page)).to_have_text([MARKUP])
    expect(page.locator(PANEL)).to_contain_text("Line 1 told the kernel to exit")
    expect(page.locator(f"{PANEL} img, {MESSAGE} img")).to_have_count(0)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download as CSV").click()
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        assert f"'{MARKUP} memory_used" in next(csv.reader(file))

    page.get_by_role("button", name=MARKUP, exact=True).click()
    for theme in THEMES[::-1]:
        set_theme(page, theme)
        assert accessibility_faults(page, ".jp-ResourcePanel-section") == []
    assert page.locator(PANEL).bounding_box()["width"] <= 300
    assert page.eval_on_selector_all(
        ".jp-ResourcePanel-section", "all => all.every(e => e.scrollWidth <= e.clientWidth)"
    )
    page.set_viewport_size({"width": 480, "height": 700})
    expect(page.locator(PANEL)).to_be_in_viewport(ratio=1)


@pytest.mark.slow
def test_start_up_javascript_stays_small(start_server, page):
    server = start_server(app="jupyterlab")
    scripts = []
    page.on(
        "response", lambda r: "/extensions/jupyter-resource-monitor/" in r.url and scripts.append(r)
    )
    expect(visit(page, server).locator(STATUS)).to_contain_text("Mem")
    page.wait_for_timeout(2000)
    assert not any(b"jp-ResourceTable" in s.body() or b"uplot" in s.body() for s in scripts)
    assert sum(len(script.body()) for script in scripts) < 85_000


@pytest.mark.slow
@pytest.mark.parametrize("path", ["tree", "notebooks/a.ipynb"])
def test_notebook_7_has_the_panel(server, page, path):
    write_notebook(server, "a.ipynb", "")
    closed_notebook(server, "b.ipynb", 100)
    visit(page, server, path).locator(STATUS).click()
    expect(page.locator(ROWS, has_text="b.ipynb")).to_be_in_viewport()
    expect(page.locator(".jp-ResourceChart canvas").first).to_be_in_viewport()
