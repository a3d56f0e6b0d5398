"""Samples made by hand, for the pure model."""

from jupyter_resource_monitor._model.sample import ProcessUse, Sample, Scan
from jupyter_resource_monitor._sources.cgroup.memory import Charge, MemoryLimit
from jupyter_resource_monitor._sources.system import Machine, Process

from .workloads import GIB, MIB

SERVER = 100
MACHINE = Machine(64 * GIB, 48 * GIB, None, 16, 16)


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
    return ProcessUse(process(pid, parent, memory, **fields), memory, shared, cpu, overshoot)


def cgroup(limit, used, kills=True, shared=0, **fields):
    return MemoryLimit(limit, kills, Charge(used, 0, shared, 0), **fields)


def sample(clock=0.0, own=100 * MIB, processes=None, processes_age=0, **fields):
    processes = [use(SERVER, own, parent=1)] if processes is None else processes
    of_scan = {name: fields.pop(name) for name in ("zombies", "programs") if name in fields}
    scan = Scan(SERVER, processes, age=processes_age, **of_scan)
    return Sample(time=1.8e9 + clock, clock=clock, scan=scan, **{"machine": MACHINE} | fields)
