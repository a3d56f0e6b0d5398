"""lxcfs and gVisor, whose /proc and cgroup files differ from Linux's own."""

import os

from jupyter_resource_monitor._os.linux import Procfs
from jupyter_resource_monitor._processes.roles import is_fork
from tests.support.workloads import GIB

CGROUP = "/sys/fs/cgroup/memory"


def test_the_newest_pid_in_a_loadavg_from_lxcfs_is_not_believed(tree):
    tree.write("/proc", {"stat": "btime 1"})
    # Like the file that lxcfs mounts, this one is on another file system than its folder.
    (tree.root / "proc/loadavg").symlink_to("/proc/loadavg")
    system = Procfs(str(tree.root))
    assert [system.new_pids() for _ in range(5)] == [None] * 5
    assert system.size_stamp([os.getpid()]) is None
    system.close()


def test_under_gvisor_a_child_is_not_taken_for_a_fork(tree):
    for pid, parent in ((10, 1), (11, 10)):
        stat = f"{pid} (python) S {parent} 1 1" + " 0" * 46
        tree.write(f"/proc/{pid}", {"stat": stat, "status": "Name:\tpython\nVmRSS:\t1000 kB"})
    system = Procfs(str(tree.root), cpu_clock=lambda _: None)
    assert system.process(11).anonymous == 1000 * 1024
    assert not is_fork(system.process(11), system.process(10))
    system.close()


def test_under_gvisor_the_limit_is_found_without_memory_stat(tree):
    tree.member("5:memory:/")
    tree.mount(CGROUP, "memory")
    tree.write(CGROUP, {"memory.limit_in_bytes": 2 * GIB, "memory.usage_in_bytes": GIB})
    snapshot = tree.watch()()
    memory = snapshot.memory
    assert (memory.limit, memory.source, memory.scope) == (2 * GIB, "cgroup", "processes")
    assert memory.used == memory.own
    assert snapshot.problems == ()
