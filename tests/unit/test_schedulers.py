import os
import socket
import time

import pytest

from jupyter_resource_monitor._config.child_environment import (
    MARKER_VARIABLE,
    inherited_plan,
    limit_variables,
    new_marker,
)
from jupyter_resource_monitor._config.declared_limits import DeclaredLimit, read_cpu, read_memory
from jupyter_resource_monitor._config.job_end import ask_job_end, needs_asking
from jupyter_resource_monitor._config.job_limits import JobLimits
from jupyter_resource_monitor._config.plan import Plan
from tests.support.workloads import GIB

HERE = socket.gethostname()
PBS, LSF, GRID = {"PBS_JOBID": "7.head"}, {"LSB_JOBID": "7"}, {"SGE_JOB_SPOOL_DIR": "/spool/7.1"}


@pytest.mark.parametrize(
    ("variables", "limit"),
    [
        (PBS | {"NCPUS": "4"}, (4, "pbs")),
        (PBS | {"PBS_NUM_PPN": "6", "PBS_NP": "12"}, (6, "pbs")),
        (LSF | {"LSB_MCPU_HOSTS": f"x9 8 {HERE}.example 3 ", "LSB_DJOB_NUMPROC": "11"}, (3, "lsf")),
        (LSF | {"LSB_MCPU_HOSTS": "x9 8", "LSB_DJOB_NUMPROC": "8"}, (8, "lsf")),
        (GRID | {"NSLOTS": "5", "NHOSTS": "1"}, (5, "grid_engine")),
        (GRID | {"NSLOTS": "64", "NHOSTS": "4"}, None),
        ({"NCPUS": "4", "NSLOTS": "4", "LSB_DJOB_NUMPROC": "4", "JOB_ID": "1"}, None),
        (PBS | {"SLURM_JOB_ID": "7", "SLURM_CPUS_ON_NODE": "2", "NCPUS": "9"}, (2, "slurm")),
        (PBS | {"NCPUS": "4", "CPU_LIMIT": "1"}, (1, "environment")),
    ],
)
def test_cores(variables, limit):
    assert read_cpu({}, variables) == (limit and DeclaredLimit(*limit), ())


@pytest.mark.parametrize(
    ("variables", "limit"),
    [
        (PBS | {"PBS_RESC_MEM": str(4 * GIB)}, (4 * GIB, "pbs")),
        (GRID | {"SGE_HGR_m_mem_free": "8.000G"}, (8 * GIB, "grid_engine")),
        (LSF | {"LSB_CG_MEMLIMIT": "0x100000000"}, None),
        ({"PBS_RESC_MEM": str(4 * GIB)}, None),
    ],
)
def test_memory(variables, limit):
    assert read_memory({}, variables) == (limit and DeclaredLimit(*limit), ())


def test_a_malformed_variable_is_named_and_the_next_one_counts():
    limit, (problem,) = read_cpu({}, LSF | {"LSB_MCPU_HOSTS": "a 1 b", "LSB_DJOB_NUMPROC": "2"})
    assert (limit[:2], problem.source) == ((2, "lsf"), "LSB_MCPU_HOSTS")


def test_torques_job_ends_its_walltime_after_its_nodes_were_listed(tmp_path):
    (nodes := tmp_path / "nodes").touch()
    os.utime(nodes, (1.8e9, 1.8e9))
    variables = PBS | {"PBS_WALLTIME": "3600", "PBS_NODEFILE": str(nodes)}
    assert needs_asking(variables)
    assert ask_job_end(variables)[:2] == (1.8e9 + 3600, "pbs")
    nodes.unlink()
    assert "end time is unknown" in ask_job_end(variables).message


def squeue_job(folder, script):
    (folder / "squeue").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "squeue").chmod(0o755)
    return {"SLURM_JOB_ID": "12", "PATH": str(folder)}


