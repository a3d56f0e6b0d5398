"""Memory, CPU and GPU use against the limits that really apply, for Jupyter and for any script.

Only the names in `__all__` are public. Importing this module loads no Jupyter, tornado or NVML.
"""

from __future__ import annotations

from ._api.functions import limits, usage, workers
from ._api.measurement import Measurement, measure
from ._api.results import Gpu, Limits, Usage

__version__ = "0.1.0"
__all__ = [
    "Gpu",
    "Limits",
    "Measurement",
    "Usage",
    "__version__",
    "limits",
    "measure",
    "usage",
    "workers",
]


def _jupyter_server_extension_points() -> list[dict[str, object]]:
    from ._server.app import ResourceMonitor

    return [{"module": __name__, "app": ResourceMonitor}]
