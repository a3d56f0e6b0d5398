"""A real Kernel Gateway, on loopback."""

import json
import sys

from .server import API, LiveServer
from .waiting import eventually

REPORT = "jupyter_resource_monitor_report"
LOAD = "%load_ext jupyter_resource_monitor"
_WITHOUT_OUR_PACKAGE = """
import sys
sys.modules["jupyter_resource_monitor"] = sys.modules["pynvml"] = None
from ipykernel.kernelapp import launch_new_instance
launch_new_instance()
"""


class Gateway(LiveServer):
    """Its kernels start behind `kernel_prefix`.

    `python3` cannot import our package, `installed` can, and `reporting` loads the extension.
    """

    def __init__(self, folder, *args, kernel_prefix=()):
        super().__init__(folder, app="kernel_gateway", env={"JUPYTER_PREFER_ENV_PATH": "0"})
        self.url = f"http://127.0.0.1:{self.port}/"
        self.command[-1:] = [
            *[
                "--ip=127.0.0.1",
                f"--port={self.port}",
                f"--KernelGatewayApp.auth_token={self.token}",
            ],
            "--KernelRestarter.random_ports_until_alive=False",
            *["--JupyterWebsocketPersonality.list_kernels=True", *args],
        ]
        self.flags = [f"--GatewayClient.url={self.url}", f"--GatewayClient.auth_token={self.token}"]
        launch = ["-m", "ipykernel_launcher", "-f", "{connection_file}"]
        python = [*kernel_prefix, sys.executable]
        autoload = "--IPKernelApp.extra_extensions=jupyter_resource_monitor"
        bare = [*python, "-c", _WITHOUT_OUR_PACKAGE, *launch[2:]]
        self.add_kernelspec("python3", *bare, language="python")
        self.add_kernelspec("installed", *python, *launch, language="python")
        self.add_kernelspec("reporting", *python, *launch, autoload, language="python")

    def _answers(self):
        if self.process.poll() is not None:
            raise RuntimeError(f"The gateway did not start:\n{self.log}")
        try:
            return self.request("api")[0] == 200
        except OSError:
            return False


def measure(server, kernel):
    return server.request(f"{API}kernels/{kernel.id}/measure", "POST", {})


def reported(server, kernel, is_awaited=lambda figures: True):
    """Waits for the kernel's figures in `GET usage`."""

    def find():
        listed = server.usage()["remote_kernels"]
        return next((each for each in listed if each["id"] == kernel.id and is_awaited(each)), None)

    return eventually(find)


def reports_until_rest(kernel, code):
    """Runs a cell, and returns the kernel's reports up to the one that follows its end."""
    cell, reports, ended = kernel.send(code), [], False
    while not (ended and reports and not reports[-1]["running"]):
        message = kernel.receive()
        if message["msg_type"] == REPORT:
            assert message["parent_header"] == {}
            reports.append(message["content"])
        elif message["parent_header"].get("msg_id") == cell:
            assert message["msg_type"] in ("status", "execute_input", "execute_reply"), json.dumps(
                message
            )
            ended = ended or message["content"].get("execution_state") == "idle"
            reports = [report for report in reports if report["running"] or ended]
    return reports
