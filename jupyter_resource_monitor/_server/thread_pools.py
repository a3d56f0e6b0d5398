"""Starts kernels with the thread pools of numerical libraries matched to the CPU limit."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._resources.cpu import whole_cores
from .._sampling.sampler import Sampler
from .patches import Patches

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


def limit_kernel_threads(patches: Patches, sampler: Sampler) -> None:
    def with_variables(manager: Any, environment: dict[str, str]) -> dict[str, str]:
        cpu = sampler.latest.snapshot.cpu
        if not cpu.limit or cpu.source == "host":
            return environment
        return environment | thread_variables(cpu.limit, environment)

    patches.before_launch(with_variables, "limit_threads has no effect")
