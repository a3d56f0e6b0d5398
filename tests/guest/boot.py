"""Runs a command under a throwaway Linux kernel, where cgroups and the OOM killer are ours to use.

    python -m tests.guest.boot [--cgroup v1|v2] [--qemu] [--packages NAME] [--systemd] -- COMMAND...

The guest is Debian's user-mode-linux, with one CPU and 3 GiB. It sees this machine's files
read-only, has loopback as its only network, and can write to $HOME and $TMPDIR. Inside it,
`confine` puts a command under real limits, and $GUEST_DISKS names two empty disks of 1 GiB.

With --packages, the guest also has what `scripts/apt-unpack NAME` fetched, and can write anywhere,
as daemons expect to. What it writes is kept in its RAM. --systemd needs that, and cgroup v2.
"""

import argparse
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from .emulator import qemu_command

_MOUNT_CGROUPS = {
    "v2": "mount -t cgroup2 none /sys/fs/cgroup",
    "v1": """mount -t tmpfs none /sys/fs/cgroup
for c in memory cpu,cpuacct pids blkio; do
  mkdir /sys/fs/cgroup/$c; mount -t cgroup -o $c none /sys/fs/cgroup/$c
done""",
}
PACKAGES = Path(__file__).resolve().parents[2] / ".tools/packages"
# A chroot would not do, since a container's runtime has to call pivot_root again.
_MAKE_ROOT_WRITABLE = """
busybox insmod /usr/lib/uml/modules/*/kernel/fs/overlayfs/overlay.ko
busybox mount -t tmpfs none /mnt; mkdir /mnt/changes /mnt/work /mnt/root
busybox mount -t overlay -o lowerdir=/,upperdir=/mnt/changes,workdir=/mnt/work none /mnt/root
cd /mnt/root; busybox pivot_root . mnt; cd /
busybox mount -t tmpfs -o mode=755 none /run; rm -f /.dockerenv
"""
# Containers and Slurm need these too, and crun looks for each controller under its own name.
_MOUNT_OTHER_V1_CGROUPS = """
for c in cpu cpuacct; do ln -s cpu,cpuacct /sys/fs/cgroup/$c; done
for c in devices freezer; do
  mkdir /sys/fs/cgroup/$c; mount -t cgroup -o $c none /sys/fs/cgroup/$c
done
"""
# systemd looks for units only in this folder, so none of this machine's services can start.
_START_SYSTEMD = """
export SYSTEMD_UNIT_PATH=/run/units; mkdir $SYSTEMD_UNIT_PATH; cd $SYSTEMD_UNIT_PATH
cp /lib/systemd/system/dbus.{{socket,service}} .; systemd-sysusers
for name in sysinit basic; do printf '[Unit]\\nDefaultDependencies=no\\n' >$name.target; done
printf '[Unit]\\nWants=dbus.service\\nAfter=dbus.service\\n' >job.service
printf '[Service]\\nExecStart=/bin/bash {job}\\n' >>job.service
exec /lib/systemd/systemd --unit=job.service
"""


class DidNotBootError(Exception):
    pass


def user_mode_linux_command(scratch):
    """Returns the command that boots it, and the one with which it mounts the scratch folder."""
    library, source = scratch / "registers.so", Path(__file__).with_name("whole_registers.c")
    flags = ["-shared", "-fPIC", "-O2", "-Wall", "-Wextra", "-Werror"]
    subprocess.run(["cc", *flags, "-o", library, source, "-ldl"], check=True)
    boot = [
        *["env", f"LD_PRELOAD={library}"],
        *["linux.uml", "mem=3G", "root=/dev/root", "rootfstype=hostfs", "rootflags=/", "ro"],
        *[f"init={scratch}/init", f"uml_dir={scratch}", "con=null", "con0=null,fd:1"],
        *[f"ubd0={scratch}/disk0", f"ubd1={scratch}/disk1"],
    ]
    return boot, f"busybox mount -t hostfs -o {scratch} none {scratch}"


