"""The page gets its figures over the websocket, and polls where it cannot."""

import re
import time

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    MESSAGE,
    STATUS,
    open_notebook,
    run_command,
    set_hidden,
    store_settings,
    visit,
)
from tests.support.replies import SUBSCRIBE, block_websocket
from tests.support.waiting import eventually
from tests.support.workloads import HELPERS

ROWS = ".jp-ResourceTable tbody"
CHART = "[data-chart=memory_used] figcaption"


class Traffic:
    def __init__(self, page):
        self.routes, self._sockets, self._page = [], [], page
        page.on("request", lambda r: self.routes.extend(re.findall(r"/resources/v1/(\w+)", r.url)))
        page.on("websocket", lambda each: SUBSCRIBE.search(each.url) and self._sockets.append(each))

    def wait_for_socket(self, *words):
        """With no words, this waits until none is open."""

        def is_so():
            self._page.wait_for_timeout(100)
            urls = [each.url for each in self._sockets if not each.is_closed()]
            return len(urls) == bool(words) and all(word in urls[0] for word in words)

        eventually(is_so)


def grow_with_the_panel_open(page, kernel, size):
    kernel.run(f"held = allocate({size}00)")
    figure = re.compile(rf"[{size}{size + 1}]\d\d MiB")
    expect(page.locator(ROWS, has_text="notebook.ipynb")).to_contain_text(figure)
    expect(page.locator(CHART)).to_contain_text(re.compile(rf"peak [{size}-9]\d\d MiB"))


def test_the_status_bar_and_the_open_panel_follow_work_with_no_requests(start_server, page):
    server, traffic = start_server(app="jupyterlab"), Traffic(page)
    kernel = server.start_kernel()
    kernel.run(HELPERS)
    visit(page, server)
    traffic.wait_for_socket("processes=false", "history=false")
    page.locator(STATUS).click()
    traffic.wait_for_socket("processes=true", "history=true")
    grow_with_the_panel_open(page, kernel, 2)
    traffic.routes.clear()
    grow_with_the_panel_open(page, kernel, 5)
    assert traffic.routes == []

    run_command(page, "application:toggle-right-area")
    traffic.wait_for_socket("processes=false", "history=false")
    set_hidden(page, True)
    traffic.wait_for_socket()
    traffic.routes.clear()
    kernel.die("os._exit(3)")
    page.wait_for_timeout(1500)
    assert traffic.routes == []
    set_hidden(page, False)
    traffic.wait_for_socket("after=1")
    expect(page.locator(MESSAGE)).to_contain_text(["notebook.ipynb"])


@pytest.mark.slow
def test_where_the_websocket_is_blocked_the_page_polls(start_server, page):
    server, traffic = start_server(app="jupyterlab"), Traffic(page)
    kernel = server.start_kernel()
    kernel.run(HELPERS)
    block_websocket(page)
    visit(page, server)
    eventually(lambda: page.wait_for_timeout(100) or traffic.routes.count("usage") >= 3)
    assert set(traffic.routes) == {"usage", "saved"}
    assert traffic.routes.count("saved") == 1
    page.locator(STATUS).click()
    grow_with_the_panel_open(page, kernel, 2)
    grow_with_the_panel_open(page, kernel, 5)
    assert set(traffic.routes) == {"usage", "saved", "processes", "history"}

    page.route("**/resources/v1/processes*", lambda route: route.fulfill(status=500))
    expect(page.locator(".jp-ResourcePanel")).to_contain_text(re.compile(r"list is \d+ s old"))


@pytest.mark.slow
def test_a_long_refresh_interval_delays_no_message_of_the_guard(start_server, page):
    enforced = "--ResourceMonitor.enforce_declared_limit=True"
    unchecked = "--ResourceMonitor.refuse_allocations=False"
    server = start_server(enforced, unchecked, app="jupyterlab", env={"MEM_LIMIT": "700M"})
    store_settings(server, "jupyter-resource-monitor:plugin", refreshSeconds=60)
    traffic = Traffic(page)
    kernel = open_notebook(visit(page, server), server, "a.ipynb", "")
    traffic.wait_for_socket("interval=60")
    kernel.send(HELPERS + "grow(held := [], 200)")
    (event,) = eventually(lambda: kernel.events("kernel_interrupted") or None)
    expect(page.locator(MESSAGE)).to_contain_text(["was interrupted"])
    assert time.time() < event["time"] + 59, "It came before the next regular reading."


@pytest.mark.slow
def test_the_chart_of_a_restarted_server_goes_on(start_server, page):
    server = start_server(app="jupyterlab")
    kernel = server.start_kernel()
    kernel.run(HELPERS)
    visit(page, server).locator(STATUS).click()
    grow_with_the_panel_open(page, kernel, 5)
    server.stop()
    expect(page.locator(STATUS)).to_contain_text("out of date")
    server.start()
    expect(page.locator(STATUS)).not_to_contain_text("out of date")
    page.get_by_role("button", name="1 hour").click()
    page.wait_for_timeout(1000)
    expect(page.locator(CHART)).to_contain_text(re.compile(r"peak [56]\d\d MiB"))
