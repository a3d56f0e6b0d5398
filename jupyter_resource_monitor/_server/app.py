"""The server extension: its settings, and the wiring."""

from __future__ import annotations

from jupyter_server.extension.application import ExtensionApp
from traitlets import Any

from .._sampling import resource_usage_settings
from .._sampling.options import read_options
from .handlers import API_ROOT, ROUTES
from .monitor import Monitor


class _Repeatable(Any):
    """May be given several times on the command line."""

    def from_string_list(self, values: list[str]) -> list[str]:
        return list(values)


class ResourceMonitor(ExtensionApp):
    name = "resource_monitor"
    description = "Measures memory, CPU and GPU use against the limits that apply."

    # Any, since a stricter trait would stop the extension from loading over a mistyped value.
    mem_limit = Any(
        None,
        allow_none=True,
        help="""A memory limit to show, which nothing enforces: bytes, a size such as "2G", or a
        callable that returns either. It replaces MEM_LIMIT and Slurm's variables; 0 declares no
        limit. A tighter limit that is enforced still wins.""",
    ).tag(config=True)

    cpu_limit = Any(
        None,
        allow_none=True,
        help="""A CPU limit to show, which nothing enforces: cores such as 2, 0.5 or "500m", or a
        callable that returns them. It replaces CPU_LIMIT and Slurm's variables; 0 declares no
        limit. A tighter limit that is enforced still wins.""",
    ).tag(config=True)

    disk_paths = _Repeatable(
        [],
        help="""Paths to watch, besides the root folder, the home, the temporary folder and
        /dev/shm.""",
    ).tag(config=True)

    disk_quotas = _Repeatable(
        {},
        help="""Quotas that the file system does not report, such as {"~": "10G"}, or ~=10G on the
        command line. Their use comes from a slow scan of the folder.""",
    ).tag(config=True)

    deadline = Any(
        None,
        allow_none=True,
        help="When the server will be stopped: Unix seconds, or an ISO 8601 date and time.",
    ).tag(config=True)

    max_age = Any(
        None,
        allow_none=True,
        help='How long after its start the server will be stopped, such as "6h".',
    ).tag(config=True)

    guard = Any(
        False,
        help="""Whether to interrupt a runaway cell just before the OOM killer would end its
        kernel.""",
    ).tag(config=True)

    allow_user_guard = Any(True, help="Whether a user may switch the guard on and off.").tag(
        config=True
    )

    limit_threads = Any(
        False,
        help="""Whether to start kernels with OMP_NUM_THREADS and its kin matched to the CPU limit.
        What the user or the kernelspec has set is left alone.""",
    ).tag(config=True)

    ray_dashboard_url = Any(
        None,
        allow_none=True,
        help="""The address of a Ray dashboard, such as http://ray-head:8265, whose nodes the panel
        then shows. Its token is read from RAY_AUTH_TOKEN, RAY_AUTH_TOKEN_PATH or
        ~/.ray/auth_token.""",
    ).tag(config=True)

    monitor: Monitor | None = None

    def initialize_handlers(self) -> None:
        assert self.serverapp is not None
        settings = self.trait_values(config=True)
        options = read_options(
            settings,
            self.config.get(resource_usage_settings.SECTION, {}),
            self.serverapp.root_dir,
            lambda: self.monitor.snapshot if self.monitor else None,
        )
        monitor = self.monitor = Monitor(self.serverapp, self.log, options)
        self.handlers += [
            (f"{API_ROOT}/{route}", handler, {"monitor": monitor})
            for route, handler in ROUTES.items()
        ]
        self.serverapp.io_loop.add_callback(monitor.start)

    async def stop_extension(self) -> None:
        if self.monitor is not None:
            await self.monitor.stop()
