"""An administrator can disable the plugins one by one, or all of them through the main one."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    MESSAGE,
    STATUS,
    TOAST,
    accessibility_faults,
    open_notebook,
    run_cell,
    visit,
)
from tests.support.replies import alter
from tests.support.server import API
from tests.support.workloads import HELPERS

pytestmark = pytest.mark.slow

OURS = "jupyter-resource-monitor:"


def start_without(start_server, *plugins):
    """Writes the file that `jupyter labextension disable` writes."""
    server = start_server(app="jupyterlab", env={"MEM_LIMIT": "1G"})
    path = server.folder / "config/labconfig/page_config.json"
    path.parent.mkdir()
    path.write_text(json.dumps({"disabledExtensions": {OURS + name: True for name in plugins}}))
    return server


def logged_failures(page):
    failures, pattern = [], re.compile(f"failed to activate|No provider|{OURS}")
    page.on(
        "console", lambda m: m.type == "error" and pattern.search(m.text) and failures.append(m)
    )
    return failures


def check_the_panel_and_the_guard_are_gone(page):
    commands = page.evaluate("jupyterapp.commands.listCommands()")
    assert [command for command in commands if command.startswith(OURS)] == []
    expect(page.get_by_role("tab", name="Resources")).to_have_count(0)
    page.get_by_role("menuitem", name="Kernel", exact=True).click()
    items = page.locator(".lm-Menu-item:visible")
    expect(items.last).to_contain_text("Change Kernel")
    page.keyboard.press("Escape")


def as_oom_kill(reply):
    """No test may cause a real OOM kill here, so a death is given that cause on its way."""
    for event in reply["events"]:
        event.update(cause="out_of_memory", limit=event.get("last_memory"), limit_source="cgroup")
        event["memory"]["available"] = 0


def test_the_plugins_that_remain_offer_nothing_of_those_disabled(start_server, page):
    disabled = ["panel", "guard", "cell-figures", "pauses", "refusals", "free-memory"]
    disabled.append("saved-variables")
    server = start_without(start_server, *disabled)
    failures = logged_failures(page)
    alter(page, "events", as_oom_kill)
    status = visit(page, server).locator(STATUS)
    expect(status).to_contain_text("Mem")
    expect(status).to_have_role("group")
    assert accessibility_faults(page, STATUS) == []

    kernel = open_notebook(page, server, "a.ipynb", HELPERS + "held = allocate(830); time.sleep(2)")
    run_cell(page, 0)
    expect(page.locator(MESSAGE)).to_contain_text(["Memory is almost full"])
    expect(page.locator(f"{MESSAGE} .jp-ResourceButton")).to_have_text(["Shut down", "Details"])
    check_the_panel_and_the_guard_are_gone(page)
    page.wait_for_timeout(2000)
    expect(page.locator(".jp-ResourceCellNote")).to_have_count(0)

    kernel.die("os._exit(3)")
    expect(page.locator(MESSAGE)).to_contain_text(["because memory ran out"])
    expect(page.locator(MESSAGE).locator(".jp-ResourceButton")).to_have_text(["Details"])
    assert failures == []


def test_disabling_the_main_plugin_turns_everything_off(start_server, page):
    server = start_without(start_server, "plugin")
    failures, requests = logged_failures(page), []
    page.on("request", lambda request: API in request.url and requests.append(request.url))
    visit(page, server)
    open_notebook(page, server, "a.ipynb", HELPERS + "held = allocate(830); print('done')")
    run_cell(page, 0)
    expect(page.locator(".jp-OutputArea")).to_contain_text("done")
    page.wait_for_timeout(3000)
    expect(page.locator(f"[class*=jp-Resource], {TOAST}, .jp-Dialog")).to_have_count(0)
    check_the_panel_and_the_guard_are_gone(page)
    assert (failures, requests) == ([], [])
