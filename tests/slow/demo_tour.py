"""Takes the tour in binder/demo.ipynb as a reader would, and checks what each step promises."""

import re
import time

from playwright.sync_api import expect

from tests.support.browser import MESSAGE, NOTE, STATUS, TOAST, button, run_command, wait_for_kernel
from tests.support.waiting import eventually
from tests.support.workloads import GIB

DEMO = "binder/demo.ipynb"
MYBINDER_LIMITS = {"MEM_LIMIT": str(2 * GIB), "CPU_LIMIT": "1.0"}
# On mybinder.org a cgroup enforces the limit, and here only the guard can.
ENFORCED = "c.ResourceMonitor.enforce_declared_limit = True\n"
# If the guard and the tour's own bound both failed, it would take all of this machine's memory.
LAST_RESORT = ["prlimit", f"--data={6 * GIB}"]
CODE_CELLS = ("limit", "warning", "guard", "saved")
_SELECT_CELL = """id => {
    const notebook = jupyterapp.shell.currentWidget.content;
    notebook.activeCellIndex = notebook.widgets.findIndex(cell => cell.model.id === id);
    notebook.deselectAll();
    return notebook.scrollToCell(notebook.activeCell).then(() => notebook.activate());
}"""
_CELL = """id => [...jupyterapp.shell.currentWidget.model.cells].find(c => c.id === id).toJSON()"""


class Tour:
    def __init__(self, page, server):
        self.page, self.server = page, server
        self.kernel = wait_for_kernel(page, server, DEMO)
        self.memory = page.locator(f"{STATUS} [data-resource=memory]")
        self.warning = page.locator(f"{MESSAGE}:has(button:text-is('Free memory'))")

    def run(self, cell_id):
        """Runs a cell with Shift+Enter, and returns the outputs that it shows."""
        before = self.count_of(cell_id)
        self.start(cell_id)
        self.wait_for(cell_id, before)
        return self.outputs_of(cell_id)

    def start(self, cell_id):
        self.page.evaluate(_SELECT_CELL, cell_id)
        self.page.locator(".jp-CodeCell.jp-mod-active .cm-content").press("Shift+Enter")

    def run_all(self):
        run_command(self.page, "notebook:run-all-cells")

    def count_of(self, cell_id):
        return self.page.evaluate(_CELL, cell_id)["execution_count"]

    def wait_for(self, cell_id, before=None):
        has_run = f"([id, before]) => ![null, before].includes(({_CELL})(id).execution_count)"
        self.page.wait_for_function(has_run, arg=[cell_id, before], timeout=120_000)

    def outputs_of(self, cell_id):
        self.page.evaluate(_SELECT_CELL, cell_id)
        return self.page.locator(".jp-CodeCell.jp-mod-active .jp-OutputArea")

    def says(self, *words):
        """The text names these things, so it must change when the interface renames them."""
        text = self.page.evaluate("jupyterapp.shell.currentWidget.model.toString()")
        assert [each for each in words if f"**{each}**" not in text] == []

    def expect_memory_to_be_full(self):
        expect(self.memory).to_have_attribute("data-level", re.compile("warning|critical"))
        expect(self.warning).to_be_in_viewport()

    def expect_memory_to_have_fallen(self):
        expect(self.memory).to_have_attribute("data-level", "ok")
        expect(self.memory.locator(".jp-ResourceStatus-used")).to_have_text(
            re.compile(r"^(0\.[0-4]|\d+ MiB)")
        )
        expect(self.warning).to_have_count(0)

    def check_the_limit(self):
        self.says("Mem")
        expect(self.memory).to_contain_text(re.compile(r"Mem.*2 GiB"))
        expect(self.outputs_of("limit")).to_contain_text("2 GiB")

    def check_the_warning(self):
        expect(self.outputs_of("warning")).to_contain_text("ZeroDivisionError")
        self.expect_memory_to_be_full()
        expect(self.memory).to_have_attribute("data-level", "warning")  # Orange, and not red.

    def free_memory(self):
        self.says("Free memory", "Free Memory…", "Kernel")
        self.page.get_by_role("menuitem", name="Kernel", exact=True).click()
        expect(self.page.locator(".lm-Menu-item", has_text="Free Memory…")).to_be_visible()
        self.page.keyboard.press("Escape")
        self.warning.get_by_role("button", name="Free memory").click()
        self.page.get_by_role("dialog").get_by_role("button", name="Free Memory").click()
        self.expect_memory_to_have_fallen()

    def meet_the_guard(self):
        started = time.monotonic()
        expect(self.run("guard")).to_contain_text(re.compile("MemoryError.*guard refused", re.S))
        assert time.monotonic() - started > 5, "The reader had no time to watch."

    def find_the_variables(self):
        expect(self.run("saved")).to_contain_text("a whole afternoon of results")

    def suspend_and_restore(self):
        self.says("Suspend Kernel", "Restore")
        page = self.page
        page.wait_for_function("jupyterapp.commands.isEnabled('jupyter-resource-monitor:suspend')")
        page.get_by_role("menuitem", name="Kernel", exact=True).click()
        page.get_by_role("menuitem", name="Suspend Kernel").click()
        eventually(lambda: self.server.call("api/kernels") == [])
        self.expect_memory_to_have_fallen()
        self.start("saved")
        expect(self.outputs_of("saved")).to_contain_text("NameError")
        button(page.locator(MESSAGE), "Restore").click()
        expect(page.locator(TOAST, has_text="Restored")).to_be_visible()
        self.find_the_variables()

    def open_the_panel(self):
        self.memory.click()
        expect(self.page.locator(".jp-ResourceUse")).to_contain_text("demo.ipynb")

    def finish(self):
        """Takes the steps that follow Free memory."""
        self.meet_the_guard()
        self.find_the_variables()
        self.suspend_and_restore()
        self.open_the_panel()
        assert self.server.events("kernel_died") == []

    def take_cell_by_cell(self):
        self.run("limit")
        self.check_the_limit()
        self.start("warning")
        expect(self.page.locator(NOTE, has_text="line")).to_be_visible()
        self.wait_for("warning")
        self.check_the_warning()
        self.free_memory()
        self.finish()
