"""Debian's kernel under QEMU: far slower than user-mode-linux, but with more CPUs, and PSI."""

import shutil
import subprocess
from pathlib import Path

CPUS = 4
_CHECKOUT = Path(__file__).parents[2]
_KERNEL = _CHECKOUT / ".tools/guest-kernel"
_MODULES = (
    "virtio_ring virtio virtio_pci_legacy_dev virtio_pci_modern_dev virtio_pci "
    "netfs fscache 9pnet 9pnet_virtio 9p virtio_blk"
)


def qemu_command(scratch):
    """Returns the command that boots it, and the one with which it mounts the scratch folder."""
    if not shutil.which("qemu-system-x86_64"):
        subprocess.run([_CHECKOUT / "scripts/apt-install", "qemu-system-x86"], check=True)
    if not (_KERNEL / "initramfs/virtio_blk.ko").exists() or not (_KERNEL / "initrd").exists():
        _unpack_kernel()
    boot = [
        *["qemu-system-x86_64", "-accel", "tcg", "-cpu", "max", "-smp", str(CPUS), "-m", "3G"],
        *["-nographic", "-no-reboot", "-nic", "none"],
        *["-kernel", _KERNEL / "vmlinuz", "-initrd", _KERNEL / "initrd"],
        *["-append", f"console=ttyS0 quiet panic=-1 mitigations=off next={scratch}/init"],
        *["-virtfs", "local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap"],
        *["-virtfs", f"local,path={scratch},mount_tag=scratch,security_model=none"],
        *["-drive", f"file={scratch}/disk0,format=raw,if=virtio"],
        *["-drive", f"file={scratch}/disk1,format=raw,if=virtio"],
    ]
    return boot, f"mount -t 9p -o trans=virtio,version=9p2000.L,cache=loose scratch {scratch}"


def _unpack_kernel():
    """Also packs an initramfs that switches to this machine's files."""
    shutil.rmtree(_KERNEL, ignore_errors=True)
    root = _KERNEL / "initramfs"
    (root / "new").mkdir(parents=True)
    (root / "init").write_text(f"""#!/busybox sh
for m in {_MODULES}; do /busybox insmod /$m.ko; done
/busybox mount -t 9p -o trans=virtio,version=9p2000.L,cache=loose,msize=512000,ro host /new
exec /busybox switch_root /new $next
""")
    (root / "init").chmod(0o755)
    script = f"""
apt-get download -qq $(apt-cache depends linux-image-amd64 | awk '/Depends/{{print $2}}')
dpkg -x *.deb kernel; cp kernel/boot/vmlinuz-* vmlinuz; cp $(command -v busybox) initramfs
for m in {_MODULES}; do find kernel -name $m.ko -exec cp {{}} initramfs ';'; done
rm -r *.deb kernel; cd initramfs; find . | busybox cpio -o -H newc >../initrd
"""
    subprocess.run(["sh", "-ec", script], cwd=_KERNEL, check=True, capture_output=True)
