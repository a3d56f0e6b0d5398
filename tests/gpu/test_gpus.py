import pytest

from tests.support import gpus
from tests.support.gpus import Driver
from tests.support.waiting import eventually
from tests.support.workloads import GIB, MIB


def listed(server, *fields):
    return [tuple(gpu[field] for field in fields) for gpu in server.usage()["gpus"]]


def test_each_gpu_is_listed_and_loses_only_its_own_fields(start_server, tmp_path):
    driver = Driver(tmp_path, count=4)
    driver.set(1, GetUtilizationRates=gpus.NOT_SUPPORTED, used=14 * GIB)
    driver.set(2, GetMemoryInfo=gpus.NOT_SUPPORTED)
    driver.set(3, total=0, used=0, reserved=0)
    server = start_server(env=driver.env)
    fields = ("index", "name", "memory_used", "memory_total", "utilization", "level")
    assert eventually(lambda: listed(server, *fields) or None) == [
        (0, "NVIDIA T4", 3 * GIB, 15 * GIB, 0.83, "ok"),
        (1, "NVIDIA T4", 14 * GIB, 15 * GIB, None, "critical"),
        (2, "NVIDIA T4", None, None, 0.83, "ok"),
        (3, "NVIDIA T4", None, None, 0.83, "ok"),
    ]
    assert server.usage()["problems"] == []

    driver.set(0, all=gpus.GPU_IS_LOST)
    eventually(lambda: listed(server, "uuid", "memory_used")[0] == ("GPU-00ab-cd", None))
    usage = server.fresh_usage()
    assert usage["gpus"][1]["memory_used"] == 14 * GIB
    assert ["GPU is lost" in problem["message"] for problem in usage["problems"]] == [True]
    assert server.log.count("GPU is lost") == 1


def test_an_old_driver_counts_its_reserve_as_used(start_server, tmp_path):
    server = start_server(env=Driver(tmp_path, old=True).env)
    eventually(lambda: listed(server, "memory_used") == [(3 * GIB + 400 * MIB,)])
    assert server.usage()["problems"] == []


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
def test_a_driver_that_hangs_delays_neither_other_figures_nor_shutdown(
    start_server, tmp_path, at_start
):
    driver = Driver(tmp_path)
    driver.set(Init=gpus.HANG if at_start else 0, Shutdown=gpus.HANG)
    server = start_server(env=driver.env)
    if not at_start:
        eventually(lambda: listed(server, "utilization") == [(0.83,)])
        driver.set(GetCount=gpus.HANG)
    eventually(lambda: [problem["source"] for problem in server.usage()["problems"]] == ["nvml"])
    assert server.fresh_usage()["memory"]["used"] > 0
    assert listed(server, "name", "memory_used") == ([] if at_start else [("NVIDIA T4", None)])
    server.stop()
    assert server.process.returncode == 0
