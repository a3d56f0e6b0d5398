"""A real Kernel Gateway, on loopback."""

import json
import sys

from .server import LiveServer

REPORT = "jupyter_resource_monitor_report"
LOAD = "%load_ext jupyter_resource_monitor"


class Gateway(LiveServer):
    """Its kernelspec `reporting` loads our extension. Its kernels start behind `kernel_prefix`."""

    def __init__(self, folder, *args, kernel_prefix=()):
        super().__init__(folder, app="kernel_gateway", env={"JUPYTER_PREFER_ENV_PATH": "0"})
        self.url = f"http://127.0.0.1:{self.port}/"
        self.command[-1:] = [
            *[
                "--ip=127.0.0.1",
                f"--port={self.port}",
                f"--KernelGatewayApp.auth_token={self.token}",
            ],
            *["--JupyterWebsocketPersonality.list_kernels=True", *args],
        ]
        self.flags = [f"--GatewayClient.url={self.url}", f"--GatewayClient.auth_token={self.token}"]
        argv = [
            *kernel_prefix,
            sys.executable,
            "-m",
            "ipykernel_launcher",
            "-f",
            "{connection_file}",
        ]
        self.add_kernelspec("python3", *argv)
        self.add_kernelspec(
            "reporting", *argv, "--IPKernelApp.extra_extensions=jupyter_resource_monitor"
        )

    def _answers(self):
        if self.process.poll() is not None:
            raise RuntimeError(f"The gateway did not start:\n{self.log}")
        try:
            return self.request("api")[0] == 200
        except OSError:
            return False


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
