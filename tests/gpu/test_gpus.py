import os
import shutil

import pytest

from tests.support import gpus
from tests.support.gpus import Driver
from tests.support.server import API
from tests.support.waiting import eventually
from tests.support.workloads import GIB, HELPERS, MIB

ENFORCED = "c.ResourceMonitor.enforce_declared_limit = True"


def listed(server, *fields):
    return [tuple(gpu[field] for field in fields) for gpu in server.usage()["gpus"]]


def test_each_gpu_is_listed_and_loses_only_its_own_fields(start_server, tmp_path):
    driver = Driver(tmp_path, count=4)
    driver.set(1, GetUtilizationRates=gpus.NOT_SUPPORTED, used=14 * GIB)
    driver.set(2, GetMemoryInfo=gpus.NOT_SUPPORTED)
    driver.set(3, total=0, used=0, reserved=0)
    server = start_server(env=driver.env)
    fields = ("index", "name", "memory_used", "memory_total", "utilization", "level")
    assert eventually(lambda: listed(server, *fields) or None)[:2] == [
        (0, "NVIDIA T4", 3 * GIB, 15 * GIB, 0.83, "ok"),
        (1, "NVIDIA T4", 14 * GIB, 15 * GIB, None, "critical"),
    ]
    shared = listed(server, "vendor", "shares_system_memory", "utilization")[1:]
    assert shared == [("nvidia", False, None), ("nvidia", True, 0.83), ("nvidia", True, 0.83)]
    assert server.usage()["problems"] == []

    driver.set(0, all=gpus.GPU_IS_LOST)
    eventually(lambda: listed(server, "uuid", "memory_used")[0] == ("GPU-00ab-cd", None))
    usage = server.fresh_usage()
    assert usage["gpus"][1]["memory_used"] == 14 * GIB
    assert ["GPU is lost" in problem["message"] for problem in usage["problems"]] == [True]
    assert server.log.count("GPU is lost") == 1


@pytest.mark.parametrize(("old", "used"), [(False, 9 * GIB), (True, 9 * GIB + 400 * MIB)])
def test_whose_the_memory_is(start_server, tmp_path, old, used):
    driver = Driver(tmp_path, old=old)
    server = start_server(env=driver.env)
    holder, bystander = server.start_kernel("holder.ipynb"), server.start_kernel("bystander.ipynb")
    pid, worker = holder.run(HELPERS + "os.getpid(), fork()")
    bystander.run("")

    def expect(own, of_holder, of_bystander):
        figures = (used, own, None if own is None else used - own, 61, 45.5, 70)
        fields = (
            "memory_used",
            "memory_own",
            "memory_others",
            "temperature",
            "power",
            "power_limit",
        )
        eventually(lambda: listed(server, *fields) == [figures])
        eventually(
            lambda: (
                [k.usage()["gpu_memory"] for k in (holder, bystander)] == [of_holder, of_bystander]
            )
        )

    both = f"{pid}:{2 * GIB}"
    driver.set(
        0, used=9 * GIB, compute=f"{both} {worker}:{GIB} {os.getpid()}:{6 * GIB}", graphics=both
    )
    expect(3 * GIB, 3 * GIB, 0)
    assert holder.usage()["gpu_hint"] is None, "Its worker may be what keeps the GPU busy."
    driver.set(0, utilization=0)
    eventually(lambda: holder.usage()["gpu_hint"] == "idle")
    assert server.usage()["gpus"][0]["best_to_free"]["paths"] == ["holder.ipynb"]
    processes = server.call(API + "processes")["processes"]
    assert {p["pid"]: p["gpu_memory"] for p in processes if p["gpu_memory"]} == {
        pid: 2 * GIB,
        worker: GIB,
    }

    for unknowable in (f"{2**22 + 1}:{9 * GIB}", ""):  # The host's PIDs, or none at all.
        driver.set(0, compute=f"{os.getpid()}:{GIB}", graphics="")
        expect(0, 0, 0)
        driver.set(0, compute=unknowable)
        expect(None, None, None)
    driver.set(0, compute=f"{pid}:-1")  # As under WSL.
    expect(None, None, 0)
    assert server.usage()["problems"] == []


