"""What each monitor costs with its own frontend in a real JupyterLab tab. All run side by side."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from playwright.sync_api import Page, WebSocket

from tests.support.browser import (
    STATUS,
    chromium,
    open_notebook,
    run_command,
    store_settings,
    visit,
)
from tests.support.server import LiveServer
from tests.support.workloads import HELPERS

from .contenders import ALL, OURS, Contender
from .measuring import measure_while

Rows = Iterator[list[str]]

# Four of these must leave the cores free enough for the servers. Its memory changes every second.
_WORK = """
for step in range(10**6):
    held, until = allocate(20 + step // 5 % 2 * 40), time.monotonic() + 0.01
    while time.monotonic() < until:
        pass
    time.sleep(0.2)
"""


class _Tab:
    def __init__(self, contender: Contender, server: LiveServer, page: Page) -> None:
        self.server, self.page = server, page
        self.requests: list[str] = []
        self.own_messages: list[object] = []
        self._own_prefix = f"{server.url}{contender.prefix}"
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("websocket", self._on_websocket)
        self.kernel = open_notebook(visit(page, server), server, "notebook.ipynb", "")
        self.kernel.run(HELPERS)
        self.kernel.disconnect()

    def start_work(self) -> None:
        self.kernel.send(_WORK)
        while self.kernel.receive()["msg_type"] != "execute_input":
            pass
        self.kernel.disconnect()

    def is_own(self, url: str) -> bool:
        return url.startswith(self._own_prefix)

    def _on_websocket(self, socket: WebSocket) -> None:
        self.requests.append(url := "http" + socket.url.removeprefix("ws"))
        if self.is_own(url):
            socket.on("framereceived", lambda message: self.own_messages.append(message))


def table(folder: Path, seconds: int, settle: int) -> Rows:
    yield ["Case", *(contender.title for contender in ALL)]
    with ExitStack() as stack:
        servers = [stack.enter_context(each.lab(folder / each.title)) for each in ALL]
        browser = stack.enter_context(chromium())
        tabs = [_Tab(*pair, browser.new_page()) for pair in zip(ALL, servers, strict=True)]
        ours = tabs[ALL.index(OURS)].page
        yield from _case("Idle", tabs, seconds, settle / 2)
        ours.locator(STATUS).click()
        yield from _case("Idle, our panel open", tabs, seconds, settle / 8)
        run_command(ours, "application:toggle-right-area")
        for tab in tabs:
            tab.start_work()
        yield from _case("A busy kernel", tabs, seconds, settle / 8)
        ours.locator(STATUS).click()
        yield from _case("A busy kernel, our panel open", tabs, seconds, settle / 8)
        server = servers[ALL.index(OURS)]
        store_settings(server, "jupyter-resource-monitor:plugin", refreshSeconds=5)
        run_command(visit(ours, server), "docmanager:open", path="notebook.ipynb")
        yield from _case("A busy kernel, ours refreshing every 5 s", tabs, seconds, settle / 8)


def _case(name: str, tabs: Sequence[_Tab], seconds: float, settle: float) -> Rows:
    wait = tabs[0].page.wait_for_timeout  # Playwright reports requests only while it is called.
    wait(settle * 1000)
    for tab in tabs:
        tab.requests.clear()
        tab.own_messages.clear()
    costs = measure_while([tab.server for tab in tabs], lambda: wait(seconds * 1000))
    yield [f"{name}: the server's CPU", *(f"{cost.total:.2%}" for cost in costs)]
    yield ["the same, programs that it starts", *(f"{cost.helpers:.2%}" for cost in costs)]
    for what, counts in {
        "its own requests": [sum(map(tab.is_own, tab.requests)) for tab in tabs],
        "its websocket's messages": [len(tab.own_messages) for tab in tabs],
        "all requests": [len(tab.requests) for tab in tabs],
    }.items():
        yield [f"the same, {what} a minute", *(f"{n * 60 / seconds:.0f}" for n in counts)]
