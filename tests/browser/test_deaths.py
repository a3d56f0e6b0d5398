"""What the page says of a death: once, with its time, and with a guess worded as one."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import open_notebook, run_command, visit
from tests.support.replies import alter
from tests.support.server import API, LiveServer
from tests.support.waiting import eventually
from tests.support.workloads import HELPERS

TOAST, BANNER = ".Toastify__toast", ".jp-ResourceBanner"
HELP = [
    "--ResourceMonitor.help_text=Ask the <b>help desk</b>.",
    "--ResourceMonitor.help_url=http://127.0.0.1:9/help",
]


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    with LiveServer(tmp_path_factory.mktemp("server"), *HELP, app="jupyterlab") as shared:
        yield shared


def test_a_crash_in_run_all_is_one_message_that_names_the_likely_cell(server, page):
    visit(page, server)
    crash = "import ctypes; ctypes.string_at(0)"
    kernel = open_notebook(page, server, "a.ipynb", "x = 1", "y = 2", crash)
    toast, banner = page.locator(TOAST), page.locator(BANNER)
    run_command(page, "notebook:run-all-cells")
    page.get_by_role("dialog").get_by_role("button", name="Ok").click()
    expect(banner.locator("code")).to_have_text([crash])
    expect(banner.locator("time")).to_contain_text(re.compile(r"\d:\d\d"))
    expect(banner).to_contain_text("Ask the <b>help desk</b>.")
    expect(banner.get_by_role("link")).to_have_attribute("href", "http://127.0.0.1:9/help")
    expect(toast).to_have_count(0)
    run_command(page, "docmanager:save")

    # Out of view it is a notification, until the notebook comes back.
    run_command(page, "launcher:create")
    expect(banner).to_be_hidden()
    eventually(kernel.answers)
    kernel.send("import os; os._exit(3)")
    expect(toast).to_have_text([re.compile(r"\d:\d\d.*a\.ipynb exited by itself")])
    page.get_by_role("dialog").get_by_role("button", name="Ok").click()
    toast.get_by_role("button", name="Open").click()
    expect(banner).to_contain_text("exited by itself")
    expect(banner.locator("code")).to_have_count(0)
    expect(toast).to_have_count(0)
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
    run_command(page, "docmanager:open", path="a.ipynb")
    offer = banner.get_by_role("button", name="Turn on the guard")
    offer.click()
    expect(offer).to_have_count(0)
    assert server.call(API + "guard")["enabled"]


@pytest.mark.slow
def test_a_server_that_is_shut_down_at_critical_memory_did_not_run_out(start_server, page):
    server = start_server(app="notebook", env={"MEM_LIMIT": "1G"})
    server.start_kernel().run(HELPERS + "held = allocate(860)")
    page.clock.install()
    visit(page, server, "tree")
    expect(page.locator(TOAST)).to_contain_text(["Memory is almost full"])
    server.process.terminate()
    eventually(lambda: server.process.poll() is not None)
    expect(page.locator(".jp-ResourceStatus")).to_contain_text("out of date")
    page.clock.fast_forward(10_000)
    page.clock.run_for(1000)
    expect(page.locator(BANNER)).to_have_count(0)
