"""Finds the cards that we may open, and reads each from sysfs."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import NamedTuple

from ...files import find_count, parse_count, read_file
from ..reading import GpuReading

_NAMES = "/usr/share/libdrm/amdgpu.ids"
_MI300A = "0x74a0"


class Card(NamedTuple):
    folder: Path
    render_node: str
    name: str
    uuid: str | None
    is_integrated: bool
    sensors: Path | None
    compute_node: int | None
    """Its place in ROCm's order. None if ROCm cannot use it."""
    compute_id: int | None

    @property
    def is_asleep(self) -> bool:
        return _text(self.folder / "power/runtime_status") == "suspended"

    @property
    def has_slept(self) -> bool:
        return bool(_count(self.folder / "power/runtime_suspended_time"))

    def with_memory(self, gpu: GpuReading) -> GpuReading:
        """An integrated GPU has a little memory set aside (VRAM), and borrows the rest (GTT)."""
        used, total = (_count(self.folder / f"mem_info_vram_{each}") for each in ("used", "total"))
        if used is None or total is None:
            return gpu
        if not self.is_integrated:
            return gpu._replace(memory_used=used, memory_total=total)
        if _text(self.folder / "device") == _MI300A:  # Its VRAM is the system's memory itself.
            return gpu._replace(memory_used=used, memory_total=total)
        return gpu._replace(
            memory_used=used + (_count(self.folder / "mem_info_gtt_used") or 0),
            memory_total=total + (_count(self.folder / "mem_info_gtt_total") or 0),
            reserved_free=max(total - used, 0),
        )

    def with_load(self, gpu: GpuReading) -> GpuReading:
        def sensor(*names: str, per_unit: int) -> float | None:
            counts = (_count(self.sensors / name) for name in names if self.sensors)
            return next((count / per_unit for count in counts if count is not None), None)

        busy = _count(self.folder / "gpu_busy_percent")
        return gpu._replace(
            utilization=None if busy is None or busy > 100 else busy / 100,
            temperature=sensor("temp1_input", "temp2_input", per_unit=1000),
            power=sensor("power1_average", "power1_input", per_unit=10**6),
            power_limit=sensor("power1_cap", per_unit=10**6) or None,
        )


def find_cards(root: str) -> list[Card]:
    """Return them in ROCm's order. sysfs lists all of a host's, even inside a container."""
    compute, cards = _compute_nodes(root), []
    for node in sorted(Path(f"{root}/sys/class/drm").glob("renderD*")):
        folder, device = node / "device", f"/dev/dri/{node.name}"
        # This obeys a job's device cgroup as opening it would, but wakes nothing.
        if (folder / "mem_info_vram_total").exists() and os.access(
            root + device, os.R_OK | os.W_OK
        ):
            place, compute_id, unique_id = compute.get(node.name, (None, None, None))
            sensors = next(folder.glob("hwmon/hwmon*"), None)
            # Only an integrated GPU has a sensor for the northbridge's voltage.
            is_integrated = bool(sensors and (sensors / "in1_input").exists())
            is_integrated |= _text(folder / "device") == _MI300A
            uuid, name = f"GPU-{unique_id:016x}" if unique_id else None, _name(folder, root)
            cards.append(
                Card(folder, device, name, uuid, is_integrated, sensors, place, compute_id)
            )
    return sorted(cards, key=lambda card: (card.compute_node is None, card.compute_node))


def _compute_nodes(root: str) -> dict[str, tuple[int, int | None, int | None]]:
    """Return, by render node, each GPU's place, ID and unique ID in ROCm's driver."""
    nodes = {}
    for folder in Path(f"{root}/sys/class/kfd/kfd/topology/nodes").glob("[0-9]*"):
        properties = read_file(f"{folder}/properties")
        if minor := find_count(properties, b"drm_render_minor "):
            unique_id = find_count(properties, b"unique_id ")
            nodes[f"renderD{minor}"] = (int(folder.name), _count(folder / "gpu_id"), unique_id)
    return nodes


def _name(folder: Path, root: str) -> str:
    """Only cards for servers know their own name. libdrm has a list of the others'."""
    device, revision = (_text(folder / each).removeprefix("0x") for each in ("device", "revision"))
    row = rf"(?im)^{re.escape(device)},\s*{re.escape(revision)},\s*(.+)"
    listed = re.search(row, _text(Path(root + _NAMES)))
    return _text(folder / "product_name") or (listed[1] if listed else f"AMD GPU {device}")


def _text(path: Path) -> str:
    return (read_file(str(path)) or b"").decode(errors="replace").strip()


def _count(path: Path) -> int | None:
    return parse_count(read_file(str(path)))