def run_in_guest(
    command, cgroup, timeout=1800, machine=user_mode_linux_command, packages=None, systemd=False
):
    """Returns the command's exit status and output."""
    with tempfile.TemporaryDirectory(prefix="guest-") as folder:
        scratch = Path(folder)
        (scratch / "home").mkdir()
        for name in ("disk0", "disk1"):
            with open(scratch / name, "wb") as disk:
                disk.truncate(2**30)
        boot, mount_scratch = machine(scratch)
        _write_init(scratch, mount_scratch, cgroup, command, packages, systemd)
        with open(scratch / "console", "w") as console:
            kernel = subprocess.Popen(
                boot,
                stdin=subprocess.DEVNULL,
                stdout=console,
                stderr=console,
                env=os.environ | {"TMPDIR": "/dev/shm"},  # Where the guest's RAM is kept.
                start_new_session=True,
            )
            try:
                with suppress(subprocess.TimeoutExpired):
                    kernel.wait(timeout)
            finally:
                if kernel.poll() is None:
                    os.killpg(kernel.pid, signal.SIGKILL)
                    kernel.wait()
        last_words = (scratch / "console").read_text(errors="replace")[-1500:]
        if not (scratch / "booted").exists():
            raise DidNotBootError(last_words)
        output = (scratch / "output").read_text(errors="replace")
        if not (scratch / "status").exists():
            return 124, f"{output}\nThe guest never finished:\n{last_words}"
        return int((scratch / "status").read_text()), output


def _write_init(scratch, mount_scratch, cgroup, command, packages, systemd):
    env = {name: value for name, value in os.environ.items() if name.isidentifier()} | {
        "HOME": f"{scratch}/home",
        "TMPDIR": f"{scratch}/home",
        "IN_GUEST": cgroup,
        "PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin:{Path(__file__).resolve().parent}",
    }
    variables = shlex.join(f"{name}={value}" for name, value in env.items())
    run = f'env -i {variables} GUEST_DISKS="$(ls /dev/ubd? /dev/vd?)" {shlex.join(command)}'
    job = scratch / "job"
    job.write_text(f"""cd {shlex.quote(os.getcwd())}
{run} </dev/null >{scratch}/output 2>&1
echo $? >{scratch}/status; sync
busybox poweroff -f
""")
    prepare_root, mount_cgroups = "", _MOUNT_CGROUPS[cgroup]
    if packages:
        # One folder at a time, since /bin and /lib are links here and folders in a package.
        link = 'for top in */; do cp -rsf "$PWD/$top." "/$top"; done'
        prepare_root = f"{_MAKE_ROOT_WRITABLE}cd {shlex.quote(str(PACKAGES / packages))} && {link}"
        mount_cgroups += _MOUNT_OTHER_V1_CGROUPS if cgroup == "v1" else ""
    init = scratch / "init"
    init.write_text(f"""#!/bin/bash
export PATH=/usr/sbin:/usr/bin:/sbin:/bin
{prepare_root}
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev 2>/dev/null
mkdir -p /dev/pts /dev/shm; mount -t devpts none /dev/pts; mount -t tmpfs -o size=400M none /dev/shm
ln -sfn /proc/self/fd /dev/fd
{mount_scratch}
{mount_cgroups}
busybox ip link set lo up; busybox hostname localhost
touch {scratch}/booted; sync
{_START_SYSTEMD.format(job=job) if systemd else f". {job}"}
""")
    init.chmod(0o700)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--cgroup", choices=list(_MOUNT_CGROUPS), default="v2")
    parser.add_argument("--qemu", action="store_true", help="several CPUs and pressure files")
    parser.add_argument("--packages", metavar="NAME", help="not with --qemu")
    parser.add_argument("--systemd", action="store_true", help="systemd is process 1")
    parser.add_argument("command", nargs="+")
    arguments = parser.parse_args()
    machine = qemu_command if arguments.qemu else user_mode_linux_command
    options = {"machine": machine, "packages": arguments.packages, "systemd": arguments.systemd}
    status, output = run_in_guest(arguments.command, arguments.cgroup, **options)
    print(output, end="")
    sys.exit(status)
