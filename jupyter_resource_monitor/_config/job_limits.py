"""What only a scheduler's commands tell of a job's limits, since its variables mislead."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import partial

from .._common.problems import Problem
from .._common.slow_calls import SlowCall
from .._common.units import MIB
from .declared_limits import DeclaredLimit
from .job_commands import ask
from .plan import JobFacts, Plan
from .schedulers import Job

_RETRY_SECONDS = 300
_OVER_MEMORY_KILL = re.compile(r"^JobAcctGatherParams *=.*\bOverMemoryKill\b", re.I | re.M)


class JobLimits:
    """Corrects the declared limits. The scheduler is asked until it has answered once."""

    def __init__(
        self, plan: Plan, environment: Mapping[str, str], clock: Callable[[], float]
    ) -> None:
        # Torque gives its cores in PBS_NUM_PPN.
        self._is_pbs = Job(environment, []).scheduler == "pbs" and "PBS_NUM_PPN" not in environment
        self._ask = partial(_ask_pbs if self._is_pbs else _ask_slurm, environment)
        self._may_ask = plan.asks_scheduler and (self._is_pbs or environment.get("SLURM_JOB_ID"))
        self._answer = SlowCall("scheduler", plan.job, every=_RETRY_SECONDS, clock=clock)

    def correct(
        self,
        memory: DeclaredLimit | None,
        cpu: DeclaredLimit | None,
        problems: list[Problem],
        patience: float,
    ) -> tuple[DeclaredLimit | None, DeclaredLimit | None]:
        if self._may_ask and self._answer.read_at is None:
            self._answer.start(self._ask, patience)
        facts = self._answer.value
        if facts.killed_at and (memory is None or facts.killed_at <= memory.amount):
            memory = DeclaredLimit(facts.killed_at, "slurm", kills=True)
        if self._is_pbs and cpu and cpu.source == "pbs":
            # NCPUS is the threads of one MPI rank, so a job of any size can have 1.
            cores = facts.cores or (cpu.amount if cpu.amount > 1 else None)
            cpu = cpu._replace(amount=cores) if cores else None
            if problem := self._answer.problem:
                problems.append(Problem("qstat", f"The job's cores are unsure. {problem.message}"))
        return memory, cpu

    def close(self) -> None:
        self._answer.close()


def _ask_slurm(environment: Mapping[str, str]) -> JobFacts:
    if not _OVER_MEMORY_KILL.search(ask(environment, "scontrol", "show", "config")):
        return JobFacts()
    if granted := Job(environment, []).memory():
        return JobFacts(killed_at=int(granted))
    # srun sets no variable for it, unless it runs inside sbatch or salloc.
    details = ask(environment, "scontrol", "--details", "show", "job", environment["SLURM_JOB_ID"])
    first_node = re.search(r"\bCPU_IDs=\S+ Mem=(\d+)", details)
    return JobFacts(killed_at=int(first_node[1]) * MIB if first_node else None)


def _ask_pbs(environment: Mapping[str, str]) -> JobFacts:
    """`exec_host = a/0*16+a/1*16+b/0` has a chunk's cores after the star. Jobs start on `a`."""
    answer = ask(environment, "qstat", "-f", environment["PBS_JOBID"])
    listed = re.search(r"^\s*exec_host = (.*)", answer.replace("\n\t", ""), re.MULTILINE)
    chunks = re.findall(r"([^/+]+)/\d+(?:\*(\d+))?", listed[1] if listed else "")
    if not chunks:
        raise ValueError("it does not list the job's hosts")
    return JobFacts(cores=sum(int(cores or 1) for host, cores in chunks if host == chunks[0][0]))
