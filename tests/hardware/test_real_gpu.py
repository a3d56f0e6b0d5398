"""Our figures beside nvidia-smi's. `make test-gpu` runs this, on an idle NVIDIA GPU."""

import subprocess

import pytest

from tests.support.command import size
from tests.support.gateway import LOAD, reports_until_rest
from tests.support.inspection import Inside
from tests.support.kernel import CellError
from tests.support.server import API
from tests.support.tiers import require
from tests.support.waiting import eventually
from tests.support.workloads import GIB, MIB

HOLD = "import torch; held = torch.ones({gibibytes} << 30, dtype=torch.uint8, device='cuda')"
WORK = "a = torch.ones(8192, 8192, device='cuda')\nwhile True: (a @ a).sum().item()"


@pytest.fixture(autouse=True)
def gpu():
    require("real GPU", "nvidia-smi")


def smi(query):
    command = ["nvidia-smi", "--id=0", f"--query-{query}", "--format=csv,noheader,nounits"]
    return [line.split(", ") for line in subprocess.check_output(command, text=True).splitlines()]


def agreed_gpu(server):
    """Our GPU 0, at a moment when it agrees with nvidia-smi's."""

    def compare():
        usage = server.fresh_usage()
        fields = "name,uuid,memory.used,memory.total,utilization.gpu,temperature.gpu,power.draw"
        ((name, uuid, *figures),) = smi(f"gpu={fields},enforced.power.limit")
        used, total, busy, temperature, power, power_limit = map(float, figures)
        gpu = usage["gpus"][0]
        assert (gpu["name"], gpu["uuid"], gpu["power_limit"]) == (name, uuid, power_limit)
        assert gpu["memory_used"] == pytest.approx(used * MIB, abs=MIB)
        assert gpu["memory_total"] == pytest.approx(total * MIB, abs=MIB)
        assert gpu["utilization"] == pytest.approx(busy / 100, abs=0.03)
        assert gpu["temperature"] == pytest.approx(temperature, abs=2)
        assert gpu["power"] == pytest.approx(power, rel=0.1)
        assert usage["problems"] == []
        print("ours", gpu, "nvidia-smi", figures)
        return gpu

    return eventually(compare)


def test_idle_holding_and_busy(start_server):
    server = start_server()
    assert agreed_gpu(server)["memory_own"] == 0
    kernel, bystander = server.start_kernel("train.ipynb"), server.start_kernel()
    pid = kernel.run(HOLD.format(gibibytes=4) + "\nimport os; os.getpid()")
    gpu = agreed_gpu(server)
    held = int(dict(smi("compute-apps=pid,used_memory"))[str(pid)]) * MIB
    assert held > 4 * GIB
    assert gpu["memory_own"] == kernel.usage()["gpu_memory"] == pytest.approx(held, abs=MIB)
    assert bystander.usage()["gpu_memory"] == 0
    eventually(lambda: kernel.usage()["gpu_hint"] == "idle")
    kernel.send(WORK)
    eventually(lambda: agreed_gpu(server)["utilization"] > 0.9)
    server.shut_down_kernels()
    eventually(lambda: agreed_gpu(server)["memory_own"] == 0)


def test_a_gpu_that_another_server_has_filled(start_server):
    server, neighbour = start_server(), start_server()
    gibibytes = int(agreed_gpu(server)["memory_total"] * 0.92 / GIB)
    neighbour.start_kernel().run(HOLD.format(gibibytes=gibibytes))
    gpu = agreed_gpu(server)
    assert (gpu["level"], gpu["memory_own"], gpu["best_to_free"]) == ("critical", 0, None)
    assert gpu["memory_others"] > gibibytes * GIB
    assert {each["gpu_memory"] for each in server.call(API + "processes")["processes"]} == {0}


@pytest.mark.parametrize("value", ["", "0", "0,0", "7", "0,-1", "{prefix}", "GPU-none"])
def test_cuda_visible_devices_means_what_it_does_to_cuda(start_server, value):
    ((uuid,),) = smi("gpu=uuid")
    server = start_server(env={"CUDA_VISIBLE_DEVICES": value.format(prefix=uuid[:12])})
    seen_by_cuda = server.start_kernel().run("import torch; torch._C._cuda_getDeviceCount()")
    assert len(server.fresh_usage()["gpus"]) == seen_by_cuda


def test_a_kernel_that_reports_itself_finds_what_it_holds(start_server):
    server = start_server()
    kernel = server.start_kernel()
    kernel.run(HOLD.format(gibibytes=4))
    (reported,) = reports_until_rest(kernel, LOAD)[-1]["gpus"]
    gpu = agreed_gpu(server)
    assert all(reported[field] == gpu[field] for field in ("memory_used", "memory_own", "uuid"))


def test_sizing_finds_a_notebooks_gpu_memory(tmp_path):
    _, report = size(
        tmp_path, {"a.ipynb": [HOLD.format(gibibytes=4), "import time; time.sleep(1)"]}
    )
    assert 4 * GIB < report["notebooks"][0]["gpu_memory"] < 5.5 * GIB


def test_a_tensor_and_the_cache_are_what_freeing_them_gives_back(start_server):
    server = start_server()
    inside = Inside(server, server.start_kernel())
    inside.run(HOLD.format(gibibytes=2) + "; view = held[:5]; del view; held.clone(); None")
    assert inside.variables()["held"]["gpu_size"] == 2 * GIB
    assert inside.leftovers()["gpu_cache"]["gpu_size"] == pytest.approx(2 * GIB, rel=0.1)
    assert inside.free(leftovers=["gpu_cache"])["gpu_freed"] == pytest.approx(2 * GIB, rel=0.1)
    assert inside.free("held")["gpu_freed"] == pytest.approx(2 * GIB, rel=0.1)


def test_one_request_recovers_from_a_real_out_of_memory_error(start_server):
    server = start_server()
    kernel = server.start_kernel("train.ipynb")
    inside, total = Inside(server, kernel), agreed_gpu(server)["memory_total"]
    inside.run(HOLD.format(gibibytes=1))
    inside.run(f"""
        def train(count):
            return len([torch.ones({total // 10}, dtype=torch.uint8, device='cuda')
                        for _ in range(count)])
        def step(count):
            kept = torch.ones({total // 2}, dtype=torch.uint8, device='cuda')
            return train(count)
    """)
    with pytest.raises(CellError, match="OutOfMemoryError"):
        kernel.run("batches = 20\nstep(batches)")
    (event,) = eventually(lambda: kernel.events("gpu_out_of_memory") or None)
    assert (event["line"], event["gpu"]) == (2, "0")
    assert event["gpu_available"] < event["requested"] == pytest.approx(total / 10, rel=0.01)
    assert inside.free(leftovers=["traceback"])["gpu_freed"] > total / 2
    assert kernel.run("step(2), int(held[0])") == (2, 1)
