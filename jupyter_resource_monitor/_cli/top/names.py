"""What to call a notebook, a terminal or a job."""

from __future__ import annotations

from .report import Json

_FIXED = {
    "server": "Jupyter server",
    "shared_files": "Shared-memory files",
    "other": "Other programs",
}


def of_kernel(kernel: Json) -> str:
    """Return the name of a kernel, or of the one that a consumer or an event belongs to."""
    if paths := kernel["paths"]:
        return str(paths[0]) + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")
    kernel_id = kernel.get("kernel_id") or ""
    if kernel_id.isdigit():  # A kernel that no server reports goes by its PID.
        return str(kernel["name"])
    return f"Kernel {kernel_id[:8]}" if kernel_id else "A kernel"


def of_consumer(consumer: Json) -> str:
    kind, program = consumer["kind"], consumer.get("program") or consumer["name"]
    if kind == "kernel":
        return of_kernel(consumer)
    if kind == "terminal":
        return f"Terminal {consumer['terminal']}: {program}"
    if kind == "background":
        return of_job(program, consumer) if program else "Small background jobs"
    return _FIXED.get(kind, str(kind))


def of_job(program: str, origin: Json) -> str:
    if origin.get("terminal"):
        return f"{program} (from Terminal {origin['terminal']})"
    return f"{program} (from {of_kernel(origin)})" if origin["paths"] else program
