"""Compiles the stand-in NVML library, and sets what it answers."""

import subprocess
from pathlib import Path

from .tiers import require
from .workloads import GIB, MIB

HANG, NOT_SUPPORTED, NO_PERMISSION, DRIVER_NOT_LOADED, GPU_IS_LOST, MISMATCH = -1, 3, 4, 9, 15, 18
CUDA_ERROR = "CUDA out of memory. Tried to allocate 6.00 GiB. GPU 0 has a total capacity of 15 GiB"


class Driver:
    def __init__(self, folder, count=1, old=False):
        require("GPU", "cc")
        source = Path(__file__).parents[1] / "gpu/nvml.c"
        flags = ["-shared", "-fPIC", "-Wl,-soname,libnvidia-ml.so.1", *["-DOLD_DRIVER"] * old]
        subprocess.run(["cc", *flags, source, "-o", folder / "libnvidia-ml.so.1"], check=True)
        self._path, self._facts = folder / "state", {}
        self._log = folder / "log"
        self._log.touch()
        self.env = {
            "LD_LIBRARY_PATH": str(folder),
            "NVML_STATE": str(self._path),
            "NVML_LOG": str(self._log),
        }
        self.set(count=count)
        for gpu in range(count):
            self.set(
                gpu,
                name="NVIDIA T4",
                uuid=f"GPU-{gpu}{gpu}ab-cd",
                total=15 * GIB,
                used=3 * GIB,
                reserved=400 * MIB,
                utilization=83,
                temperature=61,
                milliwatts=45500,
                cap=70000,
            )

    @property
    def openings(self):
        """Each "Init" and "Shutdown" so far."""
        return self._log.read_text().split()

    def partition(self, gpu, *sizes):
        """Puts a GPU in MIG mode, in which only root may ask about the whole."""
        self.set(gpu, slices=len(sizes), GetMemoryInfo=NO_PERMISSION, GetProcesses=NO_PERMISSION)
        for number, size in enumerate(sizes):
            facts = {
                "name": "NVIDIA A100 MIG",
                "uuid": f"MIG-{gpu}{number}ef",
                "instance": number + 3,
            }
            self.set((gpu + 1) * 100 + number, total=size, used=size // 4, **facts)

    def set(self, gpu=None, **facts):
        prefix = "" if gpu is None else f"{gpu}."
        self._facts |= {prefix + name: value for name, value in facts.items()}
        draft = self._path.with_suffix(".new")
        draft.write_text("".join(f"{name} {value}\n" for name, value in self._facts.items()))
        draft.replace(self._path)
