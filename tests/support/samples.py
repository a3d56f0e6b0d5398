"""Samples made by hand, for the pure model."""

from functools import partial

from jupyter_resource_monitor._os.cgroup.memory import Charge, MemoryLimit
from jupyter_resource_monitor._os.system import Machine, Process
from jupyter_resource_monitor._processes.scan import ProcessUse, Scan
from jupyter_resource_monitor._processes.workload import Workload
from jupyter_resource_monitor._resources.cpu import CpuReader, CpuReading
from jupyter_resource_monitor._resources.deadline import DeadlineReader
from jupyter_resource_monitor._resources.disks.reader import DisksReader
from jupyter_resource_monitor._resources.gpus import GpusReader
from jupyter_resource_monitor._resources.memory.reader import MemoryReader, MemoryReading
from jupyter_resource_monitor._resources.network import NetworkReader
from jupyter_resource_monitor._resources.resource import Sample
from jupyter_resource_monitor._resources.slowdown import SlowdownReader
from jupyter_resource_monitor._resources.threads import ThreadsReader
from jupyter_resource_monitor._sampling.snapshot import SnapshotBuilder

from .workloads import GIB, MIB

SERVER = 100
MACHINE = Machine(64 * GIB, 48 * GIB, None, 16, 16)
_READERS = {
    "gpus": GpusReader,
    "disks": DisksReader,
    "network": NetworkReader,
    "thread_limits": ThreadsReader,
    "end": DeadlineReader,
    "slowdown": SlowdownReader,
}


def process(pid, parent=SERVER, anonymous=10 * MIB, **fields):
    usual = {
        "start_time": float(pid),
        "name": "python",
        "alive": True,
        "same_user": True,
        "cpu_seconds": 0.0,
        "reaped_cpu_seconds": 0.0,
        "address_space": pid,
        "faults": 0,
    }
    return Process(pid=pid, parent=parent, anonymous=anonymous, **usual | fields)


def use(pid, memory, parent=SERVER, cpu=0.0, overshoot=0, shared=0, **fields):
    each = process(pid, parent, memory, **fields)
    return ProcessUse(each, memory, shared, cpu, overshoot, swap=each.swap)


def cgroup(limit, used, kills=True, shared=0, **fields):
    return MemoryLimit(limit, kills, Charge(used, 0, shared, 0), **fields)


def sample(clock=0.0, own=100 * MIB, processes=None, processes_age=0, **fields):
    """The fields of the scan, the workload and each resource's reading are all given by name."""

    def take(kind, **names):
        return kind(**{field: fields.pop(name) for field, name in names.items() if name in fields})

    processes = [use(SERVER, own, parent=1)] if processes is None else processes
    scan = take(
        partial(Scan, SERVER, processes, age=processes_age),
        zombies="zombies",
        programs="programs",
        waits="waits",
    )
    workload = take(Workload, kernels="kernels", kernel_exits="kernel_exits", terminals="terminals")
    readings = {
        MemoryReader: take(
            MemoryReading, limits="memory_limits", swap_room="swap_room", oom_kills="oom_kills"
        ),
        CpuReader: take(CpuReading, quotas="cpu_quotas", machine_seconds="machine_seconds"),
        **{reader: fields.pop(name) for name, reader in _READERS.items() if name in fields},
    }
    return Sample(
        1.8e9 + clock, clock, scan, workload, readings=readings, **{"machine": MACHINE} | fields
    )


def snapshot_of(**fields):
    return SnapshotBuilder().observe(sample(**fields)).snapshot
