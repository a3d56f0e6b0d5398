"""Forks, orphans and signals on Linux, for each back end that can run there."""

import os
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from jupyter_resource_monitor._config.child_environment import DISOWNED, MARKER_VARIABLE
from jupyter_resource_monitor._os.linux import Procfs
from jupyter_resource_monitor._processes.measuring.cpu import CpuTimes
from tests.support.samples import process
from tests.support.waiting import eventually
from tests.support.workloads import MIB

from .family import Family

only_procfs = pytest.mark.parametrize("system", ["native"], indirect=True)


@only_procfs
def test_forks_share_until_they_write(family):
    """PSS is read as the budget allows, so a figure can come late."""
    family.run("held.append(allocate(200))")
    before = family.mebibytes()
    idle = [family.start("fork()") for _ in range(4)]
    eventually(lambda: family.mebibytes() - before == pytest.approx(0, abs=15))
    family.start("fork(lambda: [held[0].write(b'x' * 2**20) for _ in range(100)])")
    eventually(lambda: family.mebibytes() - before == pytest.approx(100, abs=15))
    for fork in idle:
        fork.kill()
    eventually(lambda: len(family.measure()) == 2)
    eventually(lambda: family.mebibytes() - before == pytest.approx(100, abs=15))


@only_procfs
def test_a_reading_taken_while_forks_are_ending_is_corrected(system, family):
    family.run("held.append(allocate(200))")
    before = family.mebibytes()
    family.start("fork(lambda: [held[0].write(b'x' * 2**20) for _ in range(100)])")
    ending = [family.start("fork()") for _ in range(4)]
    # Linux takes only milliseconds to unmap a killed fork's pages, so the test holds that moment.
    read, pids = system.process, {fork.pid for fork in ending}
    system.process = lambda pid, previous=None: None if pid in pids else read(pid, previous)
    assert family.mebibytes() - before < 50
    for fork in ending:
        fork.kill()
    eventually(lambda: family.mebibytes() - before == pytest.approx(100, abs=15))


def test_an_orphan_that_was_never_seen_with_its_parent_counts(family):
    before = family.mebibytes()
    orphan = family.start("orphan(150)")
    assert orphan.pid in family.measure()
    assert family.mebibytes() - before == pytest.approx(150, abs=10)


def test_a_child_with_an_empty_environment_stays_ours_once_orphaned(family):
    shell = family.start("subprocess.Popen(['/bin/sh', '-c', 'sleep 600 & wait'], env={}).pid")
    (sleeper,) = eventually(lambda: shell.children() or None)
    family.started.append(sleeper)
    assert sleeper.pid in family.measure()
    shell.kill()
    eventually(lambda: shell.pid not in family.measure())
    assert sleeper.pid in family.measure()


def test_another_servers_processes_and_a_disowned_child_are_not_ours(system, family):
    other = Family(system)
    try:
        other.start("orphan(1)")
        environment = {MARKER_VARIABLE: DISOWNED}
        family.start(f"subprocess.Popen(['/bin/sleep', '600'], env={environment}).pid")
        assert list(family.measure()) == [family.root.pid]
    finally:
        other.close()


def test_an_odd_name_is_still_measured(family):
    family.run(r"open('/proc/self/comm', 'wb', 0).write(b') R 1 \n\xff(')")
    assert family.measure()[family.root.pid].memory > MIB


def test_cpu_counts_children_once_whether_or_not_they_were_seen(family):
    family.measure()
    seen = family.start("fork(lambda: spin(0.6))")
    assert family.cpu_seconds() == pytest.approx(0.6, abs=0.2)
    family.run(f"os.kill({seen.pid}, 9), os.wait()")
    assert family.cpu_seconds() == pytest.approx(0, abs=0.2)
    family.measure(), family.measure()
    family.run("os.kill(fork(lambda: spin(0.6)), 9), os.wait()")
    assert family.cpu_seconds() == pytest.approx(0.6, abs=0.2)


def test_waiting_for_a_child_that_was_never_ours_adds_no_cpu(family):
    code = "import time\nwhile time.process_time() < 0.6: pass\nprint(flush=True); input()"
    options = f"env={ {MARKER_VARIABLE: DISOWNED} }, stdin=-1, stdout=-1"
    family.run(f"held.append(subprocess.Popen([sys.executable, '-c', {code!r}], {options}))")
    family.run("held[0].stdout.readline()")
    family.measure()
    family.run("held[0].communicate(b'\\n'), time.sleep(0.5)")
    assert family.cpu_seconds() == pytest.approx(0, abs=0.2)


def test_no_reaped_time_counts_that_the_machine_cannot_have_given():
    before, after = {1: process(1)}, {1: process(1, cpu_seconds=0.5, reaped_cpu_seconds=11.4)}
    assert CpuTimes().used(before, after, most_seconds=2, reaped_strangers=()) == {1: 0.5}


def test_a_storm_of_short_lived_processes_raises_nothing(family):
    storm = family.start(
        "subprocess.Popen('for i in $(seq 1500); do /bin/true; done', shell=True).pid"
    )
    while storm.status() != psutil.STATUS_ZOMBIE:
        assert family.measure()[family.root.pid].memory > MIB


