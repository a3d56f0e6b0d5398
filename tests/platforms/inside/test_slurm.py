import re
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import pytest

from tests.support.kernel import CellError
from tests.support.server import API, LiveServer
from tests.support.waiting import eventually
from tests.support.workloads import MIB

from .checks import Checks
from .programs import daemon, run

CLUSTER = """
ClusterName=test
SlurmctldHost=localhost
AuthType=auth/none
CredType=cred/none
MpiDefault=none
StateSaveLocation=/run/slurm/state
SlurmdSpoolDir=/run/slurm/spool
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
NodeName=localhost CPUs=1 RealMemory=2000
PartitionName=main Nodes=localhost Default=YES
"""
WITH_CGROUPS = "ProctrackType=proctrack/cgroup\nTaskPlugin=task/cgroup\n"
WITH_POLLING = """
ProctrackType=proctrack/linuxproc
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherFrequency=2
JobAcctGatherParams=OverMemoryKill
"""
ASK_OFTEN = """
from jupyter_resource_monitor._resources import deadline
deadline._ASK_EVERY_SECONDS = 5
"""


@pytest.fixture(scope="module", autouse=True)
def installed():
    for name in ("state", "spool"):
        Path("/run/slurm", name).mkdir(parents=True)
    Path("/etc/slurm/cgroup.conf").write_text("CgroupPlugin=cgroup/v1\nConstrainRAMSpace=yes\n")
    Path("/usr/sbin/slurmstepd").symlink_to("slurmstepd-wlm")
    # Slurm resolves no name on a machine whose only address is 127.0.0.1.
    run("busybox", "ip", "address", "add", "127.0.0.2/8", "dev", "lo")


@contextmanager
def server_in_a_job(folder, enforcement):
    Path("/etc/slurm/slurm.conf").write_text(CLUSTER + enforcement)
    print(run("sinfo", "--version"))
    srun = ["srun", "--mem=600M", "--cpus-per-task=1", "--time=120"]
    with (
        daemon("slurmctld-wlm", "-D", "-c"),
        daemon("slurmd-wlm", "-D", "-c", ready="sinfo | grep -w idle"),
        LiveServer(folder, config=ASK_OFTEN, prefix=srun) as shared,
    ):
        yield shared


def job():
    return dict(re.findall(r"(\w+)=(\S*)", run("scontrol", "show", "job")))


class TestSlurm(Checks):
    @pytest.fixture(scope="class")
    def shared_server(self, tmp_path_factory):
        with server_in_a_job(tmp_path_factory.mktemp("server"), WITH_CGROUPS) as shared:
            yield shared

    def reported(self):
        """The guest has one CPU, so the job's cores could not be told from the machine's."""
        return {"memory": int(job()["MinMemoryNode"].removesuffix("M")) * MIB}

    def compare_end(self, server):
        end = datetime.fromisoformat(job()["EndTime"]).timestamp()
        deadline = eventually(lambda: server.usage()["deadline"])
        assert (deadline["time"], deadline["source"]) == (end, "slurm")
        return end

    def test_the_jobs_end_comes_from_squeue_and_follows_an_extension(self, server, kernel):
        variables = kernel.run("[name for name in os.environ if name.startswith('SLURM_JOB_')]")
        assert "SLURM_JOB_ID" in variables
        assert "SLURM_JOB_END_TIME" not in variables
        end = eventually(lambda: self.compare_end(server), every=1)
        run("scontrol", "update", f"JobId={job()['JobId']}", "TimeLimit=180")
        assert eventually(lambda: self.compare_end(server), every=1) == end + 3600


def test_over_memory_kill_is_an_enforced_limit_that_the_guard_holds_to(tmp_path):
    with server_in_a_job(tmp_path, WITH_POLLING) as server:
        eventually(lambda: server.fresh_usage()["memory"]["source"] == "slurm")
        memory = server.fresh_usage()["memory"]
        assert (memory["limit"], memory["enforced"]) == (600 * MIB, True)
        assert (memory["kills"], memory["oom_group"]) == (True, True)
        kernel = server.start_kernel()
        kernel.run("answer = 42; import jupyter_resource_monitor as monitor")
        assert kernel.run("monitor.limits().memory_enforced")
        with pytest.raises(CellError, match="MemoryError"):
            kernel.run("held = b'x' * (700 << 20)")
        assert kernel.run("answer") == 42
        server.call(API + "guard", "PUT", {"enabled": False})
        kernel.run("import threading; held = []")
        kernel.run("threading.Timer(1, lambda: held.append(b'x' * (700 << 20))).start()")
        eventually(lambda: server.process.poll() is not None)
        assert "exceeded memory limit" in server.log.lower()
