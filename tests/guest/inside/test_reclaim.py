"""`available` counts what Linux will reclaim or swap before it kills, and nothing else."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.support.kernel import KernelDiedError
from tests.support.workloads import MIB

from .limits import V2, changed, limit_file, memory_limit

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

SWAP, DISK = os.environ.get("GUEST_DISKS", "- -").split()
FILES = 100_000
THREADS_AND_FORKS = """
import threading
workers = [fork() for _ in range(12)]
for _ in range(200):
    threading.Thread(target=time.sleep, args=[900], daemon=True).start()
"""


@pytest.fixture
def many_files(tmp_path):
    script = f"""mkfs.ext4 -qF -N {FILES + 1000} {DISK}; mount {DISK} {tmp_path}; cd {tmp_path}
        seq {FILES} | xargs touch; cd /; umount {tmp_path}; mount -o ro {DISK} {tmp_path}"""
    subprocess.run(["sh", "-ec", script], check=True)
    yield tmp_path
    subprocess.run(["umount", tmp_path], check=True)


@pytest.fixture
def swap():
    subprocess.run(["sh", "-ec", f"busybox mkswap {SWAP}; busybox swapon {SWAP}"], check=True)
    yield
    subprocess.run(["busybox", "swapoff", SWAP], check=True)


def taken_until_killed(kernel, most):
    kernel.run("more = []")
    for taken in range(0, most, 2):
        try:
            kernel.run("more.append(allocate(2))")
        except KernelDiedError:
            return taken
    return most


@pytest.mark.parametrize("with_cache", [False, True])
@pytest.mark.parametrize("work", ["", THREADS_AND_FORKS], ids=["alone", "threads_and_forks"])
def test_available_is_what_can_be_taken(request, server, kernel, work, with_cache):
    # The forks are as large as the kernel, and would otherwise be killed in its place.
    kernel.run(f"held = allocate(400)\n{work}\nopen('/proc/self/oom_score_adj', 'w').write('900')")
    if with_cache:
        folder = request.getfixturevalue("many_files")
        before = server.fresh_usage()["memory"]["cache"]
        kernel.run(f"subprocess.check_call(['du', '-s', '{folder}'])")
        assert server.fresh_usage()["memory"]["cache"] > before + 80 * MIB
    available = server.fresh_usage()["memory"]["available"] // MIB
    kernel.run(f"most = allocate({available - 16})")
    taken = available - 16 + taken_until_killed(kernel, 60)
    print(f"{available} MiB were available, and {taken} could be taken.")
    assert available - 6 <= taken <= available + 10


@pytest.mark.parametrize("swappiness", [0, 60])
def test_swap_counts_only_if_linux_will_use_it(swap, server, kernel, swappiness):
    in_cgroup = limit_file(server, "memory", "task/memory.swappiness")
    with (
        changed(Path("/proc/sys/vm/swappiness") if V2 else in_cgroup, swappiness),
        memory_limit(server, server.fresh_usage()["memory"]["used"] + 60 * MIB),
    ):
        usable = server.fresh_usage()["memory"]["swap_available"] / MIB
        taken = taken_until_killed(kernel, 160)
    print(f"{usable:.0f} MiB of swap were usable, and {taken} MiB could be taken.")
    assert usable == (pytest.approx(1024, abs=2) if swappiness else 0)
    assert taken == (160 if swappiness else pytest.approx(60, abs=10))
