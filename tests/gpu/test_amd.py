"""AMD's cards, as files laid out the way that Linux's amdgpu driver documents them."""

import os
from pathlib import Path

import pytest

from jupyter_resource_monitor._os.gpu.amd import Amd, cards
from jupyter_resource_monitor._os.gpu.reading import GpuReading
from jupyter_resource_monitor._os.gpu.source import GpuSource
from jupyter_resource_monitor._os.system import Machine
from tests.support.samples import SERVER, snapshot_of, use
from tests.support.trees import Tree
from tests.support.workloads import GIB, MIB

PID = 200


class Cards(Tree):
    def add(self, number, node=None, *, ours=True, **files):
        """`node` is its place in ROCm's order."""
        minor = 128 + number
        usual = {
            "mem_info_vram_total": 64 * GIB,
            "mem_info_vram_used": (number + 1) * GIB,
            "gpu_busy_percent": 83,
            "device": "0x740f",
            "revision": "0x02",
            "power/runtime_status": "active",
            "power/runtime_suspended_time": 0,
            "hwmon/hwmon3/temp1_input": 61000,
            "hwmon/hwmon3/power1_average": 45500000,
        }
        self.write(f"/sys/class/drm/renderD{minor}/device", usual | files)
        properties = f"simd_count 416\ndrm_render_minor {minor}\nunique_id {0xAB00 + number}"
        self.write(
            f"/sys/class/kfd/kfd/topology/nodes/{node or number + 1}",
            {"properties": properties, "gpu_id": 5000 + number},
        )
        if ours:
            self.write("/dev/dri", {f"renderD{minor}": ""})

    def open(self, descriptor, device, info=""):
        self.write(f"/proc/{PID}/fdinfo", {str(descriptor): info})
        (self.root / f"proc/{PID}/fd").mkdir(exist_ok=True)
        (self.root / f"proc/{PID}/fd/{descriptor}").symlink_to(device)

    def read(self, **environment):
        return Amd(environment, self.clock, str(self.root)).read({PID})


@pytest.fixture
def machine(tmp_path):
    return Cards(tmp_path)


def test_a_cards_figures_and_name(machine):
    machine.add(0, product_name="AMD Instinct MI210")
    machine.add(1, device="0x744c", revision="0xc8", gpu_busy_percent="N/A")
    machine.add(2, device="0x9999")
    machine.write("/sys/class/drm/renderD131/device", {"vendor": "0x8086"})
    machine.write("/usr/share/libdrm", {"amdgpu.ids": "1.0.0\n744C,\tC8,\tAMD Radeon RX 7900 XTX"})
    first, second, third = machine.read().gpus
    assert first == GpuReading(
        *(0, "GPU-000000000000ab00", "AMD Instinct MI210"),
        vendor="amd",
        memory_used=GIB,
        memory_total=64 * GIB,
        utilization=0.83,
        temperature=61,
        power=45.5,
        holders={},
    )
    assert (second.name, second.utilization) == ("AMD Radeon RX 7900 XTX", None)
    assert third.name == "AMD GPU 9999"


