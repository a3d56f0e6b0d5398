"""A real JupyterHub and its proxy, on loopback, where any name can log in."""

import json
import secrets
import subprocess
import sys
from contextlib import suppress
from datetime import datetime
from urllib.parse import quote

import psutil

from jupyter_resource_monitor._common.hub import authorization
from jupyter_resource_monitor._hub.accounts import creation_time
from jupyter_resource_monitor._hub.senders import SECRET_VARIABLE, Sender

from .kernel import Kernel
from .ports import free_port
from .server import CONFIG, fetch
from .tiers import require
from .waiting import PATIENCE, eventually

SERVICE = "services/resources/"
_CONFIG = """
c.JupyterHub.bind_url = "http://127.0.0.1:{ports[0]}{base_url}"
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{ports[1]}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{ports[2]}"
c.JupyterHub.authenticator_class = "dummy"
c.Authenticator.allow_all = True
c.Authenticator.admin_users = ["admin"]
c.JupyterHub.spawner_class = "simple"
c.SimpleLocalProcessSpawner.home_dir_template = "{folder}/home/{{username}}"
c.Spawner.mem_limit = "2G"
c.Spawner.cpu_limit = 0.5
c.Spawner.http_timeout = 180
c.Spawner.environment = dict(JUPYTER_CONFIG_DIR="{folder}", JUPYTERHUB_ACTIVITY_INTERVAL="1")
# Only what the server reports. The proxy itself counts every request that succeeds.
c.JupyterHub.last_activity_interval = 0
c.JupyterHub.activity_resolution = 0
c.JupyterHub.services = [dict(name="test", api_token="{token}")]
c.JupyterHub.load_roles = [
    dict(name="test", services=["test"], scopes=["admin:users", "admin:servers", "tokens"])
]
"""
_WITH_SERVICE = """
from jupyter_resource_monitor import configure_hub
configure_hub(c, port={port})
"""


def send(url, token=None, method="GET", body=None):
    headers = {"Authorization": f"token {token}"} if token else {"X-XSRFToken": ""}
    return fetch(url, headers, method, body, timeout=PATIENCE)


class Hub:
    def __init__(self, folder, config="", *, with_service=False, base_url="/"):
        require("JupyterHub", "configurable-http-proxy")
        self.folder, self.token = folder, secrets.token_hex(16)
        ports = [free_port() for _ in range(4)]
        self.url = f"http://127.0.0.1:{ports[0]}{base_url}"
        self.service_url = f"http://127.0.0.1:{ports[3]}{base_url}{SERVICE}"
        """Where servers report, without the proxy."""
        (folder / "jupyterhub_config.py").write_text(
            _CONFIG.format(ports=ports, folder=folder, token=self.token, base_url=base_url)
            + _WITH_SERVICE.format(port=ports[3]) * with_service
            + config
        )
        (folder / "jupyter_server_config.py").write_text(CONFIG)
        self.waits_for_service = with_service

    def __enter__(self):
        with open(self.folder / "log", "ab") as log:
            command = [sys.executable, "-m", "jupyterhub"]
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)
        try:
            eventually(self._answers, timeout=3 * PATIENCE)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(PATIENCE)
        print(self.log[-6000:])

    @property
    def log(self):
        return (self.folder / "log").read_text("utf-8", errors="replace")

    def call(self, path, method="GET", token=None, body=None):
        status, reply = send(self.url + path, token or self.token, method, body)
        assert status < 300, (status, reply)
        return reply

    def token_of(self, user, scopes=None):
        """Adds the user if need be."""
        path = f"hub/api/users/{quote(user, safe='')}"
        send(self.url + path, self.token, "POST")
        return self.call(f"{path}/tokens", "POST", body={"scopes": scopes} if scopes else {})[
            "token"
        ]

    def key_of(self, user):
        """Returns what the hub would give to this user's server. Adds the user if need be."""
        path = f"hub/api/users/{quote(user, safe='')}"
        send(self.url + path, self.token, "POST")
        created = creation_time(datetime.fromisoformat(self.call(path)["created"][:-1]))
        return Sender(user, "", created).key(self.service_process().environ()[SECRET_VARIABLE])

    def report(self, key, body):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"Authorization": authorization(key, body)}
        return fetch(self.service_url + "api/v1/reports", headers, "POST", body, timeout=PATIENCE)

    def spawn(self, user):
        token = self.token_of(user)
        self.call(f"hub/api/users/{user}/server", "POST")
        eventually(lambda: self.call(f"hub/api/users/{user}")["servers"][""]["ready"], 3 * PATIENCE)
        return UserServer(self, user, token)

    def service_process(self):
        children = psutil.Process(self.process.pid).children()
        return next(p for p in children if "jupyter_resource_monitor._hub" in p.cmdline())

    def log_in(self, page, name, path=""):
        page.set_default_timeout(PATIENCE * 1000)
        page.goto(self.url + path)
        page.get_by_label("Username").fill(name)
        page.get_by_role("button", name="Sign in").click()

    def _answers(self):
        assert self.process.poll() is None, self.log
        with suppress(OSError):
            path, status = (
                (SERVICE + "metrics", 403) if self.waits_for_service else ("hub/api/", 200)
            )
            return send(self.url + path)[0] == status


class UserServer:
    def __init__(self, hub, user, token):
        self._hub, self._path, self.token = hub, f"user/{user}/", token
        self.url = hub.url + self._path
        pid = hub.call(f"hub/api/users/{user}")["servers"][""]["state"]["pid"]
        self.process = psutil.Process(pid)

    def start_kernel(self, path):
        session = {"path": path, "type": "notebook", "name": "", "kernel": {"name": "python3"}}
        reply = self._hub.call(self._path + "api/sessions", "POST", self.token, session)
        return Kernel(self, reply["kernel"]["id"])
