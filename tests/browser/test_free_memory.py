"""Free memory, the panel's list of variables and Delete, with real kernels."""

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
    answer_by_keyboard,
    button,
    open_notebook,
    run_cell,
    set_theme,
    visit,
    wait_for_kernel,
    write_notebook,
)
from tests.support.kernel import CellError
from tests.support.replies import alter
from tests.support.server import LiveServer
from tests.support.waiting import eventually
from tests.support.workloads import MIB

CONTENTS = ".jp-ResourceContents"
COMMAND = "jupyter-resource-monitor:free-memory"
SETUP = """
import os, numpy as np, pandas as pd, joblib

def frame(mebibytes):
    return pd.DataFrame(np.ones((mebibytes * 2**14, 8)))

def load(mebibytes):
    data = frame(mebibytes)
    raise ValueError("bad row")

def remember(_):
    import builtins, time
    builtins.kept = b"x" * (60 << 20)
    time.sleep(0.2)

class Shown(list):
    def __init__(self, data): self.data = data

answer = 42
os.getpid()
"""
# glibc cannot give back the gaps between the blocks that stay.
SCATTER = "blocks = [b'x' * 100_000 for _ in range(1000)]; blocks = blocks[::100]"


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    with LiveServer(tmp_path_factory.mktemp("server"), app="jupyterlab") as shared:
        yield shared


def held_by(process):
    memories = [each.memory_info() for each in [process, *process.children(recursive=True)]]
    return sum(memory.rss - memory.shared for memory in memories)


def fail(kernel, code):
    with pytest.raises(CellError):
        kernel.run(code)


def test_one_click_on_the_warning_gives_back_what_no_variable_holds(server, page):
    kernel = server.start_kernel("explore.ipynb")
    process = psutil.Process(kernel.run(SETUP))
    before = held_by(process)
    kernel.run("joblib.Parallel(4)(joblib.delayed(remember)(i) for i in range(4));")
    for _ in range(2):
        kernel.run("Shown(frame(60))")
    fail(kernel, "data = load(300)")
    kernel.run(SCATTER)
    taken = held_by(process) - before
    assert taken > 600 * MIB

    def short_of_memory(usage):
        hog = {"kind": "kernel", "kernel_id": kernel.id, "paths": ["explore.ipynb"]}
        biggest = usage["memory"]["biggest_consumer"] | hog
        usage["memory"] |= {
            "level": "warning",
            "biggest_consumer": biggest,
            "fastest_growing": None,
        }

    alter(page, "usage", short_of_memory)
    button(visit(page, server).locator(MESSAGE), "Free memory").click()
    dialog = page.get_by_role("dialog")
    for said in ("4 idle joblib workers", "%debug", "Out[3]", "reuse", "variables are kept"):
        expect(dialog).to_contain_text(said)
    button(dialog, "Free Memory").click()
    expect(page.locator(TOAST, has_text="Freed")).to_contain_text("in explore.ipynb.")
    assert held_by(process) - before < 0.1 * taken
    assert kernel.run("answer, len(blocks)") == (42, 10)


def test_the_panel_lists_variables_when_asked_and_deletes_one(server, page):
    inspections = []
    page.on("request", lambda r: r.url.split("?")[0].endswith("/inspect") and inspections.append(r))
    visit(page, server)
    kernel = open_notebook(page, server, "a.ipynb", "sales", "import time; time.sleep(600)")
    kernel.run(SETUP)
    kernel.run("""
        sales = df = frame(120)
        whole = np.ones(60 * 2**17); half = whole[: len(whole) // 2]
        globals()["<img src=x>" + "long" * 50] = type("<b>" * 60, (bytes,), {})(b"x" * 2**22)
    """)
    run_cell(page, 0)
    expect(page.locator(".jp-OutputArea table")).to_be_visible()
    page.locator(STATUS).click()
    contents, dialog = page.locator(CONTENTS), page.get_by_role("dialog")
    expect(button(page, "Free memory: a.ipynb")).to_be_visible()
    assert inspections == []
    button(page.locator(".jp-ResourceTable"), "a.ipynb").press("Enter")
    lines = contents.get_by_role("listitem")
    expect(lines.first).to_have_text(
        re.compile(r"sales, df DataFrame, 1,966,080.*1[12]\d MiBDelete")
    )
    expect(lines.nth(1)).to_contain_text("Shares memory with half")
    expect(lines.nth(2)).to_contain_text("<img src=x>")
    expect(contents.locator("img, b")).to_have_count(0)
    assert contents.evaluate("e => e.scrollWidth <= e.clientWidth")
    for theme in reversed(THEMES[:2]):
        set_theme(page, theme)
        assert accessibility_faults(page, ".jp-ResourceTable") == []
    assert len(inspections) == 1

    button(contents, "Delete: sales, df").press("Enter")
    expect(dialog).to_contain_text(re.compile(r"sales and df are names.*is forgotten"))
    answer_by_keyboard(page, "Delete")
    expect(page.locator(TOAST)).to_contain_text([re.compile(r"Deleted sales\. This freed 1\d\d")])
    expect(contents).not_to_contain_text("sales")
    page.wait_for_function("!!document.activeElement.closest('.jp-ResourcePanel-section')")
    assert kernel.run("'df' in dir(), answer") == (False, 42)
    button(contents, "Delete: whole").click()
    button(dialog, "Delete").click()
    expect(page.locator(TOAST, has_text="whole")).to_contain_text("still holds its memory")

    expect(contents).not_to_contain_text("whole")
    run_cell(page, 1)
    expect(contents).to_contain_text("Out of date")
    expect(page.locator(".jp-ResourceTable-action")).to_have_text(
        ["Interrupt", "Restart", "Shut down", "Show"]
    )
    asked = len(inspections)
    button(page, "Restart: a.ipynb").press("Enter")
    button(dialog, "Restart").click()
    expect(contents).to_contain_text("Not measured since")
    expect(button(contents, "Refresh: a.ipynb")).to_be_visible()
    assert len(inspections) == asked
    kernel.disconnect()
    eventually(kernel.answers)  # Jupyter cannot shut a kernel down in the middle of its restart.
    assert kernel.events("kernel_died") == []