@pytest.mark.parametrize(
    ("environment", "used", "complains"),
    [
        ({}, [3, 1, 4], False),
        ({"ROCR_VISIBLE_DEVICES": "0, 2"}, [3, 4], False),
        ({"ROCR_VISIBLE_DEVICES": "GPU-000000000000ab00"}, [1], False),
        ({"ROCR_VISIBLE_DEVICES": "2,1", "HIP_VISIBLE_DEVICES": "0"}, [4], False),
        ({"CUDA_VISIBLE_DEVICES": "1"}, [1], False),
        ({"CUDA_VISIBLE_DEVICES": "1", "HIP_VISIBLE_DEVICES": "0"}, [3], False),
        ({"HIP_VISIBLE_DEVICES": ""}, [], False),
        ({"HIP_VISIBLE_DEVICES": "0,7,1"}, [3], True),
        ({"CUDA_VISIBLE_DEVICES": "GPU-aa11-of-nvidia"}, [], False),
    ],
)
def test_which_cards_are_ours(machine, environment, used, complains):
    for number, node in enumerate([9, 3, 2, 10]):
        machine.add(number, node, ours=number != 1)
    gpus, problems = machine.read(**environment)
    assert [gpu.memory_used // GIB for gpu in gpus if gpu.visible] == used
    assert bool(problems) is complains


def test_a_card_is_neither_woken_nor_kept_awake(machine, monkeypatch):
    machine.add(0, **{"power/runtime_status": "suspended"})
    machine.add(1, **{"power/runtime_suspended_time": 5000})
    read, read_file = [], cards.read_file
    monkeypatch.setattr(cards, "read_file", lambda path: read.append(path) or read_file(path))
    (gpu,) = machine.read().gpus
    assert (gpu.number, gpu.memory_used, gpu.utilization) == (1, 2 * GIB, None)
    assert [path for path in read if "busy" in path or "hwmon" in path] == []
    machine.open(5, "/dev/dri/renderD129", "drm-memory-vram:\t1024 KiB")
    assert machine.read().gpus[0].utilization == 0.83


DRAWN = "drm-client-id:\t7\ndrm-resident-vram:\t2 GiB\ndrm-memory-vram:\t2097152 KiB\n"
LITTLE = "drm-client-id:\t7\ndrm-memory-vram:\t148 KiB\ndrm-memory-gtt: \t2048 KiB"


@pytest.mark.parametrize(
    ("info", "uses_rocm", "listed", "is_contained", "holders"),
    [
        (DRAWN, False, None, False, {PID: 2 * GIB}),
        ("pos:\t0", False, None, False, {PID: None}),
        (LITTLE, True, 5 * GIB, False, {PID: 5 * GIB}),
        (LITTLE, True, 0, False, {}),
        (LITTLE, True, 5 * GIB, True, {PID: None}),
        (DRAWN, True, 5 * GIB, True, {PID: 2 * GIB}),
    ],
)
def test_a_processes_share(machine, info, uses_rocm, listed, is_contained, holders):
    machine.add(0)
    for descriptor in (5, 6):
        machine.open(descriptor, "/dev/dri/renderD128", info)
    if uses_rocm:
        machine.open(7, "/dev/kfd")
        machine.write(f"/sys/class/kfd/kfd/proc/{PID}", {"vram_5000": listed})
    if is_contained:
        (machine.root / "proc/self/ns").mkdir(parents=True)
        os.symlink("pid:[4026532999]", machine.root / "proc/self/ns/pid")
    assert machine.read().gpus[0].holders == holders


def test_an_integrated_gpu_counts_what_it_borrows(machine):
    sizes = {"mem_info_vram_total": 2 * GIB, "mem_info_gtt_total": 30 * GIB}
    machine.add(0, **sizes, mem_info_gtt_used=9 * GIB, **{"hwmon/hwmon3/in1_input": 800})
    machine.open(5, "/dev/dri/renderD128", "drm-memory-vram:\t1 GiB\ndrm-memory-gtt: \t8 GiB")
    (gpu,) = machine.read().gpus
    assert (gpu.shares_system_memory, gpu.holders) == (True, {PID: 9 * GIB})
    assert (gpu.memory_used, gpu.memory_total, gpu.reserved_free) == (10 * GIB, 32 * GIB, GIB)


@pytest.mark.parametrize(
    ("on_gpu", "in_ram", "total", "levels"),
    [(4, 2, 62, ["ok", "ok"]), (56, 2, 62, ["critical", "ok"]), (4, 59, 5, ["ok", "critical"])],
)
def test_memory_that_a_gpu_shares_is_counted_and_warned_of_once(on_gpu, in_ram, total, levels):
    held = on_gpu * GIB
    snapshot = snapshot_of(
        gpus=[GpuReading(0, shares_system_memory=True, memory_used=held, holders={PID: held})],
        processes=[use(SERVER, 0, parent=1), use(PID, in_ram * GIB)],
        machine=Machine(64 * GIB, (64 - on_gpu - in_ram) * GIB, None, 16, 16),
    )
    (gpu,) = snapshot.gpus
    assert (snapshot.memory.used, gpu.memory_own) == (in_ram * GIB, held)
    assert (gpu.memory_total // GIB, [gpu.level, snapshot.memory.level]) == (total, levels)


def test_the_source_finds_them_with_no_library(machine):
    machine.add(0, mem_info_vram_used=300 * MIB)
    (gpu,) = GpuSource({}, machine.clock, root=str(machine.root)).read([], 30, ())[-1:]
    has_nvidia = Path("/proc/driver/nvidia").exists()
    assert (gpu.label, gpu.memory_used) == ("amd0" if has_nvidia else "0", 300 * MIB)
