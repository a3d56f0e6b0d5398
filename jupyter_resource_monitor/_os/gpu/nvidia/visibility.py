"""Which GPUs the environment gives us. NVML itself lists them all.

NVIDIA_VISIBLE_DEVICES and SLURM_JOB_GPUS are left alone: the first has already been obeyed by the
container runtime, and the second holds numbers that are not NVML's.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from ...._common.problems import Problem
from ..reading import GpuReading, GpuReadings

_CUDA = "CUDA_VISIBLE_DEVICES"
_MEANS_NONE = ("", "-1", "none", "void", "nodevfiles")
_INDEX = re.compile(r"\+?([0-9]{1,9})")
_OLD_MIG_NAME = re.compile(r"MIG-(GPU-[^/]+)/([0-9]{1,9})/([0-9]{1,9})")


def mark_visible(readings: GpuReadings, environment: Mapping[str, str]) -> GpuReadings:
    gpus, problems = readings.gpus, list(readings.problems)
    if not gpus:
        return readings
    visible = set(range(len(gpus)))
    for name, value in environment.items():
        if name.startswith("DOCKER_RESOURCE_") and "GPU" in name.upper():
            visible &= _from_swarm(name, value, gpus, problems)
    if _CUDA in environment:
        visible &= _from_cuda(environment, gpus, problems)
    marked = (gpu._replace(visible=place in visible) for place, gpu in enumerate(gpus))
    return GpuReadings(tuple(marked), tuple(problems))


def _from_cuda(
    environment: Mapping[str, str], gpus: Sequence[GpuReading], problems: list[Problem]
) -> set[int]:
    entries = [entry.strip() for entry in environment[_CUDA].split(",")]
    by_index = bool(_INDEX.match(entries[0]))
    chosen: set[int] = set()
    for entry in entries:
        found = _by_index(entry, gpus) if by_index else _by_name(entry, gpus)
        if found & chosen:
            problems.append(Problem(_CUDA, f'"{entry[:60]}" is listed twice, so CUDA sees no GPU.'))
            return set()
        if not found:
            if entry.lower() not in _MEANS_NONE:
                message = f'CUDA stops reading at "{entry[:60]}", which names no one GPU here.'
                problems.append(Problem(_CUDA, message))
            break
        chosen |= found
    # NVML counts in bus order. CUDA puts the fastest first, which differs only in a mixed machine.
    mixed = len({gpu.name for gpu in gpus if not gpu.slice}) > 1
    if (
        by_index
        and mixed
        and 0 < len(chosen) < len(gpus)
        and environment.get("CUDA_DEVICE_ORDER") != "PCI_BUS_ID"
    ):
        message = (
            "It is uncertain which GPUs these numbers mean, since the GPUs differ. "
            "Use UUIDs, or set CUDA_DEVICE_ORDER=PCI_BUS_ID."
        )
        problems.append(Problem(_CUDA, message))
    return chosen


def _from_swarm(
    name: str, value: str, gpus: Sequence[GpuReading], problems: list[Problem]
) -> set[int]:
    entries = [entry.strip() for entry in value.split(",")]
    found = [_by_name(entry, gpus) for entry in entries]
    if all(found):
        return set().union(*found)
    if entries != [str(len(gpus))]:  # A bare number is a count, and says nothing of which.
        message = f'It is uncertain which GPUs "{value[:60]}" means, so all {len(gpus)} are shown.'
        problems.append(Problem(name, message))
    return set(range(len(gpus)))


def _by_index(entry: str, gpus: Sequence[GpuReading]) -> set[int]:
    # CUDA counts only the GPUs that it can open, and ignores what follows the digits.
    match, numbers = _INDEX.match(entry), sorted({gpu.number for gpu in gpus})
    if match is None or int(match[1]) >= len(numbers):
        return set()
    return {place for place, gpu in enumerate(gpus) if gpu.number == numbers[int(match[1])]}


def _by_name(entry: str, gpus: Sequence[GpuReading]) -> set[int]:
    """Return the places that a unique UUID prefix names. A GPU's UUID names all its slices."""
    old_name = _OLD_MIG_NAME.fullmatch(entry)
    prefix = (old_name[1] if old_name else entry).lower()
    found: dict[str, set[int]] = {}
    for place, gpu in enumerate(gpus):
        instances = (gpu.slice.gpu_instance, gpu.slice.compute_instance) if gpu.slice else None
        if old_name and instances != (int(old_name[2]), int(old_name[3])):
            continue
        for uuid in (gpu.uuid, gpu.slice.parent_uuid if gpu.slice else None):
            if uuid and len(prefix) > len("GPU-") and uuid.lower().startswith(prefix):
                found.setdefault(uuid, set()).add(place)
    return found.popitem()[1] if len(found) == 1 else set()
