"""Whether the NVIDIA GPUs are asleep, as a laptop's is when unused. Asking this wakes nothing."""

from __future__ import annotations

from pathlib import Path

from ..files import parse_count, read_file


class GpuPower:
    def __init__(self, root: str = "") -> None:
        self._folders = list(Path(f"{root}/sys/bus/pci/drivers/nvidia").glob("*:*/power"))

    def all_asleep(self) -> bool:
        states = (read_file(f"{folder}/runtime_status") for folder in self._folders)
        return bool(self._folders) and all(state == b"suspended\n" for state in states)

    def can_sleep(self) -> bool:
        """Return whether any has slept since the machine started."""
        times = (read_file(f"{folder}/runtime_suspended_time") for folder in self._folders)
        return any(map(parse_count, times))
