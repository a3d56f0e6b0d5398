"""After quick, random changes of state, a slow page shows what a fresh one does."""

import random
import re

import pytest

from tests.support.browser import (
    MESSAGE,
    STATUS,
    button,
    open_notebook,
    run_command,
    visit,
)
from tests.support.waiting import eventually
from tests.support.workloads import HELPERS

pytestmark = pytest.mark.slow

SEED, ROUNDS, SLOWDOWN = 7, 20, 4
CELLS = {
    "warn": "held = None; held = allocate(1020)",
    "fill": "held = None; held = allocate(1180)",
    "free": "held = None",
    "refuse": "allocate(5000)",
    "hang": "!touch a && rm -i a",
    "wait": "time.sleep(600)",
    "succeed": "1",
}
SCREEN = f"""() => [
    ...[...document.querySelectorAll('{MESSAGE}')].map(each =>
        [each.dataset.key, each.dataset.form, each.dataset.level, each.textContent].join(' | ')),
    ...[...document.querySelectorAll('.Toastify__toast')].map(each => each.textContent),
    document.querySelector('{STATUS} [data-resource=memory]')?.dataset.level,
    ...[...document.querySelectorAll('[role=timer]')].map(() => 'A cell runs.'),
]"""


def screen(page):
    """Figures go on changing between two looks, and so are left out."""
    return [re.sub(r"[\d.]+", "#", each or "") for each in page.evaluate(SCREEN)]


class Changes:
    def __init__(self, server, page, kernel):
        self.server, self.page, self.kernel = server, page, kernel

    def make(self, name):
        if name in CELLS:
            self.interrupt()
            self.kernel.send(CELLS[name], f"cell-{list(CELLS).index(name)}")
        else:
            getattr(self, name)()

    def interrupt(self):
        if (self.kernel.usage()["running"] or {}).get("cell_id") in ("cell-4", "cell-5"):
            self.server.call(f"api/kernels/{self.kernel.id}/interrupt", "POST", {})

    def restart(self):
        self.server.call(f"api/kernels/{self.kernel.id}/restart", "POST", {})
        self._set_up()

    def crash(self):
        self.restart()  # So that no cell is in the way.
        self.kernel.die("os.abort()")
        self._set_up()
        button(self.page.get_by_role("dialog"), "Ok").click()

    def dismiss(self):
        self.page.evaluate("document.querySelector('.jp-ResourceMessage-dismiss')?.click()")

    def _set_up(self):
        self.kernel.disconnect()
        eventually(self.kernel.answers)
        # Code that is kept out of the history is no cell, so messages stay as they are.
        self.kernel.wait(self.kernel.send(HELPERS, store_history=False))


def test_a_slow_page_shows_what_a_fresh_one_does(start_server, browser):
    limit = ["--ResourceMonitor.enforce_declared_limit=True", "--ResourceMonitor.mem_limit=1400M"]
    server = start_server(*limit, app="jupyterlab")
    tabs = browser.new_context(viewport={"width": 1280, "height": 1000})
    page, fresh = visit(tabs.new_page(), server), tabs.new_page()
    kernel = open_notebook(page, server, "a.ipynb", *CELLS.values())
    kernel.run(HELPERS)
    tabs.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": SLOWDOWN})
    changes, dice, seen = Changes(server, page, kernel), random.Random(SEED), set()
    names = [*CELLS, *CELLS, "interrupt", "restart", "crash", "dismiss", "dismiss"]
    for _ in range(ROUNDS):
        fresh.goto("about:blank")
        made = dice.choices(names, k=dice.randint(1, 4))
        for name in made:
            changes.make(name)
            page.wait_for_timeout(dice.choice([0, 100, 400, 1200]))
        visit(fresh, server, "lab/workspaces/fresh?reset")
        run_command(fresh, "docmanager:open", path="a.ipynb")
        fresh.wait_for_function("jupyterapp.shell.currentWidget?.content?.widgets?.length")
        fresh.wait_for_timeout(2500)

        def agree(made=made):
            shown = screen(page)
            assert shown == screen(fresh), made
            return shown

        print(made, shown := eventually(agree))
        seen |= {each.split(" | ")[0].split()[0] for each in shown}
        assert sum(" | " in each for each in shown) <= 2, "One is for memory, and one for a cell."
    assert {"memory", "kernel", "ok", "critical"} <= seen
    tabs.close()
