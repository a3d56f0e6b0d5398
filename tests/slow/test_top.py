"""`jupyter resources top` with each way in which a real server can be set up."""

import json
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from jupyter_server.auth import passwd

from tests.support.command import resources
from tests.support.hub import Hub
from tests.support.server import LiveServer
from tests.support.tiers import require
from tests.support.waiting import eventually
from tests.support.workloads import GIB


class AnyServer(LiveServer):
    """Counts as started once it has a runtime file, since some of these refuse plain requests."""

    def _answers(self):
        assert self.process.poll() is None, self.log
        self.file = self.folder / f"runtime/jpserver-{self.process.pid}.json"
        return self.file.exists() and self.file.stat().st_size > 0


def top(runtime_dir, *flags):
    done = resources("top", *flags, JUPYTER_RUNTIME_DIR=str(runtime_dir))
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_https_a_socket_a_password_and_no_extension_side_by_side(tmp_path):
    require("https", "openssl")
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=elsewhere.invalid"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True)
    with ExitStack() as stack:
        short = Path(stack.enter_context(tempfile.TemporaryDirectory()))  # For the socket's path.
        tls = [f"--certfile={certificate}", f"--keyfile={key}", "--ServerApp.base_url=/a/b/"]
        password = f"c.PasswordIdentityProvider.hashed_password = {passwd('word')!r}\n"
        disabled = "c.ServerApp.jpserver_extensions['jupyter_resource_monitor'] = False"
        servers = {
            "https": AnyServer(tmp_path / "https", *tls),
            "socket": AnyServer(tmp_path / "socket"),
            "password": AnyServer(tmp_path / "password", config=password),
            "password and token": AnyServer(tmp_path / "both", config=password),
            "bare": AnyServer(tmp_path / "bare", config=disabled),
        }
        servers["socket"].command[-1] = f"--ServerApp.sock={short / 's'}"
        servers["socket"]._config += "\nc.ServerApp.ip = 'localhost'"
        del servers["password"].env["JUPYTER_TOKEN"]
        for server in servers.values():
            shutil.copy(stack.enter_context(server).file, short)
        report, text = top(short, "--json"), top(short)
    status = {each["pid"]: each["status"] for each in json.loads(report)["servers"]}
    assert {name: status[server.process.pid] for name, server in servers.items()} == {
        "https": "ok",
        "socket": "ok",
        "password": "refused",
        "password and token": "ok",
        "bare": "no_extension",
    }
    assert (text.count("\nMemory "), "asks for a password" in text) == (3, True)
    assert not any(server.token in report + text for server in servers.values())


def test_a_hubs_server_is_shown_and_its_user_stays_inactive(tmp_path):
    with Hub(tmp_path) as hub:
        hub.spawn("ada")
        (file,) = tmp_path.rglob("jpserver-*.json")

        def activity():
            time.sleep(3)  # The server reports its activity every second.
            user = hub.call("hub/api/users/ada")
            return user["last_activity"], user["servers"][""]["last_activity"]

        before = eventually(lambda: (now := activity()) == activity() and now)
        report = top(file.parent, "--json")
        assert activity() == before
        assert json.loads(file.read_text())["token"] not in report
    (server,) = json.loads(report)["servers"]
    assert (server["status"], server["usage"]["memory"]["limit"]) == ("ok", 2 * GIB)
