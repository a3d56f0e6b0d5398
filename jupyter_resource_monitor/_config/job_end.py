"""When a batch job ends, where no variable says so outright. Either way of asking can hang."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping

from .._common.problems import Problem, describe
from .job_commands import ask
from .plan import EndTime
from .times import parse_duration, parse_moment

SLURM_END_VARIABLE = "SLURM_JOB_END_TIME"
_NO_END = ("NONE", "N/A", "UNLIMITED", "Unknown")


def needs_asking(environment: Mapping[str, str]) -> bool:
    if environment.get("SLURM_JOB_ID"):
        return not environment.get(SLURM_END_VARIABLE, "").strip()
    return all(environment.get(name) for name in ("PBS_JOBID", "PBS_WALLTIME", "PBS_NODEFILE"))


def ask_job_end(environment: Mapping[str, str]) -> EndTime | Problem | None:
    """Return None for a job that has no time limit."""
    source = "squeue" if environment.get("SLURM_JOB_ID") else "PBS_WALLTIME"
    try:
        return _from_squeue(environment) if source == "squeue" else _from_torque(environment)
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        return Problem(source, f"The job's end time is unknown: {describe(error)}.")


def _from_squeue(environment: Mapping[str, str]) -> EndTime | None:
    # A user's SQUEUE_* variables could filter the job out.
    kept = {name: value for name, value in environment.items() if not name.startswith("SQUEUE_")}
    options = ["--noheader", f"--jobs={environment['SLURM_JOB_ID']}", "--format=%i %A %e"]
    answer = ask(kept | {"SLURM_TIME_FORMAT": "%s"}, "squeue", *options)
    # The ID of an array's last task also stands for the whole array, so there can be many lines.
    for words in map(str.split, answer.splitlines()):
        if len(words) == 3 and environment["SLURM_JOB_ID"] in words[:2]:
            return (
                None if words[2] in _NO_END else EndTime(parse_moment(words[2]), "slurm", "squeue")
            )
    raise ValueError("squeue does not list this job")


def _from_torque(environment: Mapping[str, str]) -> EndTime | None:
    """Torque gives only the job's length. It writes the list of nodes as the job starts."""
    length = parse_duration(environment["PBS_WALLTIME"], least=1)
    started = os.stat(environment["PBS_NODEFILE"]).st_mtime
    return EndTime(started + length, "pbs", "PBS_WALLTIME") if length else None
