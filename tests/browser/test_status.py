import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    STATUS,
    THEMES,
    accessibility_faults,
    run_command,
    set_theme,
    visit,
)
from tests.support.gpus import Driver
from tests.support.waiting import eventually
from tests.support.workloads import GIB, HELPERS

HUB = {"MEM_LIMIT": "2G", "CPU_LIMIT": "1"}


def item(page, resource):
    return page.locator(f"{STATUS} [data-resource={resource}]")


def test_jupyterlab_shows_live_use_against_the_limits(start_server, page):
    server = start_server("--ServerApp.base_url=/user/user1/", app="jupyterlab", env=HUB)
    status = visit(page, server).locator(STATUS)
    expect(status).to_have_text(re.compile(r"Mem 0\.\d / 2 GiB CPU \d\.\d / 1\s*$"))
    width = status.bounding_box()["width"]
    kernel = server.start_kernel("<img src=x>.ipynb")
    kernel.run(HELPERS + "held = []; grow(held, 100, until=1024)")
    expect(status).to_contain_text(re.compile(r"Mem 1\.[12] / 2 GiB"))
    expect(status).to_have_attribute("title", re.compile(r"Your hub.*<img src=x>\.ipynb: 1", re.S))
    # The forecast takes room of its own, and must go once the growth has ended.
    eventually(lambda: status.bounding_box()["width"] == width)

    server.stop()
    expect(status).to_contain_text(re.compile(r"Mem \d\.\d / 2 GiB.*out of date"))
    expect(status).to_have_attribute("title", re.compile("no new figures since"))


@pytest.mark.slow
def test_trouble_is_readable_in_every_theme_and_in_a_narrow_window(start_server, page, tmp_path):
    driver = Driver(tmp_path)
    driver.set(0, used=14 * GIB)
    server = start_server(app="jupyterlab", env=driver.env | HUB)
    server.start_kernel().run(HELPERS + "held = allocate(1560)")
    visit(page, server)
    expect(item(page, "gpu")).to_have_text("GPU 83% 14.0 / 15 GiB")
    for resource, level, icons in [
        ("memory", "warning", 1),
        ("cpu", "ok", 0),
        ("gpu", "critical", 1),
    ]:
        expect(item(page, resource)).to_have_attribute("data-level", level)
        expect(item(page, resource).locator("svg")).to_have_count(icons)
    name = re.compile(r"Resources\. Memory: 1\.\d of 2 GiB \(Warning\).*\(Critical\)")
    expect(page.get_by_role("button", name=name)).to_be_visible()
    for theme in THEMES:
        set_theme(page, theme)
        assert accessibility_faults(page, ".jp-ResourceStatus") == []

    page.set_viewport_size({"width": 480, "height": 600})
    for resource in ("memory", "gpu"):
        expect(item(page, resource)).to_be_in_viewport(ratio=1)
    expect(item(page, "memory")).to_contain_text("/ 2 GiB", use_inner_text=True)
    expect(item(page, "cpu")).to_be_hidden()


@pytest.mark.slow
def test_the_settings_editor_chooses_what_is_shown(start_server, page):
    visit(page, start_server(app="jupyterlab"))
    expect(item(page, "cpu")).to_be_visible()
    run_command(page, "settingeditor:open", query="Resource Monitor")
    page.get_by_label("Show CPU").uncheck()
    expect(item(page, "cpu")).to_have_count(0)
    expect(item(page, "memory")).to_be_visible()


@pytest.mark.slow
def test_notebook_7_shows_it_and_the_keyboard_reaches_it(start_server, page):
    status = visit(page, start_server(app="notebook", env=HUB), "tree").locator(STATUS)
    expect(status).to_contain_text("/ 2 GiB")
    eventually(lambda: page.keyboard.press("Tab") or status.evaluate("e => e.matches(':focus')"))
    page.keyboard.press("Enter")
    page.locator(".jp-ResourceHeadline[data-resource=memory] summary").press("Enter")
    expect(page.get_by_text("Your hub asks you to stay under 2 GiB")).to_be_visible()


@pytest.mark.slow
def test_without_the_server_half_it_says_how_to_enable_it(start_server, page):
    config = "c.ServerApp.jpserver_extensions = {'jupyter_resource_monitor': False}"
    status = visit(page, start_server(app="jupyterlab", config=config)).locator(STATUS)
    expect(status).to_contain_text("server extension is off")
    expect(status).to_have_attribute(
        "title", re.compile("extension enable jupyter_resource_monitor")
    )
