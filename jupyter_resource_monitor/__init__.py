"""Memory, CPU and GPU use against the limits that really apply, for Jupyter and for any script.

Only the names in `__all__` are public. Importing this module loads no Jupyter, tornado or NVML.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from ._public.functions import limits, measure, usage, workers
from ._public.results import Gpu, Limits, Measurement, Usage

if TYPE_CHECKING:
    from traitlets.config import Config

__version__ = "0.1.0"
__all__ = [
    "Gpu",
    "Limits",
    "Measurement",
    "Usage",
    "__version__",
    "configure_hub",
    "limits",
    "measure",
    "usage",
    "workers",
]


def configure_hub(
    c: Config,
    *,
    port: int = 10102,
    database: str | os.PathLike[str] = "jupyterhub-resources.sqlite",
) -> None:
    """Add the `resources` service to a hub. Call it anywhere in jupyterhub_config.py.

    The service listens on `port`, at the hub's own address, and keeps its history in `database`.
    """
    from ._hub.configure import configure

    configure(port, database)


def _jupyter_server_extension_points() -> list[dict[str, object]]:
    from ._server.app import ResourceMonitor

    return [{"module": __name__, "app": ResourceMonitor}, {"module": f"{__name__}._compat"}]


def load_ipython_extension(shell: object) -> None:
    """For `%load_ext`: adds `%resources`, and has a remote kernel report to its server."""
    from ._ipython.extension import load

    load(shell)


def unload_ipython_extension(shell: object) -> None:
    from ._ipython.extension import unload

    unload(shell)
