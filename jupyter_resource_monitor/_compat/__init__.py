"""jupyter-resource-usage's routes, served from our snapshot, for its frontend and other clients.

Nothing imports this folder: Jupyter loads it as an extension point of its own.
"""

from __future__ import annotations

from jupyter_server.serverapp import ServerApp
from jupyter_server.utils import url_path_join

from .handlers import KernelUsageHandler, MetricsHandler
from .settings import read_settings

_INCUMBENT = "jupyter_resource_usage"


def _load_jupyter_server_extension(serverapp: ServerApp) -> None:
    app = serverapp.web_app.settings.get("resource_monitor")
    if app is None or app.monitor is None:
        return
    incumbent = serverapp.extension_manager.extensions.get(_INCUMBENT)
    if incumbent is not None and incumbent.enabled:
        app.log.info(
            "jupyter-resource-usage is enabled too, and keeps api/metrics/v1. To turn it off: "
            "pip uninstall jupyter-resource-usage"
        )
        return
    options = {"monitor": app.monitor, "display": read_settings(serverapp.config, app.log)}
    root = url_path_join(serverapp.base_url, "api/metrics/v1")
    serverapp.web_app.add_handlers(  # type: ignore[no-untyped-call]
        ".*$",
        [
            (root, MetricsHandler, options),
            (f"{root}/kernel_usage/get_usage/([^/]+)", KernelUsageHandler, options),
        ],
    )
