import os
import threading

import pytest

from jupyter_resource_monitor._common.slow_calls import SlowCall
from jupyter_resource_monitor._config.plan import DiskPath, EndTime, Plan
from jupyter_resource_monitor._os.disks import FileSystem, read_file_system, scan_folder
from jupyter_resource_monitor._resources.disks.reader import DiskReading, DisksReader
from jupyter_resource_monitor._resources.resource import Sources
from tests.support.samples import sample, snapshot_of
from tests.support.trees import Clock
from tests.support.waiting import PATIENCE
from tests.support.workloads import GIB, MIB


def disk(used, available, quota=None, scanned=None, **fields):
    system = FileSystem((1, 1), "ext4", used, used + available, available, **fields)
    return snapshot_of(disks=[DiskReading(("/",), system, quota, scanned)]).disks[0]


@pytest.mark.parametrize(
    ("arguments", "level"),
    [
        ({"used": 52 * MIB, "available": 12 * MIB}, "warning"),
        ({"used": 9 * GIB, "available": GIB // 2}, "critical"),
        ({"used": 95 * GIB, "available": 5 * GIB}, "warning"),
        ({"used": 950 * GIB, "available": 50 * GIB}, "ok"),
        ({"used": GIB, "available": 0, "read_only": True}, "ok"),
        ({"used": 0, "available": GIB, "inodes_used": 950, "inodes_limit": 1000}, "critical"),
    ],
)
def test_a_level_needs_both_a_high_share_and_little_left(arguments, level):
    assert disk(**arguments).level == level


def test_a_quota_is_unknown_until_scanned_and_never_promises_more_than_the_disk_has():
    assert (disk(900 * GIB, GIB, 10 * GIB).used, disk(900 * GIB, GIB, 10 * GIB).available) == (
        None,
        None,
    )
    scanned = disk(900 * GIB, GIB, 10 * GIB, scanned=2 * GIB)
    assert (scanned.used, scanned.limit, scanned.available) == (2 * GIB, 10 * GIB, GIB)


def test_a_network_mount_is_shared_and_its_placeholder_size_is_no_limit(tree, monkeypatch):
    home = tree.root / "my home"
    home.mkdir()
    point = str(home).replace(" ", r"\040")
    tree.write(
        "/proc/self",
        {"mountinfo": f"1 0 8:1 / / rw - ext4 sda rw\n2 1 0:9 / {point} rw - nfs4 efs:/ rw"},
    )
    monkeypatch.setattr(
        os,
        "statvfs",
        lambda _: os.statvfs_result((4096, 4096, 2**51, 2**51 - 5, 2**51, 0, 0, 0, 0, 255)),
    )
    system = read_file_system(str(home), root=str(tree.root))
    assert (system.shared, system.used, system.limit, system.inodes_limit) == (
        True,
        5 * 4096,
        None,
        None,
    )
    assert not read_file_system(str(tree.root), root=str(tree.root)).shared


def test_a_scan_counts_blocks_once_follows_no_links_and_is_bounded(tmp_path):
    (tmp_path / "deep/er").mkdir(parents=True)
    (tmp_path / "deep/er/data").write_bytes(os.urandom(4 * MIB))
    (tmp_path / "again").hardlink_to(tmp_path / "deep/er/data")
    (tmp_path / "out").symlink_to("/usr")
    with open(tmp_path / "sparse", "wb") as sparse:
        sparse.truncate(GIB)
    used, complete = scan_folder(str(tmp_path), threading.Event())
    assert (used / MIB, complete) == (pytest.approx(4, abs=0.1), True)
    assert not scan_folder(str(tmp_path), threading.Event(), most_entries=3).complete


def test_what_cannot_be_listed_is_not_taken_for_empty(tmp_path, monkeypatch):
    (tmp_path / "locked").mkdir()
    scandir = os.scandir

    def refusing(path):
        if path.endswith("locked"):
            raise PermissionError
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert not scan_folder(str(tmp_path), threading.Event()).complete
    with pytest.raises(PermissionError):
        scan_folder(str(tmp_path / "locked"), threading.Event())


def test_only_the_notebooks_own_disk_says_whether_files_outlast_the_deadline():
    def temporary(**fields):
        memory_disk = DiskReading(("/tmp",), FileSystem((1, 0), "tmpfs", 0, GIB, GIB), **fields)
        ending = snapshot_of(disks=[memory_disk], end=EndTime(2e9, "config", "deadline"))
        return ending.deadline.temporary_storage

    assert (temporary(), temporary(holds_notebooks=True)) == (False, True)


def test_a_quota_that_fills_steadily_warns_before_it_is_full(tmp_path, monkeypatch):
    start = SlowCall.start  # The test's clock must not run ahead of the scans.
    monkeypatch.setattr(SlowCall, "start", lambda self, call, _=0: start(self, call, PATIENCE))
    clock, level = Clock(), "ok"
    source = DisksReader(
        Sources(None, None, Plan(disks=[DiskPath(str(tmp_path), True, 100 * MIB)]), {}, clock)
    )
    with open(tmp_path / "data", "wb", buffering=0) as file:
        while level == "ok" and file.tell() < 100 * MIB:
            clock.now += 1
            file.write(os.urandom(2 * MIB))
            (disk,) = snapshot_of(disks=source.read(sample(), [], 0)).disks
            level = disk.level
        assert (level, file.tell() < 96 * MIB) == ("warning", True)
    source.close()