@only_procfs
class TestOnlyLinuxTells:
    @pytest.mark.parametrize(("clock", "seen"), [(1.2345678, 0), (1.23, 100)])
    def test_only_an_exact_cpu_clock_vouches_that_nothing_changed(self, family, clock, seen):
        system = Procfs(cpu_clock=lambda _: clock)
        before = eventually(lambda: not (now := system.process(family.root.pid)).awake and now)
        family.run("held.append(allocate(100))")
        assert (system.process(before.pid, before).anonymous - before.anonymous) // MIB == seen

    def test_the_cpu_clock_does_not_vouch_for_a_process_that_was_running(self, family):
        system = Procfs(cpu_clock=lambda _: 1.2345678)
        before = system.process(family.root.pid)._replace(awake=True)
        family.run("held.append(allocate(100))")
        assert (system.process(before.pid, before).anonymous - before.anonymous) // MIB == 100

    def test_nor_for_one_that_was_stopped_and_may_have_been_resumed(self, family):
        system = Procfs(cpu_clock=lambda _: 1.2345678)
        family.root.send_signal(signal.SIGSTOP)
        before = eventually(lambda: (now := system.process(family.root.pid)).stopped and now)
        family.root.send_signal(signal.SIGCONT)
        family.run("held.append(allocate(100))")
        assert (system.process(before.pid, before).anonymous - before.anonymous) // MIB == 100

    def test_a_fresh_read_sees_growth_that_the_cpu_clock_hides(self, family):
        system = Procfs(cpu_clock=lambda _: 1.2345678)
        before = system.process(family.root.pid)
        family.run("held.append(allocate(100))")
        assert (system.process(before.pid).anonymous - before.anonymous) // MIB == 100

    def test_new_pids_are_of_processes_and_never_of_threads(self, system):
        def finds_a_child():
            system.new_pids(), system.new_pids()
            with (
                ThreadPoolExecutor() as pool,
                subprocess.Popen(["cat"], stdin=subprocess.PIPE) as child,
            ):
                thread, found = pool.submit(threading.get_native_id).result(), system.new_pids()
            return found is not None and child.pid in found and thread not in found

        eventually(finds_a_child)  # In a storm of other processes it cannot tell.

    def test_a_spike_between_readings(self, family):
        family.measure()
        family.run("allocate(300).close()")
        assert family.measure()[family.root.pid].overshoot / MIB == pytest.approx(300, rel=0.05)

    def test_a_second_spike_as_high_is_possible_but_not_known(self, family):
        family.run("allocate(300).close()")
        family.measure()
        family.run("allocate(200).close()")
        root = family.measure()[family.root.pid]
        assert (root.overshoot, 195 < root.possible_overshoot / MIB < 305) == (0, True)
        assert family.measure()[family.root.pid].possible_overshoot == 0

    def test_a_child_between_vfork_and_exec_is_not_its_parent_again(self, family, tmp_path):
        os.mkfifo(tmp_path / "pipe")  # The child waits in opening it, before its exec.
        family.run("held.append(allocate(200))")
        before = family.mebibytes()
        opening = f"[(os.POSIX_SPAWN_OPEN, 9, {str(tmp_path / 'pipe')!r}, os.O_RDONLY, 0)]"
        spawn = f"os.posix_spawn('/bin/true', ['true'], {{}}, file_actions={opening})"
        print(spawn, file=family.root.stdin, flush=True)
        try:
            eventually(lambda: len(family.measure()) == 2)
            assert family.mebibytes() - before == pytest.approx(0, abs=5)
        finally:
            (tmp_path / "pipe").write_text("")

    def test_a_mapped_file_is_neither_memory_nor_a_spike(self, system, tmp_path, request):
        system.huge_page_bytes_faulted = lambda: 0  # The whole machine's, so other tests' too.
        family = request.getfixturevalue("family")
        path = tmp_path / "data"
        path.write_bytes(os.urandom(MIB) * 200)
        mapped = f"mmap.mmap(os.open({str(path)!r}, 0), 0, prot=mmap.PROT_READ)"
        before = family.mebibytes()
        family.run(f"{mapped}.find(b'not in there at all')")
        assert family.measure()[family.root.pid].overshoot == 0
        family.run(f"held.append({mapped}), held[0].find(b'not in there at all')")
        assert family.mebibytes() - before == pytest.approx(0, abs=5)

    def test_shared_memory_counts_once(self, family):
        before = family.mebibytes()
        family.run(
            "held.append(mmap.mmap(-1, 200 << 20, flags=mmap.MAP_SHARED | mmap.MAP_POPULATE))"
        )
        for _ in range(3):
            family.start("fork(lambda: held[0].find(b'absent'))")
        assert family.mebibytes() - before == pytest.approx(200, abs=10)


@pytest.mark.parametrize(("arc_gib", "available_gib"), [(50, 53), (1, 5), (500, 5)])
def test_zfs_cache_is_available_down_to_its_minimum(tmp_path, arc_gib, available_gib):
    (folder := tmp_path / "proc/spl/kstat/zfs").mkdir(parents=True)
    (tmp_path / "proc/meminfo").write_text(f"MemTotal: {64 << 20} kB\nMemAvailable: {5 << 20} kB\n")
    lines = {"c_min": 2 << 30, "c_max": 60 << 30, "size": arc_gib << 30, "l2_size": 9 << 30}
    (folder / "arcstats").write_text(
        "13 1 0x01 123 33456 1 2\nname                            type data\n"
        + "".join(f"{name:<32}4    {size}\n" for name, size in lines.items())
    )
    system = Procfs(str(tmp_path))
    assert system.machine().memory_available == available_gib << 30
    system.close()
