"""The page on a real hub. tests/slow has the rest: who sees what, real servers and restarts."""

from playwright.sync_api import expect

from tests.support.browser import chromium
from tests.support.hub import SERVICE, Hub
from tests.support.hub_reports import report, store_earlier_use
from tests.support.tiers import require
from tests.support.workloads import GIB


def test_an_admin_sees_each_server_and_the_limits_that_would_fit(tmp_path):
    require("browser", "chromium")
    store_earlier_use(tmp_path, "user1", GIB)
    with Hub(tmp_path, with_service=True) as hub, chromium() as browser:
        assert hub.report(hub.key_of("user1"), report(GIB, level="warning"))[0] == 204
        died = report(GIB // 4, events=[(1, "kernel_died", "out_of_memory")])
        assert hub.report(hub.key_of("user2"), died)[0] == 204
        page = browser.new_page(viewport={"width": 375, "height": 700})
        hub.log_in(page, "admin", SERVICE)
        names = page.get_by_role("rowheader")
        expect(names).to_have_text(["user2 1 death today", "user1 Memory filling up"])
        expect(names.first.locator(".badge")).to_be_in_viewport(ratio=1)
        expect(page.get_by_role("row").last).to_contain_text("1 GiB of 2 GiB")
        expect(page.locator("#sizing")).to_contain_text('mem_limit = "1248M"')
