"""What `top`, `limits`, `%resources`, the Python API and the hub's page call things.

The page has the same words in labextension/src, where they can be translated.
"""

from __future__ import annotations

from typing import NamedTuple


class Origin(NamedTuple):
    brief: str
    full: str


ORIGINS = {
    "cgroup": Origin("your limit", "the most that this container or job may use"),
    "affinity": Origin("allowed cores", "the cores that you may run on (CPU affinity)"),
    "host": Origin("whole machine", "all that this machine has"),
    "commit": Origin(
        "memory and page file",
        "this machine's memory, plus disk space used as memory (the page file)",
    ),
    "config": Origin("set in Jupyter", "what Jupyter's settings ask you to stay under"),
    "environment": Origin("set by the hub", "what your hub asks you to stay under"),
    "slurm": Origin("Slurm", "what your job asked Slurm for"),
    "pbs": Origin("PBS", "what your job asked PBS for"),
    "lsf": Origin("LSF", "what your job asked LSF for"),
    "grid_engine": Origin("Grid Engine", "what your job asked Grid Engine for"),
}
PROCESS_LIMITS = {
    "address_space": ("Reserved memory", "for each process (ulimit -v)"),
    "data": ("Reserved data", "for each process (ulimit -d)"),
    "processes": ("Your threads", "for this user (ulimit -u)"),
    "open_files": ("Open files", "for each process (ulimit -n)"),
}
"""Each has a title, and what it applies to."""
SHARED_GPU_MEMORY = "shares the system's memory"
DEATHS = {
    "out_of_memory": "was killed because memory ran out",
    "probably_out_of_memory": "was killed, probably for lack of memory",
    "killed": "was killed from outside",
    "crashed": "crashed",
    "exited": "exited by itself",
    "unknown": "died",
}


class Wait(NamedTuple):
    what: str
    """It follows "waits"."""
    advice: str


_USE_LESS = "Shut down notebooks that you do not need, or work on less data at a time."
WAITS = {
    "throttled": Wait("for CPU, at its limit", "Run fewer workers or threads."),
    "machine_busy": Wait("for a core", "Other programs are using this machine's cores."),
    "swapping": Wait("for memory that was moved to disk", _USE_LESS),
    "thrashing": Wait("for data that does not fit in memory", _USE_LESS),
    "disk": Wait("for the disk", "More cores would not help."),
}
OTHER_WAIT = Wait("for another reason", "")
"""For a cause that only a later release knows."""
CELL_WAITS = {
    "input": "waits for input",
    "lock": "waits for a lock",
    "network": "waits for the network",
    "child": "waits for a process",
    "sleep": "sleeps",
}
