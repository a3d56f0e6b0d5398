"""The admin's page of a real JupyterHub, with four users who have had different days."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from playwright.sync_api import Page, expect

from tests.support.hub import SERVICE, Hub
from tests.support.hub_reports import store_earlier_use
from tests.support.kernel import CellError, KernelDiedError
from tests.support.workloads import HELPERS, MIB

from .picture import take

CONFIG = """
c.Spawner.mem_limit = "1G"
c.Spawner.cpu_limit = 1
c.Spawner.args = ["--ResourceMonitor.enforce_declared_limit=True"]
"""
CELLS = {
    "user1": "held = allocate(150)",
    "user2": "held = []; grow(held, 300, until=2000)",
    "user3": "import ctypes; ctypes.string_at(0)",
    "user4": "held = allocate(680)",
}


def overview(page: Page, folder: Path) -> bytes:
    for user in CELLS:
        store_earlier_use(folder, user, 300 * MIB, hours=3)
    with Hub(folder, CONFIG, with_service=True) as hub:
        for user, cell in CELLS.items():
            with suppress(CellError, KernelDiedError):
                hub.spawn(user).start_kernel("exercise.ipynb").run(HELPERS + cell)
        page.set_viewport_size({"width": 1240, "height": 600})
        hub.log_in(page, "admin", SERVICE)
        filling_up = page.get_by_role("row").filter(has_text="user4").locator("progress.warning")
        expect(filling_up).to_be_visible()
        expect(page.locator("#sizing")).to_contain_text("2 users")
        return take(page)