@pytest.mark.slow
def test_the_guard_does_not_claim_memory_that_a_gpu_shares(start_server, tmp_path):
    driver = Driver(tmp_path)
    driver.set(0, GetMemoryInfo=gpus.NOT_SUPPORTED)
    server = start_server(env=driver.env | {"MEM_LIMIT": "2G"}, config=ENFORCED)
    assert server.fresh_usage()["guard"]["protects"]
    driver.set(0, compute=f"{server.start_kernel().run('import os; os.getpid()')}:{GIB}")
    eventually(lambda: listed(server, "memory_used", "memory_own") == [(GIB, GIB)])
    usage = server.usage()
    assert (usage["guard"]["protects"], usage["memory"]["used"] < GIB) == (False, True)


def test_only_our_gpus_and_slices_are_listed(start_server, tmp_path):
    driver = Driver(tmp_path, count=4)
    driver.set(0, GetHandleByIndex=gpus.NO_PERMISSION)
    driver.partition(2, 8 * GIB, 20 * GIB)
    driver.set(3, all=gpus.GPU_IS_LOST)
    server = start_server(
        env=driver.env | {"CUDA_VISIBLE_DEVICES": "1", "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}
    )
    fields = ("label", "index", "mig_index", "uuid", "memory_used", "memory_total", "utilization")
    assert eventually(lambda: listed(server, *fields) or None) == [
        ("2.0", 2, 0, "MIG-20ef", 2 * GIB, 8 * GIB, None),
        ("2.1", 2, 1, "MIG-21ef", 5 * GIB, 20 * GIB, None),
    ]
    assert server.usage()["problems"] == []
    # A notebook that picks another GPU for itself makes that one ours.
    driver.set(1, compute=f"{server.start_kernel().run('import os; os.getpid()')}:{GIB}")
    eventually(lambda: listed(server, "label") == [("1",), ("2.0",), ("2.1",)])


@pytest.mark.parametrize(("error", "problems"), [(gpus.DRIVER_NOT_LOADED, 0), (gpus.MISMATCH, 1)])
def test_a_missing_driver_is_silent_and_a_broken_one_is_named(
    start_server, tmp_path, error, problems
):
    driver = Driver(tmp_path)
    driver.set(Init=error)
    server = start_server(env=driver.env)
    eventually(lambda: len(server.fresh_usage()["problems"]) == problems)
    assert server.usage()["gpus"] == []
    assert server.log.count("nvml") == problems


@pytest.mark.parametrize("at_start", [True, False])
@pytest.mark.slow
def test_a_driver_that_hangs_delays_neither_other_figures_nor_shutdown(
    start_server, tmp_path, at_start
):
    driver = Driver(tmp_path)
    driver.set(Init=gpus.HANG if at_start else 0)
    server = start_server(env=driver.env)
    if not at_start:
        eventually(lambda: listed(server, "utilization") == [(0.83,)])
        driver.set(GetCount=gpus.HANG, Shutdown=gpus.HANG)
    eventually(lambda: [problem["source"] for problem in server.usage()["problems"]] == ["nvml"])
    assert server.fresh_usage()["memory"]["used"] > 0
    assert listed(server, "name", "memory_used") == ([] if at_start else [("NVIDIA T4", None)])
    server.stop()
    assert server.process.returncode == 0


def test_clients_of_mps_are_counted(start_server, tmp_path):
    driver = Driver(tmp_path)
    server = start_server(env=driver.env)
    kernel = server.start_kernel()
    pid = kernel.run("import os; os.getpid()")
    driver.set(0, compute=f"{os.getpid()}:{30 * MIB}", mps=f"{pid}:{2 * GIB}")
    eventually(lambda: kernel.usage()["gpu_memory"] == 2 * GIB)


def test_memory_that_tensorflow_took_in_advance_is_marked(start_server, tmp_path):
    driver = Driver(tmp_path)
    library = shutil.copy(tmp_path / "libnvidia-ml.so.1", tmp_path / "libtensorflow_framework.so.2")
    server = start_server(env=driver.env)
    kernel = server.start_kernel()
    pid = kernel.run("import ctypes, os; os.getpid()")
    driver.set(0, used=14 * GIB, compute=f"{pid}:{13 * GIB}")
    eventually(lambda: listed(server, "memory_own", "preallocated") == [(13 * GIB, False)])
    kernel.run(f"library = ctypes.CDLL({str(library)!r})")
    driver.set(0, compute=f"{pid}:{14 * GIB}")
    eventually(lambda: listed(server, "memory_own", "preallocated") == [(14 * GIB, True)])


def test_with_gpus_off_the_driver_is_never_opened(start_server, tmp_path):
    driver = Driver(tmp_path)
    server = start_server("--ResourceMonitor.gpus=False", env=driver.env)
    server.start_kernel().run("")
    assert (server.fresh_usage()["gpus"], driver.openings) == ([], [])
