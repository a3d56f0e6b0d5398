"""Each layout sets 2 GiB and 1.5 cores, with 600 MiB in use at the level that sets them."""

import pytest

from jupyter_resource_monitor._resources.memory.reader import MemoryReader
from tests.support.workloads import GIB, MIB

CG = "/sys/fs/cgroup"
LIMIT, USED = 2 * GIB, 600 * MIB


def docker_v2(tree):
    tree.member("0::/")
    tree.mount(CG)
    tree.v2(CG, LIMIT, USED, cpus=1.5)


def docker_v2_in_the_hosts_namespace(tree):
    tree.member("0::/system.slice/docker-3f2a.scope")
    tree.mount(CG)
    tree.v2(f"{CG}/system.slice", used=9 * GIB)
    tree.v2(f"{CG}/system.slice/docker-3f2a.scope", LIMIT, USED, cpus=1.5)


def docker_v1(tree):
    tree.member("9:cpuset:/docker/3f2a", "5:memory:/docker/3f2a", "4:cpuacct,cpu:/docker/3f2a")
    tree.mount(f"{CG}/cpuset", "cpuset", root="/docker/3f2a")
    tree.mount(f"{CG}/memory", "memory", root="/docker/3f2a")
    tree.mount(f"{CG}/cpu,cpuacct", "cpuacct,cpu", root="/docker/3f2a")
    tree.v1_memory(f"{CG}/memory", LIMIT, USED)
    tree.v1_cpu(f"{CG}/cpu,cpuacct", 1.5)


def kubernetes_pod_and_container(tree):
    pod = "/kubepods.slice/kubepods-pod1.slice"
    tree.member(f"0::{pod}/cri-containerd:a:b")
    tree.mount(CG)
    tree.v2(f"{CG}/kubepods.slice", 60 * GIB, 20 * GIB)
    tree.v2(CG + pod, LIMIT, USED, cpus=1.5)
    tree.v2(f"{CG}{pod}/cri-containerd:a:b", LIMIT, USED - MIB, cpus=1.5)


def slurm_v2(tree):
    job = "/system.slice/slurmstepd.scope/job_7"
    tree.member(f"0::{job}/step_0/user/task_0")
    tree.mount(CG)
    tree.v2(CG + job, LIMIT, USED, cpus=1.5)
    tree.v2(f"{CG}{job}/step_0/user", 4 * GIB)
    tree.write(f"{CG}{job}/step_0/user/task_0", {"cgroup.procs": 1})


def slurm_v1(tree):
    task = "/slurm/uid_1/job_7/step_0/task_0"
    tree.member(f"5:memory:{task}", f"4:cpu:{task}")
    tree.mount(f"{CG}/memory", "memory")
    tree.mount(f"{CG}/cpu", "cpu")
    tree.write(f"{CG}/memory", {"release_agent": ""})
    tree.v1_memory(f"{CG}/memory/slurm/uid_1/job_7", LIMIT, USED)
    tree.v1_memory(f"{CG}/memory{task}", inherited=LIMIT)
    tree.v1_cpu(f"{CG}/cpu/slurm/uid_1/job_7", 1.5)
    tree.v1_cpu(f"{CG}/cpu{task}")


def systemd_unit_with_an_escaped_name(tree):
    unit = r"/system.slice/jupyter-user1\x2dl.service"
    tree.member(f"0::{unit}")
    tree.mount(CG)
    tree.v2(CG + unit, LIMIT, USED, cpus=1.5)


def hybrid_with_decoys_in_v2(tree):
    tree.member("4:memory:/job", "2:cpuacct:/", "1:cpu:/job", "9:name=systemd:/", "0::/")
    tree.mount(f"{CG}/unified")
    tree.v2(f"{CG}/unified", GIB, cpus=0.1)
    for controller in ("cpuacct", "cpu", "memory"):
        tree.mount(f"{CG}/{controller}", controller)
    tree.v1_memory(f"{CG}/memory/job", LIMIT, USED)
    tree.v1_cpu(f"{CG}/cpu/job", 1.5)


