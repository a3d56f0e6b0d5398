"""Changes the limits of a server that `confine --on-parent` started."""

import os
from contextlib import contextmanager
from pathlib import Path

V2 = os.environ.get("IN_GUEST") == "v2"


def limit_file(server, controller, name):
    return Path("/sys/fs/cgroup", "" if V2 else controller, f"job{server.process.pid}", name)


@contextmanager
def changed(path, value):
    before = path.read_text()
    path.write_text(str(value))
    try:
        yield
    finally:
        path.write_text(before)


def memory_limit(server, size):
    return changed(
        limit_file(server, "memory", "memory.max" if V2 else "memory.limit_in_bytes"), size
    )


def cpu_quota(server, cores):
    name = "cpu.max" if V2 else "cpu.cfs_quota_us"
    return changed(limit_file(server, "cpu,cpuacct", name), int(cores * 100000))


@contextmanager
def slow_disk(server, disk, operations_a_second):
    device = os.stat(disk).st_rdev
    name = f"{os.major(device)}:{os.minor(device)}"
    # On v1 a throttle holds only for the cgroup that it is set on.
    path = limit_file(server, "blkio", "io.max" if V2 else "task/blkio.throttle.read_iops_device")
    path.write_text(f"{name} {'riops=' * V2}{operations_a_second}")
    try:
        yield
    finally:
        path.write_text(f"{name} {'riops=max' if V2 else 0}")
