"""Fixture trees: the files of /proc and /sys/fs/cgroup as each platform lays them out."""

from jupyter_resource_monitor._os.linux import Procfs
from jupyter_resource_monitor._os.system import Machine
from jupyter_resource_monitor._sampling.collector import Collector
from jupyter_resource_monitor._sampling.snapshot import SnapshotBuilder

from .workloads import GIB, MIB

V1_UNLIMITED = 9223372036854771712


class Clock:
    def __init__(self):
        self.now = 1000.0

    def __call__(self):
        return self.now


class Tree:
    def __init__(self, root):
        self.root = root
        self.machine = Machine(64 * GIB, 48 * GIB, None, 16, 16)
        self.clock = Clock()
        self._mounts = ["22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw"]

    def write(self, folder, files):
        for name, text in files.items():
            path = self.root / folder.lstrip("/") / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else f"{text}\n".encode())

    def member(self, *lines):
        self.write("/proc/self", {"cgroup": "\n".join(lines)})

    def mount(self, point, controllers=None, root="/"):
        kind = f"cgroup cgroup rw,{controllers}" if controllers else "cgroup2 cgroup2 rw,nsdelegate"
        self._mounts.append(f"30 22 0:26 {root} {point} rw,nosuid shared:4 master:2 - {kind}")
        self.write("/proc/self", {"mountinfo": "\n".join(self._mounts)})

    def v2(
        self,
        folder,
        limit="max",
        used=100 * MIB,
        high="max",
        cpus=None,
        cpu_seconds=0,
        throttled=(0, 0),
    ):
        stat = (
            f"anon {used - 8 * MIB}\nfile {58 * MIB}\nshmem {8 * MIB}\nfile_mapped 4096\n"
            f"inactive_file {30 * MIB}\nactive_file {20 * MIB}\nslab_reclaimable {2 * MIB}"
        )
        self.write(
            folder,
            {
                "memory.max": limit,
                "memory.high": high,
                "memory.current": used + 52 * MIB,
                "memory.stat": stat,
                "memory.swap.current": 3 * MIB,
                "cpu.max": f"{int(cpus * 100000) if cpus else 'max'} 100000",
                "cpu.stat": f"usage_usec {int(cpu_seconds * 1e6)}\nnr_periods {throttled[1]}\n"
                f"nr_throttled {throttled[0]}\nthrottled_usec {throttled[0] * 50000}",
            },
        )

    def v1_memory(self, folder, limit=V1_UNLIMITED, used=100 * MIB, inherited=None):
        stat = (
            f"cache 1\nshmem 1\ninactive_file 1\nactive_file 1\n"
            f"hierarchical_memory_limit {inherited or limit}\ntotal_cache {58 * MIB}\n"
            f"total_shmem {8 * MIB}\ntotal_swap {3 * MIB}\n"
            f"total_inactive_file {30 * MIB}\ntotal_active_file {20 * MIB}"
        )
        self.write(
            folder,
            {
                "memory.limit_in_bytes": limit,
                "memory.usage_in_bytes": used + 50 * MIB,
                "memory.stat": stat,
            },
        )

    def v1_cpu(self, folder, cpus=None):
        self.write(
            folder,
            {
                "cpu.cfs_quota_us": int(cpus * 100000) if cpus else -1,
                "cpu.cfs_period_us": 100000,
                "cpu.stat": "nr_periods 0\nnr_throttled 0\nthrottled_time 0",
            },
        )

    def watch(self, **options):
        """Returns a function that takes the next snapshot, one second later each time."""
        system = Procfs()
        system.machine = lambda: self.machine
        options.setdefault("environment", {})
        self.collector = Collector(
            marker="test", system=system, root=str(self.root), clock=self.clock, **options
        )
        builder = SnapshotBuilder()

        def snapshot():
            self.clock.now += 1
            return builder.observe(self.collector.collect(30)).snapshot

        return snapshot
