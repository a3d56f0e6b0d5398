import re

import psutil
import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    MESSAGE,
    STATUS,
    THEMES,
    TOAST,
    accessibility_faults,
    button,
    details,
    open_notebook,
    run_cell,
    run_command,
    set_hidden,
    set_theme,
    store_settings,
    visit,
    wait_for_kernel,
    wait_until_ready,
)
from tests.support.waiting import eventually
from tests.support.workloads import HELPERS


@pytest.mark.slow
def test_a_death_is_followed_to_the_words_on_the_screen(start_server, page):
    server = start_server(app="jupyterlab", env={"MEM_LIMIT": "1G"})
    visit(page, server)
    kill, crash = "os.kill(os.getpid(), 9)  # <b>bold</b>", "import ctypes; ctypes.string_at(0)"
    kernel = open_notebook(page, server, "<i>train.ipynb", kill, crash)
    kernel.run(HELPERS + "held = allocate(830)")
    message = page.locator(MESSAGE)
    expect(message).to_contain_text(["Memory is almost full"])
    run_cell(page, 0)

    expect(page.get_by_role("dialog")).to_contain_text("appears to have died")
    expect(message).to_contain_text(["was killed, probably for lack of memory"])
    expect(page.locator(".jp-CodeCell").first.locator(MESSAGE)).to_be_visible()
    expect(message).to_have_count(1)
    page.get_by_role("dialog").get_by_role("button", name="Ok").click()
    for theme in THEMES[:2]:
        set_theme(page, theme)
        assert accessibility_faults(page, MESSAGE) == []
    # The guard never acts on a limit that is only declared.
    expect(message.locator(".jp-ResourceButton")).to_have_text(["Details"])
    expect(details(message)).to_contain_text("this server allows 1 GiB")

    # A hidden tab catches up.
    kernel.disconnect()
    eventually(kernel.answers)
    set_hidden(page, True)
    run_cell(page, 1)
    page.get_by_role("dialog").get_by_role("button", name="Ok").click()
    eventually(lambda: len(kernel.events("kernel_died")) == 2)
    expect(message).not_to_contain_text("crashed")
    set_hidden(page, False)
    expect(message).to_contain_text("crashed on line 1, inside ctypes")

    # A reload brings back only what was not dismissed.
    for count in (1, 0):
        page.reload()
        wait_until_ready(page)
        run_command(page, "docmanager:open", path="<i>train.ipynb")
        wait_for_kernel(page, server, "<i>train.ipynb")
        page.wait_for_timeout(2500)
        expect(message).to_have_count(count)
        if count:
            message.get_by_role("button", name="Dismiss").click()


@pytest.mark.slow
def test_a_warning_names_the_hog_offers_to_end_it_and_goes_with_it(start_server, page):
    server = start_server(app="jupyterlab", env={"MEM_LIMIT": "1G"})
    visit(page, server)
    kernel = server.start_kernel("hog.ipynb")
    kernel.run(HELPERS)
    kernel.send("held = []; grow(held, 25, until=720); time.sleep(600)")
    expect(page.locator(STATUS)).to_contain_text(re.compile(r"full in about \d+ (s|min)"))
    warning = page.locator(MESSAGE)
    expect(warning).to_have_text([re.compile(r"Memory is filling up.*hog\.ipynb holds \d+ MiB")])
    expect(page.locator(".jp-ResourceAnnouncer")).to_contain_text("(Warning)")
    warning.get_by_role("button", name="Interrupt").click()
    eventually(lambda: not kernel.usage()["active"])

    kernel.run("grow(held, 1000, until=830 - sum(map(len, held)) / 2**20)")
    eventually(lambda: not kernel.usage()["active"])
    page.reload()
    expect(warning).to_have_text([re.compile("Memory is almost full")])
    # It stays, as JupyterLab's question about news does, and must not cover the warning.
    run_command(page, "apputils:notify", message="News?", type="info", options={"autoClose": False})
    expect(page.locator(TOAST)).to_be_visible()
    button(details(warning), "Shut down").click()
    expect(page.get_by_role("dialog")).to_contain_text(
        re.compile(r"hog\.ipynb.*frees about 8\d\d MiB")
    )
    page.get_by_role("dialog").get_by_role("button", name="Shut Down").click()
    eventually(lambda: server.call("api/kernels") == [])
    expect(page.locator(f"{STATUS} [data-resource=memory]")).to_have_attribute("data-level", "ok")
    expect(warning).to_have_count(0)


@pytest.mark.slow
def test_with_warnings_off_the_page_still_explains_a_server_that_vanished(start_server, page):
    server = start_server(app="notebook", env={"MEM_LIMIT": "1G"})
    server.start_kernel().run(HELPERS + "held = allocate(860)")
    store_settings(server, "jupyter-resource-monitor:plugin", warnings=False)
    visit(page, server, "tree")
    expect(page.locator(".jp-ResourceAnnouncer")).to_contain_text("(Critical)")
    messages_have_loaded = "document.head.textContent.includes('jp-ResourceMessage')"
    page.wait_for_function(messages_have_loaded)
    page.wait_for_timeout(2000)
    expect(page.locator(MESSAGE)).to_have_count(0)
    for process in [server.process, *psutil.Process(server.process.pid).children()]:
        process.kill()
    expect(page.locator(MESSAGE)).to_contain_text("stopped answering, probably for lack of memory")
