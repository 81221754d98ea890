"""The guest's kernel, and an initramfs that holds only what one job needs."""

import lzma
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from bench.linux.packages import debian_tree
from lionpy.build.variant import WARNINGS, compiler
from lionpy.places import program

LIBRARIES = "usr/lib/aarch64-linux-gnu"
READY = "the job has started"
# Every check and every hardening that can be turned off is.
KERNEL_OPTIONS = (
    "console=ttyAMA0 quiet panic=-1 mitigations=off nokaslr init_on_alloc=0 hardened_usercopy=off"
    " randomize_kstack_offset=off audit=0 lsm=capability cgroup_disable=memory psi=0 nowatchdog"
    " ipv6.disable=1 cryptomgr.notests kvm-arm.mode=none"
)
NETWORK_MODULES = ["virtio_mmio", "virtio-rng", "failover", "net_failover", "virtio_net"]
INIT = """#!/bin/busybox sh
set -e
/bin/busybox mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t devtmpfs dev /dev
stty -echo
for module in {modules}; do insmod /$module.ko; done
echo pfifo_fast > /proc/sys/net/core/default_qdisc
echo max > /sys/class/net/eth0/queues/tx-0/byte_queue_limits/limit_min
echo 4194304 > /proc/sys/net/core/rmem_default
ulimit -n 32768
ip address add {address}/24 dev eth0
ip link set eth0 up
{script}
echo {ready}
{foreground}
"""


class Job(NamedTuple):
    programs: list[str]  # of Debian's
    script: str  # It must leave its servers running, and return.
    modules: tuple[str, ...] = ()
    foreground: str = "exec sh"  # has the console
    has_libraries: bool = False  # Its root holds whole packages, with all that they need.


def kernel() -> Path:
    return next(debian_tree().glob("boot/vmlinuz-*"))


def compile_program(source: Path, output: Path) -> None:
    libraries = debian_tree() / LIBRARIES
    linker = program("ld.lld-19", "ld.lld", package="lld-19")
    command = [compiler(), "--target=aarch64-linux-gnu", "-mcpu=cortex-a53", "-O2", *WARNINGS]
    command += ["-D_GNU_SOURCE", f"--sysroot={debian_tree()}", f"--ld-path={linker}"]
    command += ["-nostdlib", "-no-pie", str(source), "-o", str(output)]
    command += [str(libraries / name) for name in ("crt1.o", "libc.so.6")]
    subprocess.run(command, check=True)


def add_libraries(elf: Path, root: Path) -> None:
    command = [program("readelf", package="binutils"), "--dynamic", str(elf)]
    listed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    for name in re.findall(r"\(NEEDED\).*\[(.+)\]", listed):
        if not (copy := root / "lib" / name).exists():
            shutil.copy(debian_tree() / LIBRARIES / name, copy)
            add_libraries(copy, root)


def write_initramfs(root: Path, job: Job, address: str) -> Path:
    """`root` holds the job's own files, with its programs in bin."""
    tree = debian_tree()
    for folder in ("bin", "lib", "proc", "sys", "dev", "tmp", "disk"):
        (root / folder).mkdir(exist_ok=True)
    for name in ("busybox", *job.programs):
        shutil.copy(next(tree.glob(f"usr/*bin/{name}")), root / "bin")
    if not job.has_libraries:
        shutil.copy(tree / LIBRARIES / "libgcc_s.so.1", root / "lib")  # loaded to cancel a thread
        for elf in (root / "bin").iterdir():
            add_libraries(elf, root)
    modules = [*NETWORK_MODULES, *job.modules]
    packed = {path.name: path for path in tree.glob("usr/lib/modules/**/*.ko.xz")}
    for name in modules:
        (root / f"{name}.ko").write_bytes(lzma.decompress(packed[f"{name}.ko.xz"].read_bytes()))
    fields = job._asdict() | {"modules": " ".join(modules), "address": address, "ready": READY}
    (root / "init").write_text(INIT.format(**fields))
    (root / "init").chmod(0o755)

    names = "\n".join(str(path.relative_to(root)) for path in sorted(root.rglob("*")))
    command = [program("cpio", package="cpio"), "--create", "--format=newc", "--quiet"]
    with (archive := root.with_name("initramfs")).open("wb") as output:
        subprocess.run(command, cwd=root, input=names.encode(), stdout=output, check=True)
    return archive
