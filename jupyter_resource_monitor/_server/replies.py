"""The replies of the routes, where they are more than one feature's figures."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

from .._common.figures import About
from .._config.warning_settings import Help
from .._guard.events import Pause
from .._processes.cell_runs import Run
from .._processes.consumers import Consumer, ConsumerKind
from .._sampling.snapshot import Snapshot


@dataclass(frozen=True)
class GuardState:
    """The guard, which refuses memory to what is about to fill it, or else stops that work."""

    enabled: Annotated[bool, About("Whether it is on.")]
    changeable: Annotated[bool, About("Whether a user may switch it.")]
    protects: Annotated[
        bool,
        About(
            "Whether it can act on the limit that `memory` shows, whether or not it is on. It "
            "cannot while swap is left, under `memory.high`, where the kubelet or systemd-oomd "
            "acts first, while it is failing, while our work holds the system's memory through a "
            "GPU, or under a limit that is only declared, unless `enforce_declared_limit` is set."
        ),
    ]
    refuse_allocations: Annotated[
        bool, About("Whether allocations that cannot fit are refused while it is on.")
    ]
    can_refuse_allocations: Annotated[bool, About("Whether this system can do that.")]
    checked_kernels: Annotated[
        tuple[str, ...],
        About("The IDs of the kernels that have the allocation check, whether or not it is on."),
    ]
    paused: Annotated[tuple[Pause, ...], About("What it has paused.")]


@dataclass(frozen=True)
class Usage(Snapshot):
    """The reply of `GET usage`: a snapshot, and the state of the server."""

    guard: GuardState
    last_event_id: Annotated[
        int | None, About("The newest event's ID, so that a client knows when to ask for events.")
    ]
    started_at: Annotated[
        float, About("When this server started. Older events are an earlier one's.", "unix_seconds")
    ]
    has_cluster: Annotated[bool, About("Whether `GET cluster` has a dashboard to ask.")]
    help: Annotated[Help | None, About("From the settings `help_text` and `help_url`.")]
    inspectable_languages: Annotated[
        tuple[str, ...],
        About(
            "In lower case, those whose kernels `inspect` and `free` support. It is empty where "
            "the server lets no code be run."
        ),
    ]
    saved_changed_at: Annotated[
        float | None,
        About("When `GET saved` last changed. Null where saving is not allowed.", "unix_seconds"),
    ]


@dataclass(frozen=True)
class Measured:
    """A remote kernel has been told to measure itself, and will be again after each restart."""

    started: Annotated[bool, About("False if it was busy. It then starts with its next cell.")]


@dataclass(frozen=True)
class Runs:
    """The cells that have ended. The server keeps the last 5,000."""

    runs: Annotated[list[Run], About("Oldest first.")]
    paths: Annotated[
        dict[str, tuple[str, ...]], About("By ID, the notebooks that their kernels last had.")
    ]


@dataclass(frozen=True, kw_only=True)
class ConsumerRow(Consumer):
    """A `Consumer` as one row of the breakdown.

    At most 100 background rows have a `pid`: the leaders in memory, CPU, GPU memory and threads.
    The rest share one that has none.
    """

    id: Annotated[str, About("Stays the same while the row exists.")]
    command: Annotated[str | None, About("The command line that best tells what it is.")]
    process_count: Annotated[int, About("Omitted ones included.", "count")]


@dataclass  # A frozen one is three times as slow to make, and a reply has 500.
class ProcessRow:
    """One of our processes. `kind`, `kernel_id`, `paths` and `terminal` are its consumer's."""

    pid: Annotated[int, About("With `start_time`, it names the process for good.")]
    start_time: Annotated[float, About("When it started.", "unix_seconds")]
    parent: Annotated[int, About("Its parent's PID.")]
    name: Annotated[str, About("Its short name.")]
    program: Annotated[str, About("The script, module or executable that it runs.")]
    command: Annotated[str, About("The first 500 characters of its command line.")]
    memory: Annotated[int | None, About("With shared pages divided among their users.", "bytes")]
    cpu: Annotated[float | None, About("Mean cores since the previous sample.", "cores")]
    gpu_memory: Annotated[
        int | None,
        About(
            "GPU memory held. Null with no GPU, or where the driver's PIDs cannot be matched to"
            " ours.",
            "bytes",
        ),
    ]
    threads: Annotated[int | None, About("Its threads.", "count")]
    consumer_id: Annotated[str, About("The row that it counts in.")]
    kind: Annotated[
        ConsumerKind,
        About(
            "`shared_files` is unmapped files in /dev/shm and other tmpfs. `other` is the rest "
            "of the cgroup: other programs and the operating system."
        ),
    ]
    kernel_id: Annotated[str | None, About("Jupyter's kernel ID.")]
    paths: Annotated[tuple[str, ...], About("The kernel's notebooks and consoles.")]
    terminal: Annotated[str | None, About("The terminal's name.")]


@dataclass(frozen=True)
class Processes:
    """What is using the memory."""

    time: Annotated[float, About("When it was measured.", "unix_seconds")]
    processes_time: Annotated[
        float,
        About(
            "When the processes were measured. With thousands of them it falls behind `time`.",
            "unix_seconds",
        ),
    ]
    memory_used: Annotated[
        int | None, About("`memory.used` at that time, to which the consumers add up.", "bytes")
    ]
    consumers: Annotated[list[ConsumerRow], About("Biggest first, with `other` last.")]
    processes: Annotated[list[ProcessRow], About("The 500 biggest, biggest first.")]
    omitted: Annotated[int, About("How many more there are.", "count")]
