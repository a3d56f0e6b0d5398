import os
import shutil
import signal
import time

import pytest

from tests.support.server import API
from tests.support.waiting import eventually
from tests.support.workloads import MIB

HANG_ON_ONE_MOUNT = """
import os, time
statvfs = os.statvfs
os.statvfs = lambda path: time.sleep(3600) if path.endswith("hung") else statvfs(path)
"""
HANGS_ON_SIGUSR2 = """
import os, signal, time
stat = os.stat
def hang(path, **options):
    if str(path).endswith(".ipynb"):
        open("hanging", "w").close()
        time.sleep(3600)
    return stat(path, **options)
signal.signal(signal.SIGUSR2, lambda *_: setattr(os, "stat", hang))
"""


def test_each_file_system_is_listed_once_and_there_is_no_deadline(server):
    def paths(usage):
        return {path for disk in usage["disks"] for path in disk["paths"]}

    expected = {str(server.root), "/dev/shm", os.path.expanduser("~")}
    usage = eventually(lambda: expected <= paths(now := server.usage()) and now)
    disks = usage["disks"]
    assert disks[0]["path"] == str(server.root)
    assert disks[0]["limit"] == shutil.disk_usage(server.root).total
    assert len({os.stat(disk["path"]).st_dev for disk in disks}) == len(disks)
    assert usage["deadline"] is None


@pytest.mark.slow
def test_a_quota_a_hung_mount_a_missing_path_and_slurms_deadline(start_server, tmp_path):
    quota, hung, missing = (tmp_path / name for name in ("quota", "hung", "missing"))
    quota.mkdir(), hung.mkdir()
    (quota / "data").write_bytes(os.urandom(17 * MIB))
    end = int(time.time()) + 800
    server = start_server(
        f"--ResourceMonitor.disk_quotas={quota}=20M",
        f"--ResourceMonitor.disk_paths={hung}",
        f"--ResourceMonitor.disk_paths={missing}",
        "--ResourceMonitor.max_age=6h",
        config=HANG_ON_ONE_MOUNT,
        env={"SLURM_JOB_END_TIME": str(end)},
    )
    eventually(
        lambda: [p["source"] for p in server.usage()["problems"]] == [str(hung), str(missing)]
    )
    usage = server.fresh_usage()
    disks = {disk["path"]: disk for disk in usage["disks"]}
    assert disks[str(quota)]["used"] / MIB == pytest.approx(17, abs=0.1)
    assert (disks[str(quota)]["limit"], disks[str(hung)]["used"]) == (20 * MIB, None)
    assert disks[str(server.root)]["used"] > 0
    assert (usage["deadline"]["time"], usage["deadline"]["source"]) == (end, "slurm")
    warned = {
        (e["resource"], e["subject"])
        for e in server.events("level_changed")
        if e["level"] == "warning"
    }
    assert warned >= {("disk", str(quota)), ("deadline", None)}
    assert server.call(API + "history")[f"disk_used:{quota}"][-1] == disks[str(quota)]["used"]
    server.stop()
    assert server.process.returncode == 0


@pytest.mark.slow
def test_a_deleted_file_is_found_in_the_trash_and_a_guarantee_is_shown(start_server, tmp_path):
    (tmp_path / "big").write_bytes(os.urandom(19 * MIB))
    (tmp_path / "data").mkdir()
    server = start_server(
        f"--ServerApp.root_dir={tmp_path}",
        f"--ResourceMonitor.disk_quotas={tmp_path}=20M",
        env={
            "XDG_DATA_HOME": str(tmp_path / "data"),
            "MEM_GUARANTEE": str(2**30),
            "CPU_GUARANTEE": "0.5",
        },
    )
    usage = server.usage()
    assert (usage["memory"]["guarantee"], usage["cpu"]["guarantee"]) == (2**30, 0.5)
    assert usage["disks"][0]["trash"] is None
    server.call("api/contents/big", "DELETE")
    trash = eventually(lambda: server.usage()["disks"][0]["trash"])
    assert trash["path"] == str(tmp_path / "data/Trash")
    assert trash["size"] / MIB == pytest.approx(19, abs=0.1)
    shutil.rmtree(trash["path"])
    eventually(lambda: server.usage()["disks"][0]["trash"] is None)


@pytest.mark.slow
def test_a_squeue_that_hangs_delays_nothing_and_its_answer_is_the_deadline(start_server, tmp_path):
    end = int(time.time()) + 7200
    script = f"#!/bin/sh\nuntil [ -e {tmp_path}/go ]; do sleep 0.2; done; echo 7 7 {end}\n"
    (tmp_path / "squeue").write_text(script)
    (tmp_path / "squeue").chmod(0o755)
    server = start_server(env={"SLURM_JOB_ID": "7", "PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert server.fresh_usage()["deadline"] is None
    assert [row["kind"] for row in server.call(API + "processes")["consumers"]] == ["server"]
    (tmp_path / "go").touch()
    assert eventually(lambda: server.usage()["deadline"])["time"] == end


@pytest.mark.slow
def test_a_notebook_on_a_hung_disk_holds_nothing_up(start_server):
    server = start_server(config=HANGS_ON_SIGUSR2)
    kernel = server.start_kernel("a.ipynb")
    server.process.send_signal(signal.SIGUSR2)
    eventually(lambda: server.usage() and (server.root / "hanging").exists())
    kernel.run("1")
    (now,) = server.fresh_usage()["kernels"]
    assert (now["paths"], now["missing_paths"]) == (["a.ipynb"], [])
