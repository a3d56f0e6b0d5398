"""earlyoom, systemd-oomd and the kubelet act before Linux's own OOM killer."""

import shutil

import pytest

from jupyter_resource_monitor._resources.memory.limits import something_acts_first
from tests.support.workloads import GIB, MIB

CG = "/sys/fs/cgroup"
POD = {"KUBERNETES_SERVICE_HOST": "kubernetes"}
UID_MAP = "0 0 4294967295"


@pytest.fixture(autouse=True)
def machine(tree):
    """It has 10,000 MiB of memory with 5,000 available, and 2,000 MiB of swap with 1,000 free."""
    tree.write("/proc", {"meminfo": "MemTotal: 10240000 kB\nSwapTotal: 2048000 kB"})
    tree.write("/proc/self", {"uid_map": UID_MAP})
    tree.machine = tree.machine._replace(
        memory_total=10000 * MIB, memory_available=5000 * MIB, swap_free=1000 * MIB
    )


def start(tree, command, capabilities="4020", uid_map=UID_MAP):
    words = command.split()
    files = {"comm": words[0], "cmdline": "\0".join([*words, ""]).encode(), "uid_map": uid_map}
    tree.write("/proc/77", files | {"status": f"Name:\tx\nCapEff:\t{capabilities:0>16}"})


def room(snapshot):
    return snapshot.memory.available / MIB, snapshot.memory.swap_available / MIB


def acts_first(tree, **options):
    tree.watch(**options)
    return something_acts_first(tree.collector.collect())


@pytest.mark.parametrize(
    ("options", "memory", "swap"),
    [
        ("-r 3600", 4000, 800),
        ("-m 5 -s 20,10", 4500, 600),
        ("-nm2.5,1 -s100", 4750, 0),
        ("-M 2048000 -S 102400", 3000, 900),
        ("-m 4 -M 409600000 -s 50 -S 1024", 4600, 999),
        ("-m 60", 0, 800),
        ("--avoid ^(sshd|x-m5)$", 4000, 800),
        ("-m 20 --dryrun", 5000, 1000),
    ],
)
def test_earlyooms_thresholds_come_off_what_is_available(tree, options, memory, swap):
    start(tree, f"earlyoom {options}")
    snapshot = tree.watch()()
    assert room(snapshot) == (memory, swap)
    assert snapshot.memory.limit == 10000 * MIB


def test_earlyoom_leaves_all_swap_to_a_cgroup_while_the_machine_has_memory(tree):
    start(tree, "earlyoom -s 100")
    tree.member("0::/")
    tree.mount(CG)
    tree.v2(CG, 600 * MIB, 100 * MIB)
    assert room(tree.watch()()) == (500, 1000)


@pytest.mark.parametrize("powerless", [{"capabilities": "0"}, {"uid_map": "0 1000 1"}])
def test_an_earlyoom_that_cannot_kill_us_is_ignored(tree, powerless):
    start(tree, "earlyoom -m 40", **powerless)
    assert room(tree.watch()()) == (5000, 1000)


def test_earlyooms_start_shows_within_a_minute_and_its_end_at_once(tree):
    snapshot = tree.watch()
    snapshot()
    start(tree, "earlyoom")
    assert room(snapshot()) == (5000, 1000)
    tree.clock.now += 60
    assert room(snapshot()) == (4000, 800)
    shutil.rmtree(tree.root / "proc/77")
    assert room(snapshot()) == (5000, 1000)


DESKTOP = "/user.slice/user-7.slice/user@7.service/app.slice/terminal.scope"
SERVICE = "/system.slice/jupyter.service"
FOR_USERS = {"usr/lib/systemd/system/user@.service.d/10.conf": "ManagedOOMMemoryPressure=kill"}
FOR_ALL = {"usr/lib/systemd/system/-.slice.d/10.conf": "[Slice]\nManagedOOMSwap=kill"}


@pytest.mark.parametrize(
    ("cgroup", "files", "expected"),
    [
        (DESKTOP, {}, False),
        (DESKTOP, FOR_USERS, True),
        (SERVICE, FOR_USERS, False),
        (SERVICE, FOR_ALL, True),
        (SERVICE, FOR_ALL | {"proc/meminfo": "SwapTotal: 0 kB"}, False),
        (SERVICE, FOR_ALL | {"etc/systemd/system/-.slice.d/10.conf": ""}, False),
        (SERVICE, FOR_ALL | {"etc/systemd/system/-.slice.d/20.conf": "ManagedOOMSwap=auto"}, False),
        (SERVICE, FOR_ALL | {"proc/77/comm": "sleep"}, False),
        (SERVICE, FOR_ALL | {f"{CG[1:]}{SERVICE}/memory.max": GIB}, False),
        (SERVICE, {"run/systemd/transient/jupyter.service": "ManagedOOMSwap=kill"}, True),
        (DESKTOP, {"etc/systemd/system/user-.slice.d/a.conf": "ManagedOOMSwap=kill"}, True),
        (DESKTOP, {"usr/lib/systemd/user/slice.d/a.conf": "ManagedOOMMemoryPressure=kill"}, True),
    ],
)
def test_systemd_oomd_acts_first_in_the_units_that_ask_for_it(tree, cgroup, files, expected):
    start(tree, "systemd-oomd")
    tree.member(f"0::{cgroup}")
    tree.mount(CG)
    tree.v2(CG + cgroup)
    tree.write("/", files)
    assert acts_first(tree) is expected


@pytest.mark.parametrize(
    ("environment", "limits", "expected"),
    [
        ({}, {}, False),
        (POD, {}, True),
        (POD | {"MEM_LIMIT": "1G"}, {}, False),
        (POD, {"limit": GIB, "inherited": GIB}, False),
        (POD, {"inherited": 9 * GIB}, True),
        ({}, {"inherited": 9 * GIB}, False),
    ],
)
def test_the_kubelet_acts_first_in_a_pod_with_no_limit(tree, environment, limits, expected):
    tree.member("5:memory:/kubepods/burstable/pod1/3f2a")
    tree.mount(f"{CG}/memory", "memory", root="/kubepods/burstable/pod1/3f2a")
    tree.v1_memory(f"{CG}/memory", **limits)
    assert acts_first(tree, environment=environment) is expected


@pytest.mark.parametrize(("limit", "expected"), [("max", True), (GIB, False)])
def test_a_pod_that_sees_the_limit_of_all_pods(tree, limit, expected):
    pod = "/kubepods.slice/kubepods-pod1.slice"
    tree.member(f"0::{pod}")
    tree.mount(CG)
    tree.v2(f"{CG}/kubepods.slice", 9 * GIB)
    tree.v2(CG + pod, limit)
    assert acts_first(tree, environment=POD) is expected
