import os

import pytest

from jupyter_resource_monitor._os.gpu.nvidia.holders import match_holders
from jupyter_resource_monitor._os.gpu.nvidia.visibility import mark_visible
from jupyter_resource_monitor._os.gpu.reading import GpuReading, GpuReadings, Slice
from jupyter_resource_monitor._processes.workload import KernelInfo
from jupyter_resource_monitor._sampling.snapshot import SnapshotBuilder
from tests.support.samples import sample, use
from tests.support.workloads import GIB

GPUS = (
    GpuReading(0, "GPU-aa11", "T4"),
    GpuReading(1, "GPU-aa22", "T4"),
    GpuReading(2, "MIG-cc01", "MIG 1g", Slice(0, "GPU-bb33", 7, 0)),
    GpuReading(2, "MIG-cc02", "MIG 2g", Slice(1, "GPU-bb33", 9, 0)),
)
CUDA, SWARM = "CUDA_VISIBLE_DEVICES", "DOCKER_RESOURCE_NVIDIA-GPU"


def visible(environment, gpus=GPUS):
    marked, problems = mark_visible(GpuReadings(gpus), environment)
    return "".join(str(place) for place, gpu in enumerate(marked) if gpu.visible), problems


@pytest.mark.parametrize(
    ("name", "value", "places", "complaint"),
    [
        (CUDA, "", "", None),
        (CUDA, "-1", "", None),
        (CUDA, " 1 , 0", "01", None),
        (CUDA, "0,2,-1,1", "023", None),
        (CUDA, "1x", "1", None),
        (CUDA, "0,7,1", "0", '"7"'),
        (CUDA, "0,0", "", "twice"),
        (CUDA, "0,GPU-aa22", "0", "stops reading"),
        (CUDA, "GPU-aa2", "1", None),
        (CUDA, "GPU-aa", "", "no one GPU"),
        (CUDA, "GPU-bb", "23", None),
        (CUDA, "MIG-cc02", "3", None),
        (CUDA, "MIG-GPU-bb33/7/0", "2", None),
        (CUDA, "MIG-GPU-bb33/8/0", "", "no one GPU"),
        (SWARM, "GPU-aa22,GPU-aa11", "01", None),
        (SWARM, "1", "0123", "uncertain"),
        (SWARM, "4", "0123", None),
        (SWARM, "GPU-zz", "0123", "uncertain"),
        ("DOCKER_RESOURCE_SSD", "1", "0123", None),
        ("NVIDIA_VISIBLE_DEVICES", "void", "0123", None),
    ],
)
def test_which_gpus_are_ours(name, value, places, complaint):
    found, problems = visible({name: value})
    assert found == places
    assert [(p.source, complaint in p.message) for p in problems] == [(name, True)] * bool(
        complaint
    )


def test_indices_are_uncertain_among_gpus_that_differ():
    mixed = (GPUS[0], GPUS[1]._replace(name="H100"))
    assert "uncertain" in visible({CUDA: "0"}, mixed)[1][0].message
    assert visible({CUDA: "0", "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}, mixed) == ("0", ())


@pytest.mark.parametrize(("device", "matched"), [("/dev/null", False), ("/dev/nvidia0", True)])
def test_a_host_pid_that_exists_in_a_container_by_chance_is_no_match(tree, device, matched):
    for link, target in [("self/ns/pid", "pid:[4026532999]"), (f"{os.getpid()}/fd/3", device)]:
        (tree.root / "proc" / link).parent.mkdir(parents=True)
        (tree.root / "proc" / link).symlink_to(target)
    (gpu,) = match_holders(
        [GpuReading(0, holders={os.getpid(): GIB, 2**22 + 1: GIB})], str(tree.root)
    )
    assert (bool(gpu.holders), gpu.has_unmatched_holders) == (matched, True)


def observe(builder, clock, utilization):
    gpus = [
        GpuReading(
            0, memory_used=9 * GIB, utilization=utilization, holders={200: 8 * GIB, 300: GIB}
        )
    ]
    kernels = [KernelInfo("busy", "", state="busy", pid=200), KernelInfo("idle", "", pid=300)]
    return builder.observe(
        sample(clock, gpus=gpus, kernels=kernels, processes=[use(200, 1), use(300, 1)])
    ).snapshot


def test_an_idle_kernel_is_the_one_to_free_even_if_it_holds_less():
    assert observe(SnapshotBuilder(), 0, 0.9).gpus[0].best_to_free.kernel_id == "idle"


def test_minutes_of_work_with_the_gpu_idle_is_a_stall():
    builder = SnapshotBuilder()
    moments = [(0, 0), (100, 0.6), (110, 0), (220, 0), (231, 0.02), (232, None)]
    hints = [observe(builder, *moment).kernels[0].gpu_hint for moment in moments]
    assert hints == [None, None, None, None, "stalled", None]


def test_the_biggest_holder_is_named_beside_the_idle_one():
    assert observe(SnapshotBuilder(), 0, 0.9).gpus[0].biggest_consumer.kernel_id == "busy"


@pytest.mark.parametrize(
    ("holders", "utilization", "hint"),
    [
        ({201: GIB, 999: 8 * GIB}, 0.99, None),
        ({201: GIB, 999: 8 * GIB}, 0, "idle"),
        ({200: 9 * GIB}, 0.99, None),
        ({200: GIB, 999: 8 * GIB}, 0.99, "idle"),
    ],
)
def test_a_notebook_that_may_be_keeping_a_gpu_busy_is_not_idle(holders, utilization, hint):
    gpus = [GpuReading(0, memory_used=9 * GIB, utilization=utilization, holders=holders)]
    kernels, processes = (
        [KernelInfo("a", "", state="idle", pid=200)],
        [use(200, 1), use(201, 1, 200)],
    )
    now = SnapshotBuilder().observe(sample(gpus=gpus, kernels=kernels, processes=processes))
    (kernel,) = now.snapshot.kernels
    assert (kernel.gpu_hint, kernel.active) == (hint, hint is None)
