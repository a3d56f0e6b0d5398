import json
import os
import re
import secrets
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress

import pytest
from playwright.sync_api import expect

from tests.support.browser import STATUS, wait_until_ready
from tests.support.ports import free_port
from tests.support.server import API, CONFIG, DIRECT
from tests.support.tiers import require
from tests.support.waiting import PATIENCE, eventually

HUB_CONFIG = """
c.JupyterHub.bind_url = "http://127.0.0.1:{ports[0]}"
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{ports[1]}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{ports[2]}"
c.JupyterHub.authenticator_class = "dummy"
c.Authenticator.allow_all = True
c.JupyterHub.spawner_class = "simple"
c.SimpleLocalProcessSpawner.home_dir_template = "{folder}/{{username}}"
c.Spawner.mem_limit = "2G"
c.Spawner.cpu_limit = 0.5
c.Spawner.environment = dict(JUPYTER_CONFIG_DIR="{folder}", JUPYTERHUB_ACTIVITY_INTERVAL="1")
# Only what the server reports. The proxy itself counts every request that succeeds.
c.JupyterHub.last_activity_interval = 0
c.JupyterHub.activity_resolution = 0
c.JupyterHub.services = [dict(name="test", api_token="{token}")]
c.JupyterHub.load_roles = [
    dict(name="test", services=["test"], scopes=["admin:users", "admin:servers", "tokens"])
]
"""


class Hub:
    def __init__(self, folder):
        self.token, ports = secrets.token_hex(16), [free_port() for _ in range(3)]
        self.url = f"http://127.0.0.1:{ports[0]}/"
        (folder / "jupyterhub_config.py").write_text(
            HUB_CONFIG.format(ports=ports, folder=folder, token=self.token)
        )
        (folder / "jupyter_server_config.py").write_text(CONFIG)
        self.process = subprocess.Popen(
            [sys.executable, "-m", "jupyterhub"], cwd=folder, env=os.environ
        )

    def call(self, path, method="GET", token=None):
        headers = {"Authorization": f"token {token or self.token}"}
        request = urllib.request.Request(self.url + path, method=method, headers=headers)
        with DIRECT.open(request, timeout=PATIENCE) as reply:
            return json.loads(reply.read() or "{}")

    def answers(self):
        with suppress(OSError):
            return self.call("hub/api/")


@pytest.fixture
def hub(tmp_path):
    require("JupyterHub", "configurable-http-proxy")
    hub = Hub(tmp_path)
    try:
        eventually(hub.answers)
        yield hub
    finally:
        hub.process.terminate()
        hub.process.wait(PATIENCE)


def log_in(page, hub, name):
    page.set_default_timeout(PATIENCE * 1000)
    page.goto(hub.url)
    page.get_by_label("Username").fill(name)
    page.get_by_role("button", name="Sign in").click()
    wait_until_ready(page)
    return page.locator(STATUS)


def test_a_user_sees_the_spawners_limits_and_nobody_else_does(hub, page):
    polls = []
    page.on("request", lambda request: API in request.url and polls.append(request.url))
    status = log_in(page, hub, "user1")
    expect(status).to_have_text(re.compile(r"Mem 0\.\d / 2 GiB CPU [\d.]+ / 0\.5"))
    own_poll = polls[0].removeprefix(hub.url)

    hub.call("hub/api/users/user2", "POST")
    owners, strangers = (
        hub.call(f"hub/api/users/{name}/tokens", "POST")["token"] for name in ("user1", "user2")
    )
    with pytest.raises(urllib.error.HTTPError, match="403"):
        hub.call(own_poll, token=strangers)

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
    expect(status).to_contain_text("stale")
    page.wait_for_timeout(10_000)
    polls.clear()
    page.wait_for_timeout(20_000)
    assert len(polls) < 10
    assert hub.call("hub/api/users/user1")["servers"] == {}