def hybrid_with_memory_in_v2(tree):
    tree.member("1:cpu:/a", "0::/b")
    tree.mount(f"{CG}/unified")
    tree.mount(f"{CG}/cpu", "cpu")
    tree.v2(f"{CG}/unified/b", LIMIT, USED)
    tree.v1_cpu(f"{CG}/cpu/a", 1.5)


def mount_point_with_a_space(tree):
    tree.member("0::/job")
    tree.mount(r"/mnt/control\040groups")
    tree.v2("/mnt/control groups/job", LIMIT, USED, cpus=1.5)


def mount_that_covers_another(tree):
    tree.member("0::/docker/a")
    tree.mount(CG)
    tree.mount(CG, root="/docker/a")
    tree.mount("/elsewhere", root="/docker/ab")
    tree.v2(CG, LIMIT, USED, cpus=1.5)


@pytest.mark.parametrize(
    "layout",
    [
        docker_v2,
        docker_v2_in_the_hosts_namespace,
        docker_v1,
        kubernetes_pod_and_container,
        slurm_v2,
        slurm_v1,
        systemd_unit_with_an_escaped_name,
        hybrid_with_decoys_in_v2,
        hybrid_with_memory_in_v2,
        mount_point_with_a_space,
        mount_that_covers_another,
    ],
)
def test_the_limit_is_found_and_paired_with_its_own_levels_use(tree, layout):
    layout(tree)
    snapshot = tree.watch()()
    memory, cpu = snapshot.memory, snapshot.cpu
    assert (memory.limit, memory.used, memory.available) == (LIMIT, USED, LIMIT - USED)
    assert (memory.source, memory.scope, memory.kills) == ("cgroup", "cgroup", True)
    assert (memory.shared, memory.swap) == (8 * MIB, 3 * MIB)
    assert (cpu.limit, cpu.source, cpu.enforced) == (1.5, "cgroup", True)
    assert snapshot.problems == ()


def test_v1_reveals_the_limit_of_a_hidden_ancestor_and_says_so(tree):
    docker_v1(tree)
    tree.v1_memory(f"{CG}/memory", used=USED, inherited=GIB)
    snapshot = tree.watch()()
    assert (snapshot.memory.limit, snapshot.memory.used) == (GIB, USED)
    assert "cannot be seen" in snapshot.problems[0].message


@pytest.mark.parametrize(("path", "root"), [("/../other", "/"), ("/", "/.."), ("/b", "/a")])
def test_a_cgroup_outside_the_mount_is_reported_not_guessed(tree, path, root):
    tree.member(f"0::{path}")
    tree.mount(CG, root=root)
    tree.v2(CG, LIMIT)
    tree.v2("/sys/fs/other", LIMIT)
    snapshot = tree.watch()()
    assert snapshot.memory.source == "host"
    assert "out of sight" in snapshot.problems[0].message


def test_a_system_without_cgroups_has_no_problems(tree):
    snapshot = tree.watch()()
    assert (snapshot.memory.source, snapshot.cpu.source, snapshot.problems) == ("host", "host", ())


def test_a_resized_limit_and_a_move_to_another_cgroup_are_picked_up(tree):
    docker_v2(tree)
    snapshot = tree.watch()
    assert snapshot().memory.limit == LIMIT
    tree.v2(CG, 3 * GIB, cpus=0.25)
    assert (snapshot().memory.limit, snapshot().cpu.limit) == (3 * GIB, 0.25)
    tree.v2(f"{CG}/small", GIB)
    tree.member("0::/small")
    assert snapshot().memory.limit == GIB


@pytest.mark.parametrize("junk", [b"", b"lots", b"\xff\0", b"-5", b"9" * 5000])
@pytest.mark.parametrize("name", ["memory.max", "memory.current", "memory.stat", "cpu.max"])
def test_a_broken_file_loses_only_its_own_figure(tree, name, junk):
    docker_v2(tree)
    tree.write(CG, {name: junk})
    snapshot = tree.watch()()
    assert [name in problem.message for problem in snapshot.problems] == [True]
    assert (snapshot.memory.limit == LIMIT) == (name != "memory.max")
    assert (snapshot.memory.scope == "cgroup") == (name == "cpu.max")
    assert (snapshot.cpu.limit == 1.5) == (name != "cpu.max")
    assert snapshot.memory.used > 0