@pytest.mark.slow
def test_nothing_is_offered_where_running_code_is_forbidden(start_server, page):
    flag = "--MappingKernelManager.allowed_message_types=kernel_info_request"
    server = start_server(flag, app="jupyterlab")
    server.start_kernel("a.ipynb")
    visit(page, server).locator(STATUS).click()
    button(page.locator(".jp-ResourceTable"), "a.ipynb").click()
    expect(page.locator(CONTENTS)).to_contain_text("does not allow running code")
    expect(button(page, "Free memory: a.ipynb")).to_have_count(0)
    page.get_by_role("menuitem", name="Kernel", exact=True).click()
    expect(page.locator(".lm-mod-disabled", has_text="Not Allowed on This Server")).to_be_visible()


@pytest.mark.slow
def test_in_notebook_7_the_kernel_menu_frees_memory_and_then_leads_to_the_variables(server, page):
    def choose_free_memory():
        page.wait_for_function("id => jupyterapp.commands.isEnabled(id)", arg=COMMAND)
        page.get_by_role("menuitem", name="Kernel", exact=True).click()
        page.locator(".lm-Menu-item", has_text="Free Memory…").click()

    write_notebook(server, "b.ipynb", "")
    visit(page, server, "notebooks/b.ipynb")
    kernel = wait_for_kernel(page, server, "b.ipynb")
    kernel.run("kept = b'x' * (50 << 20)\ndef load(): data = b'x' * (200 << 20); 1 / 0")
    fail(kernel, "load()")
    expect(page.locator(STATUS)).to_have_attribute("title", re.compile(r"b\.ipynb: [23]\d\d MiB"))
    choose_free_memory()
    button(page.get_by_role("dialog"), "Free Memory").click()
    expect(page.locator(TOAST)).to_contain_text([re.compile(r"Freed (19|20|21)\d MiB in b\.ipynb")])

    choose_free_memory()
    expect(page.get_by_role("dialog")).to_contain_text("kept holds 50 MiB in b.ipynb")
    button(page.get_by_role("dialog"), "Show Variables").click()
    expect(button(page.locator(CONTENTS), "Delete: kept")).to_be_in_viewport()


@pytest.mark.slow
def test_a_tables_columns_give_code_that_makes_it_smaller(server, page):
    kernel = server.start_kernel("sales.ipynb")
    kernel.run("""
        import numpy as np, pandas as pd
        cities = np.array(["Lisbon, Portugal", "Oslo, Norway"]).repeat(10**6)
        sales = pd.DataFrame({"<b>city's</b>": cities, "units": np.arange(2 * 10**6) % 50})
        del cities
    """)
    size = "int(sales.memory_usage(deep=True).sum())"
    before = kernel.run(size)
    page.context.grant_permissions(["clipboard-read"])
    visit(page, server)
    page.evaluate(
        "kernelId => jupyterapp.commands.execute('jupyter-resource-monitor:show', {kernelId})",
        kernel.id,
    )
    page.get_by_role("button", name="Columns of sales").click()
    contents = page.locator(CONTENTS)
    expect(contents).to_contain_text(re.compile("<b>city's</b>.*as category.*as int8.*overflow"))
    contents.get_by_role("button", name=re.compile("Copy code: About")).click()
    kernel.run(page.evaluate("navigator.clipboard.readText()"))
    assert kernel.run(size) < before / 10


@pytest.mark.slow
def test_widgets_are_closed_only_if_asked_and_untraced_memory_offers_a_restart(server, page):
    kernel = server.start_kernel("sliders.ipynb")
    pid = kernel.run("""
        import ipywidgets, os
        ipywidgets.IntSlider().observe(lambda change, data=b"x" * (80 << 20): 0)
        os.getpid()
    """)
    visit(page, server)
    free = f"kernelId => void jupyterapp.commands.execute('{COMMAND}', {{kernelId}})"
    dialog = page.get_by_role("dialog")
    page.evaluate(free, kernel.id)
    expect(dialog).to_contain_text("1 widget: 80 MiB. They are closed")
    button(dialog, "Close Widgets and Free Memory").click()
    expect(page.locator(TOAST)).to_contain_text(re.compile(r"Freed [78]\d MiB"))
    kernel.run("os.kept = b'x' * (400 << 20)")
    eventually(lambda: not kernel.usage()["running"])
    page.wait_for_timeout(1000)
    page.evaluate(free, kernel.id)
    expect(dialog).to_contain_text(re.compile(r"4\d\d MiB in sliders.ipynb could not be traced"))
    button(dialog, "Restart").click()
    eventually(lambda: not psutil.pid_exists(pid))
