"""What a batch scheduler's variables say that this job was given on this machine."""

from __future__ import annotations

import socket
from collections.abc import Callable, Mapping

from .._common.figures import Scheduler
from .._common.problems import Problem
from .._common.units import MIB
from .parsing import parse_setting
from .quantities import parse_bytes

# Names such as NCPUS and JOB_ID are used elsewhere too, so they count only inside a job.
_SET_ONLY_IN_A_JOB: dict[Scheduler, str] = {
    "pbs": "PBS_JOBID",
    "lsf": "LSB_JOBID",
    "grid_engine": "SGE_JOB_SPOOL_DIR",
}


class Job:
    def __init__(self, environment: Mapping[str, str], problems: list[Problem]) -> None:
        self._environment, self._problems = environment, problems
        # Slurm can set PBS_JOBID as well. Its own variables are never set by anything else.
        found = (name for name, variable in _SET_ONLY_IN_A_JOB.items() if environment.get(variable))
        self.scheduler: Scheduler = (
            "slurm" if environment.get("SLURM_JOB_ID") else next(found, "slurm")
        )

    def cores(self) -> float | None:
        match self.scheduler:
            case "slurm":
                return self._count("SLURM_CPUS_ON_NODE") or self._count("SLURM_CPUS_PER_TASK")
            case "pbs":
                return self._count("NCPUS") or self._count("PBS_NUM_PPN")  # The second is Torque's.
            case "lsf":
                here = self._read("LSB_MCPU_HOSTS", _parse_slots_on_this_host)
                return here or self._count("LSB_DJOB_NUMPROC")
            case "grid_engine":
                return self._count("NSLOTS") if self._is_on_one_host() else None

    def memory(self) -> float | None:
        match self.scheduler:
            case "slurm":
                return self._slurm_memory()
            case "pbs":
                return self._read("PBS_RESC_MEM", parse_bytes)
            case "lsf":
                # LSB_CG_MEMLIMIT is for one slot at some sites and for the whole job at others.
                return None
            case "grid_engine":
                granted = self._read("SGE_HGR_m_mem_free", parse_bytes)
                return granted if self._is_on_one_host() else None

    def _slurm_memory(self) -> float | None:
        # The three come from options that exclude each other. 0 for a node means all of it.
        per_node = self._read("SLURM_MEM_PER_NODE", _parse_mebibytes)
        if per_node is not None:
            return per_node
        if per_cpu := self._read("SLURM_MEM_PER_CPU", _parse_mebibytes):
            return per_cpu * (self.cores() or 0)
        if per_gpu := self._read("SLURM_MEM_PER_GPU", _parse_mebibytes):
            return per_gpu * (self._count("SLURM_GPUS_ON_NODE") or 0)
        return None

    def _is_on_one_host(self) -> bool:
        """Grid Engine's figures are totals over all of a job's hosts."""
        return (self._count("NHOSTS") or 1) == 1

    def _count(self, name: str) -> float | None:
        return self._read(name, _parse_whole)

    def _read(self, name: str, parse: Callable[[object], float]) -> float | None:
        return parse_setting(name, self._environment.get(name), parse, self._problems)


def _parse_whole(value: object) -> int:
    text = str(value).strip()
    if not (text.isascii() and text.isdigit() and len(text) < 12):
        raise ValueError("expected a whole number")
    return int(text)


def _parse_mebibytes(value: object) -> int:
    try:
        return _parse_whole(value) * MIB
    except ValueError:
        return parse_bytes(value)


def _parse_slots_on_this_host(value: object) -> int:
    """`node1 4 node2 8` gives 4 on node1, and 0 on a host that is not listed."""
    words, here = str(value).lower().split(), socket.gethostname().lower().partition(".")[0]
    if len(words) % 2:
        raise ValueError("expected hosts, each followed by a number of slots")
    pairs = zip(words[::2], words[1::2], strict=True)
    return sum(_parse_whole(slots) for host, slots in pairs if host.partition(".")[0] == here)
