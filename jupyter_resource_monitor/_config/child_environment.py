"""What a server leaves in its children's environment, so that their figures agree with its own."""

from __future__ import annotations

import secrets
from collections.abc import Mapping

from .._os.process_identity import Identity
from .declared_limits import DeclaredLimit
from .plan import JobFacts, Plan

MARKER_VARIABLE = "JUPYTER_RESOURCE_MONITOR_MARKER"
DISOWNED = "none"
"""The marker of a child that is not ours, though we started it."""
_MEMORY, _CPU = "JUPYTER_RESOURCE_MONITOR_MEM_LIMIT", "JUPYTER_RESOURCE_MONITOR_CPU_LIMIT"
_JOB_CORES, _JOB_MEM = "JUPYTER_RESOURCE_MONITOR_JOB_CORES", "JUPYTER_RESOURCE_MONITOR_JOB_MEM"


def new_marker() -> str:
    return f"{Identity.of_this_process().tag}-{secrets.token_hex(8)}"


def inherited_server(environment: Mapping[str, str]) -> tuple[int, str] | None:
    """Return the PID and marker of the server that started us, if it runs on this machine."""
    marker = environment.get(MARKER_VARIABLE, "")
    pid = marker.partition(".")[0]
    if pid.isascii() and pid.isdigit() and marker.startswith(f"{Identity.of(int(pid)).tag}-"):
        return int(pid), marker
    return None


def limit_variables(
    memory: DeclaredLimit | None, cpu: DeclaredLimit | None
) -> dict[str, str | None]:
    """Return the variables to set, with None where the child can find the limit by itself."""

    def value(declared: DeclaredLimit | None) -> str | None:
        if declared is None:
            return "0"
        return str(declared.amount) if declared.source == "config" else None

    return {
        _MEMORY: value(memory),
        _CPU: value(cpu),
        _JOB_CORES: str(cpu.amount) if cpu and cpu.source == "pbs" else None,
        _JOB_MEM: str(memory.amount) if memory and memory.kills else None,
    }


def inherited_plan(environment: Mapping[str, str]) -> Plan:
    if inherited_server(environment) is None:
        return Plan()
    texts = (environment.get(name, "") for name in (_JOB_CORES, _JOB_MEM))
    job = JobFacts(*(int(text) if text.isdecimal() else None for text in texts))
    return Plan({_MEMORY: environment.get(_MEMORY)}, {_CPU: environment.get(_CPU)}, job=job)
