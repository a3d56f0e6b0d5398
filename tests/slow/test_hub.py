import re
import time

import pytest
from playwright.sync_api import expect

from tests.support.browser import STATUS, wait_until_ready
from tests.support.hub import Hub, send
from tests.support.server import API
from tests.support.waiting import eventually


@pytest.fixture
def hub(tmp_path):
    with Hub(tmp_path) as hub:
        yield hub


def log_in(page, hub, name):
    hub.log_in(page, name)
    wait_until_ready(page)
    return page.locator(STATUS)


def test_a_user_sees_the_spawners_limits_and_nobody_else_does(hub, page):
    polls = []
    page.on("request", lambda request: API in request.url and polls.append(request.url))
    with page.expect_websocket(lambda socket: API in socket.url, timeout=180_000) as opened:
        status = log_in(page, hub, "user1")
    opened.value.wait_for_event("framereceived")
    expect(status).to_have_text(re.compile(r"Mem 0\.\d / 2 GiB CPU [\d.]+ / 0\.5"))
    own_poll = polls[0].removeprefix(hub.url)

    hub.call("hub/api/users/user2", "POST")
    owners, strangers = (
        hub.call(f"hub/api/users/{name}/tokens", "POST")["token"] for name in ("user1", "user2")
    )
    assert send(hub.url + own_poll, strangers)[0] == 403
    assert send(hub.url + own_poll.replace("usage", "subscribe"), strangers)[0] == 403

    def activity():
        return hub.call("hub/api/users/user1")["servers"][""]["last_activity"]

    def activity_stands_still_while_we_poll():
        seen = set()
        for _ in range(8):
            assert hub.call(own_poll, token=owners)["memory"]["source"] == "environment"
            seen.add(activity())
            time.sleep(0.5)
        return len(seen) == 1

    page.goto("about:blank")  # JupyterLab's own requests do count.
    eventually(activity_stands_still_while_we_poll)
    still = activity()
    hub.call("user/user1/api/contents", token=owners)
    eventually(lambda: activity() != still)

    page.goto(hub.url + "user/user1/lab")
    expect(status).to_contain_text("/ 2 GiB")
    hub.call("hub/api/users/user1/server", "DELETE")
    expect(status).to_contain_text("out of date")
    page.wait_for_timeout(10_000)
    polls.clear()
    page.wait_for_timeout(20_000)
    # The back-off is random, and the hub redirects each poll. Without it there would be 20.
    assert len([url for url in polls if "/hub/" not in url]) < 14
    assert hub.call("hub/api/users/user1")["servers"] == {}