def test_squeue_is_asked_only_where_slurm_sets_no_end_time(tmp_path):
    variables = squeue_job(tmp_path, "echo 12_1 13 1800000001; echo 12_2 12 1800000002")
    assert needs_asking(variables)
    assert not needs_asking(variables | {"SLURM_JOB_END_TIME": "1800000000"})
    assert ask_job_end(variables)[:2] == (1_800_000_002, "slurm")
    assert ask_job_end(squeue_job(tmp_path, "echo 12 12 NONE")) is None


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("echo Unable to contact slurm controller >&2; exit 1", "Unable to contact"),
        ("true", "does not list this job"),
        ("echo 12 12 tomorrow", "expected Unix seconds"),
    ],
)
def test_where_squeue_fails_the_end_is_said_to_be_unknown(tmp_path, script, reason):
    message = ask_job_end(squeue_job(tmp_path, script)).message
    assert "end time is unknown" in message
    assert reason in message


def job_limits(variables, plan):
    job, problems = JobLimits(plan, variables, time.monotonic), []
    declared = read_memory({}, variables).limit, read_cpu({}, variables).limit
    try:
        return *job.correct(*declared, problems, patience=60), problems
    finally:
        job.close()


def asking(folder, command, answer, variables):
    """Returns the server's limits and problems, once a kernel is seen to get the same limits."""
    if answer is not None:
        (folder / command).write_text(f"#!/bin/sh\nprintf '{answer}'\n")
        (folder / command).chmod(0o755)
    *limits, problems = job_limits(variables | {"PATH": str(folder)}, Plan(asks_scheduler=True))
    passed = {name: value for name, value in limit_variables(*limits).items() if value}
    in_a_kernel = variables | passed | {MARKER_VARIABLE: new_marker()}
    assert job_limits(in_a_kernel, inherited_plan(in_a_kernel)) == (*limits, [])
    return *limits, [problem.source for problem in problems]


@pytest.mark.parametrize(
    ("hosts", "ncpus", "cores", "problems"),
    [
        ("n1/0*32", "1", 32, []),
        (r"n1/0*4+n2/0*64+n\n\t1/1*1\n\t2+n1/2", "4", 17, []),
        ("n1/3", "1", 1, []),
        ("", "1", None, ["qstat"]),
        (None, "1", None, ["qstat"]),
        (None, "4", 4, ["qstat"]),
    ],
    ids=["ompthreads=1", "folded lines", "one core", "no hosts", "no qstat", "no qstat, 4 threads"],
)
def test_pbs_cores_come_from_qstat(tmp_path, hosts, ncpus, cores, problems):
    answer = rf"Job Id: 7.head\n    exec_host = {hosts}\n    exec_vnode = (n1:ncpus=9)\n"
    variables = PBS | {"NCPUS": ncpus}
    _, cpu, found = asking(tmp_path, "qstat", None if hosts is None else answer, variables)
    assert (cpu, found) == (cores and DeclaredLimit(cores, "pbs"), problems)


@pytest.mark.parametrize(
    ("parameters", "hub", "limit"),
    [
        ("UsePss,OverMemoryKill", "", (2 * GIB, "slurm", True)),
        ("overmemorykill", "4G", (2 * GIB, "slurm", True)),
        ("OverMemoryKill", "1G", (GIB, "environment", False)),
        ("UsePss,NoOverMemoryKill", "", (2 * GIB, "slurm", False)),
        ("(null)", "4G", (4 * GIB, "environment", False)),
        (None, "", (2 * GIB, "slurm", False)),
    ],
)
def test_slurms_limit_kills_where_its_configuration_says_so(tmp_path, parameters, hub, limit):
    answer = parameters and rf"InactiveLimit = 0 sec\nJobAcctGatherParams     = {parameters}\n"
    variables = {"SLURM_JOB_ID": "7", "SLURM_MEM_PER_NODE": "2048", "MEM_LIMIT": hub}
    assert asking(tmp_path, "scontrol", answer, variables) == (limit, None, [])


def test_the_memory_of_a_job_that_srun_started_comes_from_scontrol(tmp_path):
    answer = r"JobAcctGatherParams = OverMemoryKill\n  Nodes=a CPU_IDs=0-3 Mem=2048 GRES=\n"
    assert asking(tmp_path, "scontrol", answer, {"SLURM_JOB_ID": "7"})[0] == (
        2 * GIB,
        "slurm",
        True,
    )
