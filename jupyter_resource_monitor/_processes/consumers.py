"""What is using the memory and CPU, in terms that a user can act on."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated, Literal

from .._common.figures import About
from .._os.cgroup.memory import Charge
from .totals import Totals
from .trees import Tree

ConsumerKind = Literal["kernel", "terminal", "background", "server", "shared_files", "other"]


@dataclass(frozen=True)
class Consumer:
    """Something that uses memory or CPU.

    A `background` process has the `kernel_id`, `paths` or `terminal` that it came from, where
    known.
    """

    kind: Annotated[
        ConsumerKind,
        About(
            "`shared_files` is unmapped files in /dev/shm and other tmpfs. `other` is the rest "
            "of the cgroup: other programs and the operating system."
        ),
    ]
    memory: Annotated[int | None, About("With its descendants.", "bytes")]
    cpu: Annotated[float | None, About("With its descendants.", "cores")] = None
    name: Annotated[str | None, About("The kernelspec's name, or the process's short name.")] = None
    kernel_id: Annotated[str | None, About("Jupyter's kernel ID.")] = None
    paths: Annotated[tuple[str, ...], About("The kernel's notebooks and consoles.")] = ()
    terminal: Annotated[str | None, About("The terminal's name.")] = None
    pid: Annotated[int | None, About("Of the process that heads it.")] = None
    start_time: Annotated[float | None, About("Of that process.", "unix_seconds")] = None
    gpu_memory: Annotated[
        int | None,
        About(
            "GPU memory held. Null with no GPU, or where the driver's PIDs cannot be matched to"
            " ours.",
            "bytes",
        ),
    ] = None
    threads: Annotated[int | None, About("Its threads.", "count")] = None
    program: Annotated[
        str | None,
        About("The script, module or executable that a terminal or a background process runs."),
    ] = None
    zombies: Annotated[
        int | None,
        About(
            "Its children that have ended and not been waited for. Counted only for `pids`.",
            "count",
        ),
    ] = None
    swap: Annotated[int | None, About("Swapped out, and not part of `memory`.", "bytes")] = None


def consumer_of(tree: Tree) -> Consumer:
    head = tree.processes[0].process
    return Consumer(
        kind=tree.kind,
        memory=tree.totals.memory,
        cpu=tree.totals.rounded_cpu,
        # The process's short name. Its command line may hold a secret.
        name=tree.kernel.name if tree.kernel and tree.kind == "kernel" else head.name,
        kernel_id=tree.kernel.id if tree.kernel else None,
        paths=tree.kernel.paths if tree.kernel else (),
        terminal=tree.terminal,
        pid=head.pid,
        start_time=head.start_time,
        gpu_memory=tree.gpu_memory,
        threads=tree.totals.threads,
        program=tree.program if tree.kind in ("terminal", "background") else None,
        swap=tree.totals.swap,
    )


def beyond_our_processes(used: int | None, shared: int | None, ours: Totals) -> tuple[int, int]:
    """Split what others use into shared-memory files that we do not map, and the rest."""
    rest = max((used or 0) - (ours.memory or 0), 0)
    files = min(max((shared or 0) - (ours.shared or 0), 0), rest)
    return files, rest - files


def biggest_in_memory(
    trees: Collection[Tree], charge: Charge | None, ours: Totals
) -> Consumer | None:
    biggest = max(trees, key=lambda tree: tree.totals.memory or 0, default=None)
    if biggest is None:
        return None
    files, other = beyond_our_processes(charge.used, charge.shared, ours) if charge else (0, 0)
    # Where strangers hold most of it, nothing of ours is worth shutting down.
    if charge and other > charge.used / 2:
        return Consumer("other", other)
    if files > (biggest.totals.memory or 0):
        return Consumer("shared_files", files)
    return consumer_of(biggest)


def biggest_in_cpu(trees: Collection[Tree]) -> Consumer | None:
    biggest = max(trees, key=lambda tree: tree.totals.cpu or 0, default=None)
    return consumer_of(biggest) if biggest and biggest.totals.rounded_cpu else None
