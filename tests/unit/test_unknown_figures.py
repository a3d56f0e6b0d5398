"""A figure that cannot be read is no sign of recovery, and no ground for blame."""

import errno
import os

import pytest

from jupyter_resource_monitor._os.disks import FileSystem
from jupyter_resource_monitor._os.gpu.reading import GpuReading
from jupyter_resource_monitor._resources.disks.reader import DiskReading
from jupyter_resource_monitor._sampling.snapshot import SnapshotBuilder
from tests.support.samples import sample
from tests.support.workloads import GIB, MIB


def test_a_full_disk_and_gpu_keep_their_levels_while_they_cannot_be_read():
    builder = SnapshotBuilder()

    def levels(used):
        system = None if used is None else FileSystem((1, 1), "nfs", used, GIB, GIB - used)
        gpu = GpuReading(0, memory_used=used, memory_total=None if used is None else GIB)
        now = builder.observe(sample(disks=[DiskReading(("/home",), system)], gpus=[gpu])).snapshot
        return {now.disks[0].level, now.gpus[0].level}

    assert [levels(GIB), levels(None), levels(0)] == [{"critical"}, {"critical"}, {"ok"}]


def test_a_full_cgroup_keeps_its_levels_while_its_files_cannot_be_read(tree):
    tree.member("0::/job")
    tree.mount("/sys/fs/cgroup")
    tree.v2("/sys/fs/cgroup/job", limit=GIB, used=1000 * MIB)
    tree.write("/sys/fs/cgroup/job", {"pids.max": 100, "pids.current": 99})
    snapshot = tree.watch()
    snapshot()
    tree.write("/sys/fs/cgroup/job", {"memory.max": "junk", "pids.current": "junk"})
    now = snapshot()
    assert (now.memory.level, now.pids.level, now.pids.used) == ("critical", "critical", None)
    assert len(now.problems) == 2


@pytest.mark.parametrize("file", ["stat", "status"])
def test_a_failed_read_of_proc_keeps_the_last_figures_and_says_so(tree, monkeypatch, file):
    snapshot, real_open = tree.watch(), os.open
    before = snapshot()

    def no_descriptor(path, *arguments):
        if str(path) == f"/proc/{os.getpid()}/{file}":
            raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))
        return real_open(path, *arguments)

    held = b"x" * (50 * MIB)
    with monkeypatch.context() as patch:
        patch.setattr(os, "open", no_descriptor)
        failed = snapshot()
    assert (failed.memory.own, round(failed.time - failed.processes_time)) == (before.memory.own, 1)
    assert ["Too many open files" in problem.message for problem in failed.problems] == [True]
    recovered = snapshot()
    assert (recovered.problems, recovered.memory.own - before.memory.own > len(held) / 2) == (
        (),
        True,
    )
