"""Memory, CPU and GPU use against the limits that really apply, for Jupyter.

Subpackages that start with an underscore are private. Importing this module loads no Jupyter.
"""

from __future__ import annotations

__version__ = "0.1.0"
__all__ = ["__version__"]


def _jupyter_server_extension_points() -> list[dict[str, object]]:
    from ._server.app import ResourceMonitor

    return [{"module": __name__, "app": ResourceMonitor}]
