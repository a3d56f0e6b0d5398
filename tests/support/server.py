"""A real Jupyter server in a process of its own, on loopback, with no settings of this machine."""

import json
import os
import re
import secrets
import signal
import socket
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import suppress
from pathlib import Path

import psutil

from . import openapi
from .kernel import Kernel
from .ports import free_port
from .waiting import PATIENCE, eventually

API = "api/resources/v1/"
PYTHON = os.environ.get("TEST_SERVER_PYTHON", sys.executable)
KERNEL_PYTHON = os.environ.get("TEST_KERNEL_PYTHON")
_OUTSIDE_SETTINGS = (
    "JUPYTER",
    "MEM_",
    "CPU_",
    "SLURM_",
    "PBS_",
    "LSB_",
    "SGE_",
    "CUDA_",
    "IPYTHON",
)
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
CONFIG = """
c.ServerApp.ip = "127.0.0.1"
c.ServerApp.allow_root = True
c.LabApp.news_url = None
c.LabApp.check_for_updates_class = "jupyterlab.NeverCheckForUpdate"
c.LabApp.extension_manager = "readonly"
c.LabApp.expose_app_in_browser = c.JupyterNotebookApp.expose_app_in_browser = True
c.LanguageServerManager.autodetect = False
c.ServerApp.tornado_settings = {"page_config_data": {"buildCheck": False}}
"""
# Config under which the processes seem so many that they are measured only when they must be.
CROWDED = """
from jupyter_resource_monitor._processes.measuring import scanner
from jupyter_resource_monitor._processes.measuring.budget import Budget
Budget.allows = lambda *_: False
scanner._OLDEST_SECONDS = 10**6
"""
NO_GUARD = "--ResourceMonitor.guard=False"  # For tests in which the OOM killer is to act.
_WITHOUT_FRONTENDS = """
c.ServerApp.jpserver_extensions = dict.fromkeys(
    ["jupyterlab", "notebook", "notebook_shim", "jupyter_lsp"], False
)
"""
# The test extra brings jupytext, which would take over the server's files and add to its pages.
_WITHOUT_JUPYTEXT = Path(__file__).with_name("without_jupytext")


def fetch(url, headers, method, body, timeout):
    """Returns the status and the body, parsed if it is JSON."""
    data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    request = urllib.request.Request(url, data, headers, method=method)
    try:
        reply = DIRECT.open(request, timeout=timeout)
    except urllib.error.HTTPError as error:
        reply = error
    with reply:
        text = reply.read().decode()
        is_json = text and "json" in reply.headers.get("Content-Type", "")
        return reply.status, json.loads(text) if is_json else text


