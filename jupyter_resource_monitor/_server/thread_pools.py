"""Starts kernels with the thread pools of numerical libraries matched to the CPU limit."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import Any

from jupyter_client.kernelspec import NoSuchKernel
from jupyter_server.gateway.managers import GatewayKernelManager

from .._resources.cpu import Cpu, whole_cores
from .jupyter_internals import before_kernel_start

_OPENMP = "OMP_NUM_THREADS"
_OVERRIDING_OPENMP = (
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
)
_INDEPENDENT = (
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "RAYON_NUM_THREADS",
    "POLARS_MAX_THREADS",
)


def thread_variables(cores: float, already_set: Mapping[str, str]) -> dict[str, str]:
    # Someone who set OpenMP's variable meant it for the libraries that fall back on it too.
    names = (
        _INDEPENDENT if _OPENMP in already_set else (_OPENMP, *_OVERRIDING_OPENMP, *_INDEPENDENT)
    )
    return {name: str(whole_cores(cores)) for name in names if name not in already_set}


def limit_kernel_threads(kernel_manager: Any, latest_cpu: Callable[[], Cpu]) -> None:
    def variables(already_set: Mapping[str, str]) -> dict[str, str]:
        cpu = latest_cpu()
        return (
            thread_variables(cpu.limit, already_set) if cpu.limit and cpu.source != "host" else {}
        )

    add_kernel_variables(kernel_manager, variables)


def add_kernel_variables(
    kernel_manager: Any, variables: Callable[[Mapping[str, str]], Mapping[str, str]]
) -> None:
    """Add to each local kernel's environment what `variables` gives for that environment."""

    def add(manager: Any, options: dict[str, Any]) -> None:
        if isinstance(manager, GatewayKernelManager):
            return
        try:
            spec = manager.kernel_spec
        except NoSuchKernel:  # Jupyter reports that itself, when it goes on to start the kernel.
            return
        provisioner = spec.metadata.get("kernel_provisioner", {}).get("provisioner_name")
        environment = options.get("env") or os.environ
        if provisioner in (None, "local-provisioner") and (
            added := variables({**environment, **spec.env})
        ):
            options["env"] = {**environment, **added}

    before_kernel_start(kernel_manager, add)
