"""Takes the picture of the hub's page, with real servers. With a folder, also its other views."""

from __future__ import annotations

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from playwright.sync_api import expect

from tests.support.browser import chromium
from tests.support.hub import SERVICE, Hub
from tests.support.kernel import CellError, KernelDiedError
from tests.support.workloads import HELPERS

PICTURE = Path(__file__).parents[1] / "docs/images/hub.png"
CONFIG = """
c.Spawner.mem_limit = "1G"
c.Spawner.cpu_limit = 1
c.Spawner.args = ["--ResourceMonitor.enforce_declared_limit=True"]
"""
CELLS = {
    "user1": "held = allocate(150)",
    "user2": "held = []; grow(held, 300)",
    "user3": "import ctypes; ctypes.string_at(0)",
    "user4": "held = allocate(680)",
}

with Hub(Path(tempfile.mkdtemp()), CONFIG, with_service=True) as hub, chromium() as chrome:
    for user, cell in CELLS.items():
        with suppress(CellError, KernelDiedError):
            hub.spawn(user).start_kernel("exercise.ipynb").run(HELPERS + cell)
    page = chrome.new_page(viewport={"width": 1200, "height": 760})
    hub.log_in(page, "admin", SERVICE)
    expect(page.get_by_role("row").filter(has_text="user4")).to_contain_text("Filling up")
    expect(page.locator("#sizing")).to_contain_text("left 2 users")
    page.screenshot(path=PICTURE, full_page=True)
    for folder in sys.argv[1:]:
        page.get_by_role("button", name="Toggle dark mode").click()
        page.screenshot(path=f"{folder}/hub-dark.png", full_page=True)
        page.get_by_role("link", name="user2").click()
        page.screenshot(path=f"{folder}/hub-history.png", full_page=True)