def test_cpu_use_and_throttling_come_from_the_level_with_the_quota(tree):
    docker_v2(tree)
    snapshot = tree.watch()
    assert snapshot().cpu.used is None
    tree.v2(CG, cpus=1.5, cpu_seconds=1.25, throttled=(4, 10))
    cpu = snapshot().cpu
    assert (cpu.used, cpu.throttled, cpu.scope) == (1.25, 0.4, "cgroup")
    tree.v2(CG, cpus=1.5, cpu_seconds=0)
    assert snapshot().cpu.used is None, "a counter that ran backwards gives no rate"


def test_v1_cpu_use_is_not_taken_from_an_unrelated_accounting_group(tree):
    hybrid_with_decoys_in_v2(tree)
    tree.write(f"{CG}/cpuacct", {"cpuacct.usage": 10**12})
    assert tree.watch()().cpu.scope == "processes"


def test_swap_room_is_the_least_that_any_level_allows(tree):
    slurm_v2(tree)
    tree.machine = tree.machine._replace(swap_free=GIB)
    tree.write(f"{CG}/system.slice/slurmstepd.scope/job_7", {"memory.swap.max": 10 * MIB})
    tree.watch()
    assert tree.collector.collect().reading(MemoryReader).swap_room == 7 * MIB


def test_v1_swap_room_is_what_memsw_adds(tree):
    docker_v1(tree)
    tree.machine = tree.machine._replace(swap_free=8 * GIB)
    with open(tree.root / "sys/fs/cgroup/memory/memory.stat", "a") as stat:
        print("hierarchical_memsw_limit", LIMIT + GIB, file=stat)
    tree.watch()
    assert tree.collector.collect().reading(MemoryReader).swap_room == GIB - 3 * MIB


@pytest.mark.parametrize(
    ("layout", "file"),
    [(docker_v1, f"{CG}/memory/memory.swappiness"), (docker_v2, "/proc/sys/vm/swappiness")],
)
@pytest.mark.parametrize(
    ("swappiness", "free_on_machine", "swap"),
    [
        (60, 48 * GIB, GIB),
        (0, 48 * GIB, 0),
        (0, 100 * MIB, GIB),
        (0, LIMIT - USED - 200 * MIB, 200 * MIB),
    ],
)
def test_with_no_swappiness_swap_is_used_only_for_the_machines_limit(
    tree, layout, file, swappiness, free_on_machine, swap
):
    layout(tree)
    tree.machine = tree.machine._replace(swap_free=GIB, memory_available=free_on_machine)
    tree.write("/", {file.lstrip("/"): swappiness})
    assert tree.watch()().memory.swap_available == swap


@pytest.mark.parametrize(
    ("kernel_memory", "processes", "cache"), [(300, 4, 251), (49, 4, 0), (10, 4, 0), (300, 1001, 0)]
)
def test_v1_directory_cache_is_not_used_but_page_tables_and_stacks_are(
    tree, kernel_memory, processes, cache
):
    slurm_v1(tree)
    job = f"{CG}/memory/slurm/uid_1/job_7"
    tree.write(job, {"memory.kmem.usage_in_bytes": kernel_memory * MIB})
    tree.write(f"{job}/step_0/task_0", {"cgroup.procs": "\n".join(map(str, range(processes)))})
    for pid in range(4):  # Together 40 MiB of page tables, and 7 MiB for their threads.
        tree.write(f"/proc/{pid}", {"status": "VmPTE:\t   10240 kB\nThreads:\t64"})
    memory = tree.watch()().memory
    assert (memory.used, memory.cache) == (USED - cache * MIB, (50 + cache) * MIB)
