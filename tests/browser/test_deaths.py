"""What the page says of a death: once, with its time, and with a guess worded as one."""

import re
import signal

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    AT_CELL,
    IN_TRAY,
    MESSAGE,
    button,
    details,
    open_notebook,
    run_command,
    visit,
)
from tests.support.replies import alter
from tests.support.server import API, LiveServer
from tests.support.waiting import eventually
from tests.support.workloads import HELPERS

HELP = [
    "--ResourceMonitor.help_text=Ask the <b>help desk</b>.",
    "--ResourceMonitor.help_url=http://127.0.0.1:9/help",
]


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    with LiveServer(tmp_path_factory.mktemp("server"), *HELP, app="jupyterlab") as shared:
        yield shared


def test_a_crash_in_run_all_is_one_message_that_names_the_cell_and_the_line(server, page):
    visit(page, server)
    crash = "import ctypes; ctypes.string_at(0)"
    kernel = open_notebook(page, server, "a.ipynb", "x = 1", "y = 2", crash)
    message = page.locator(MESSAGE)
    run_command(page, "notebook:run-all-cells")
    page.get_by_role("dialog").get_by_role("button", name="Ok").click()
    expect(page.locator(".jp-CodeCell").last.locator(MESSAGE)).to_contain_text(
        re.compile(r"crashed on line 1, inside ctypes.*cell \[3\].*\d:\d\d")
    )
    expect(message).to_have_count(1)
    expect(details(message)).to_contain_text("Ask the <b>help desk</b>.")
    link = message.get_by_role("link", name="More help")
    expect(link).to_have_attribute("href", "http://127.0.0.1:9/help")
    run_command(page, "docmanager:save")

    # Out of view it is in the tray, with a link that leads back.
    run_command(page, "launcher:create")
    expect(page.locator(IN_TRAY)).to_contain_text("a.ipynb · cell [3] · line 1")
    message.get_by_role("link").click()
    expect(page.locator(AT_CELL)).to_be_in_viewport()
    expect(message).to_have_count(1)
    button(message, "Dismiss").press("Enter")
    expect(message).to_have_count(0)
    page.wait_for_function("!!document.activeElement.closest('.jp-NotebookPanel')")
    eventually(kernel.answers)
    kernel.send("import os; os._exit(3)")
    expect(message).to_contain_text(["Line 1 told the kernel to exit"])
    page.get_by_role("dialog").get_by_role("button", name="Ok").click()
    kernel.disconnect()
    eventually(kernel.answers)

    # No test may cause a real OOM kill here, so the same event is given that cause.
    def as_oom_kill(reply):
        for event in reply["events"]:
            event.update(
                cause="out_of_memory", limit=event.get("last_memory"), limit_source="cgroup"
            )
            event["memory"]["available"], event["biggest_other"] = 0, None

    server.call(API + "guard", "PUT", {"enabled": False})
    alter(page, "events", as_oom_kill)
    visit(page, server)
    offer = button(message, "Turn on the guard")
    offer.click()
    expect(offer).to_have_count(0)
    assert server.call(API + "guard")["enabled"]


@pytest.mark.slow
def test_a_server_that_is_shut_down_at_critical_memory_did_not_run_out(start_server, page):
    server = start_server(app="notebook", env={"MEM_LIMIT": "1G"})
    server.start_kernel().run(HELPERS + "held = allocate(860)")
    page.clock.install()
    visit(page, server, "tree")
    expect(page.locator(MESSAGE)).to_contain_text(["Memory is almost full"])
    server.send_signal(signal.SIGTERM)
    eventually(lambda: server.process.poll() is not None)
    expect(page.locator(".jp-ResourceStatus")).to_contain_text("out of date")
    page.clock.fast_forward(10_000)
    page.clock.run_for(1000)
    expect(page.locator(MESSAGE)).to_contain_text(["no new figures since"])
