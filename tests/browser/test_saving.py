"""Suspend, Restore, and Restart and Keep Variables, in the page."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import MESSAGE, STATUS, TOAST, button, open_notebook, visit
from tests.support.saving import Saving, saves
from tests.support.server import LiveServer
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    with LiveServer(tmp_path_factory.mktemp("server"), app="jupyterlab") as shared:
        yield shared


def from_kernel_menu(page, label):
    # A menu that is open does not notice that the page has heard of the kernel.
    page.wait_for_function("jupyterapp.commands.isEnabled('jupyter-resource-monitor:suspend')")
    page.get_by_role("menuitem", name="Kernel", exact=True).click()
    page.get_by_role("menuitem", name=label).click()


def opened(page, server, name, code):
    visit(page, server)
    kernel = open_notebook(page, server, name, "answer")
    kernel.run(code)
    server.fresh_usage()
    return kernel


def test_suspend_tells_what_is_lost_and_a_new_kernel_is_offered_the_rest(server, page):
    code = "answer, data, numbers = 42, b'x' * 2**24, (n for n in 'ab')"
    kernel, dialog = opened(page, server, "sales.ipynb", code), page.get_by_role("dialog")
    kernel.run("gone = 1")
    earlier = Saving(server, kernel).save()["id"]
    kernel.run("del gone")
    for choice in ("Cancel", "Suspend Anyway"):
        assert kernel.usage()["state"] != "dead"
        assert earlier in [each["id"] for each in saves(server)]
        from_kernel_menu(page, "Suspend Kernel")
        expect(dialog).to_contain_text("numbers: It is or holds a generator.")
        button(dialog, choice).click()
        expect(dialog).to_be_hidden()
    eventually(lambda: server.call("api/kernels") == [])
    assert [each["variables"] for each in saves(server)] == [["data", "answer"]]

    kernel = server.start_kernel("sales.ipynb")
    kernel.run("answer = 'newer'")
    offer = page.locator(MESSAGE)
    expect(offer).to_contain_text("2 variables (16 MiB) were saved on")
    button(offer, "Restore").click()
    expect(dialog.get_by_label(re.compile("answer.*replaces the present one"))).not_to_be_checked()
    button(dialog, "Restore").click()
    expect(page.locator(TOAST, has_text="Restored 1 variable.")).to_be_visible()
    assert kernel.run("answer, len(data)") == ("newer", 2**24)
    expect(offer).to_be_hidden()

    page.locator(STATUS).click()
    page.get_by_role("button", name="Discard: sales.ipynb").click()
    button(dialog, "Discard").click()
    eventually(lambda: saves(server) == [])


@pytest.mark.slow
def test_restart_and_keep_variables(server, page):
    kernel = opened(page, server, "model.ipynb", "import os; pid = os.getpid()")
    from_kernel_menu(page, "Restart and Keep Variables")
    expect(page.locator(TOAST)).to_contain_text("Restored 2 variables.")
    kernel.disconnect()
    assert kernel.run("pid != os.getpid()")
    expect(page.locator(MESSAGE)).to_be_hidden()


@pytest.mark.slow
def test_a_busy_kernel_is_not_suspended_and_the_user_is_told_why(server, page):
    kernel = opened(page, server, "busy.ipynb", "import time")
    kernel.send("time.sleep(600)")
    eventually(lambda: kernel.usage()["running"])
    from_kernel_menu(page, "Suspend Kernel")
    expect(page.get_by_role("dialog")).to_contain_text(re.compile("not suspended.*kernel is busy"))
    assert kernel.usage()["running"]


@pytest.mark.slow
def test_a_cell_that_runs_after_the_save_keeps_the_kernel(server, page):
    kernel = opened(page, server, "late.ipynb", "numbers = (n for n in 'ab')")
    from_kernel_menu(page, "Suspend Kernel")
    anyway = button(page.get_by_role("dialog"), "Suspend Anyway")
    expect(anyway).to_be_visible()
    kernel.run("answer = 42")
    anyway.click()
    expect(page.get_by_role("dialog")).to_contain_text("A cell has run since the save began")
    assert kernel.run("answer") == 42
