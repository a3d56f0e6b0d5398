import os
import socket

import pytest

from jupyter_resource_monitor._config.declared_limits import read_cpu, read_memory
from jupyter_resource_monitor._config.job_end import ask_job_end, needs_asking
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
    assert read_cpu({}, variables) == (limit, ())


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
    assert read_memory({}, variables) == (limit, ())


def test_a_malformed_variable_is_named_and_the_next_one_counts():
    limit, (problem,) = read_cpu({}, LSF | {"LSB_MCPU_HOSTS": "a 1 b", "LSB_DJOB_NUMPROC": "2"})
    assert (limit, problem.source) == ((2, "lsf"), "LSB_MCPU_HOSTS")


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