class LiveServer:
    def __init__(
        self,
        folder,
        *args,
        app="jupyter_server",
        config="",
        env=None,
        prefix=(),
        python=PYTHON,
    ):
        self.folder, self.root = folder, folder / "root"
        self.token = secrets.token_hex(16)
        self.port = free_port()
        self.command = [*prefix, str(python), "-m", app, f"--ServerApp.port={self.port}", *args]
        self._config = CONFIG + (_WITHOUT_FRONTENDS if app == "jupyter_server" else "") + config
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(_OUTSIDE_SETTINGS)} | {
            "JUPYTER_CONFIG_DIR": str(folder / "config"),
            "JUPYTER_CONFIG_PATH": str(_WITHOUT_JUPYTEXT),
            "JUPYTER_DATA_DIR": str(folder / "data"),
            "JUPYTER_RUNTIME_DIR": str(folder / "runtime"),
            "JUPYTER_TOKEN": self.token,
            "IPYTHONDIR": str(folder / "ipython"),
            "BROWSER": "true",
            **(env or {}),
        }
        self._kernels = []

    def __enter__(self):
        for name in ("root", "config", "runtime"):
            (self.folder / name).mkdir(parents=True, exist_ok=True)
        (self.folder / "config/jupyter_server_config.py").write_text(self._config, "utf-8")
        if KERNEL_PYTHON and not (self.folder / "data/kernels/python3").exists():
            argv = [KERNEL_PYTHON, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
            self.add_kernelspec("python3", *argv, language="python")
            self.env["JUPYTER_PREFER_ENV_PATH"] = "0"
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        print(self.log[-6000:])

    def start(self):
        for leftover in (self.folder / "runtime").glob("jpserver-*.json"):
            leftover.unlink()
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(
                self.command,
                cwd=self.root,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        try:
            eventually(self._answers, timeout=3 * PATIENCE)
        except BaseException:
            self.stop()
            raise

    def send_signal(self, number):
        """If another thread takes a signal, Python acts on it only when its loop next wakes."""
        self.process.send_signal(number)
        if self.process.poll() is None:
            with suppress(OSError):
                socket.create_connection(("127.0.0.1", self.port), timeout=1).close()

    def stop(self):
        descendants = []
        with suppress(psutil.NoSuchProcess):
            if self.process.poll() is None:
                descendants = psutil.Process(self.process.pid).children(recursive=True)
        for kernel in self._kernels:
            kernel.disconnect()
        self.send_signal(signal.SIGTERM)
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            for process in descendants:
                with suppress(psutil.NoSuchProcess):
                    process.kill()

    @property
    def log(self):
        return (self.folder / "log").read_text("utf-8", errors="replace")

    @property
    def our_tracebacks(self):
        """Kernels write to the same log, and one that is stopped while it starts leaves its own."""
        # Jupyter's own errors, as for a tab that has closed, pass through our reader of messages.
        frame = r'File ".*/jupyter_resource_monitor/.*\n(?! *return then\(parts)'
        return re.findall(f"{frame}|Uncaught exception .*/api/resources/.*", self.log)

    def request(self, path, method="GET", body=None, authenticated=True):
        headers = {"Authorization": f"token {self.token}"} if authenticated else {}
        return fetch(self.url + path, headers, method, body, timeout=2 * PATIENCE)

    def call(self, path, method="GET", body=None):
        status, reply = self.request(path, method, body)
        assert status < 300, (status, reply)
        return reply

    def login_cookie(self):
        with DIRECT.open(f"{self.url}api/status?token={self.token}") as reply:
            return reply.headers["Set-Cookie"].partition(";")[0]

    def usage(self):
        return openapi.check("Usage", self.call(API + "usage"))

    def events(self, *types, after=0):
        events = openapi.check("Events", self.call(f"{API}events?after={after}"))["events"]
        return [event for event in events if event["type"] in types or not types]

    def fresh_usage(self):
        """A snapshot of which every reading was taken after this call began."""
        latest = self.usage()
        for _ in range(2):
            seen = latest["time"]
            latest = eventually(lambda seen=seen: (now := self.usage())["time"] != seen and now)
        return latest

    def add_kernelspec(self, name, *argv, **fields):
        folder = self.folder / "data/kernels" / name
        folder.mkdir(parents=True)
        spec = {"argv": argv, "display_name": name, "language": "none", **fields}
        (folder / "kernel.json").write_text(json.dumps(spec))

    def start_kernel(self, path="notebook.ipynb", name="python3"):
        session = {"path": path, "type": "notebook", "name": "", "kernel": {"name": name}}
        return self.attach(self.call("api/sessions", "POST", session)["kernel"]["id"])

    def attach(self, kernel_id):
        self._kernels.append(Kernel(self, kernel_id))
        return self._kernels[-1]

    def shut_down_kernels(self):
        while self._kernels:
            self._kernels.pop().disconnect()
        for kernel in self.call("api/kernels"):
            self.request(f"api/kernels/{kernel['id']}", "DELETE")

    def _answers(self):
        if self.process.poll() is not None:
            raise RuntimeError(f"The server did not start:\n{self.log}")
        for info in (self.folder / "runtime").glob("jpserver-*.json"):
            with suppress(OSError, ValueError):
                self.url = json.loads(info.read_text())["url"]
                return self.request("api/status")[0] == 200
        return False
