"""A cell that fails for lack of GPU memory. tests/hardware has the same on a real GPU."""

import pytest

from jupyter_resource_monitor._os.gpu.reading import GpuReading
from jupyter_resource_monitor._processes.workload import KernelInfo
from jupyter_resource_monitor._server.gpu_errors import gpu_error
from tests.support.gpus import CUDA_ERROR
from tests.support.samples import SERVER, snapshot_of, use
from tests.support.workloads import GIB, MIB

JAX = "RESOURCE_EXHAUSTED: Out of memory while trying to allocate 4294967296 bytes."


def event_for(text, held):
    sizes = {"memory_total": 16 * GIB, "holders": {200: held} if held else {}}
    snapshot = snapshot_of(
        gpus=[GpuReading(n, memory_used=used * GIB, **sizes) for n, used in enumerate([2, 15])],
        processes=[use(SERVER, MIB, parent=1), use(200, MIB)],
        kernels=[KernelInfo("k", "python3", pid=200)],
    )
    return gpu_error("k", text, snapshot)


@pytest.mark.parametrize(
    ("text", "requested"),
    [
        (CUDA_ERROR, 6 * GIB),
        ("HIP out of memory. Tried to allocate 20.00 MiB. GPU 0 has", 20 * MIB),
        ("Out of memory allocating 8,000,000,000 bytes (allocated so far: 0 bytes).", 8 * 10**9),
        ("CUDA error: out of memory", None),
        (JAX, 4 * GIB),
    ],
)
def test_the_error_gives_the_request_and_the_fullest_gpu_is_named(text, requested):
    event = event_for(text, held=GIB)
    assert (event.requested, event.gpu, event.gpu_available) == (requested, "1", GIB)


def test_jax_on_the_cpu_is_not_taken_for_the_gpu():
    assert event_for(JAX, held=0) is None
