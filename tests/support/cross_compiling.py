"""Builds programs for Linux on arm64, with clang and Debian's own libraries."""

import functools
import subprocess

from lionpy.build.debian.installing import installed
from lionpy.build.variant import compiler
from lionpy.places import program

PACKAGES = ["libc6", "libc6-dev", "linux-libc-dev", "libgcc-s1", "libgcc-14-dev"]
PACKAGES += ["musl", "musl-dev"]


@functools.cache
def sysroot():
    """The first call on a machine downloads it."""
    return installed(PACKAGES)


def clang_for_linux(*arguments):
    linker = program("ld.lld-19", "ld.lld", package="lld-19")
    command = [compiler(), "--target=aarch64-linux-gnu", "-mcpu=cortex-a53", f"--ld-path={linker}"]
    subprocess.run([*command, "-Qunused-arguments", *arguments], check=True)


def compile_for_linux(source, output, *flags, libc="glibc"):
    """By default, a dynamic PIE. `flags` may say -static, -static-pie, -no-pie or -shared."""
    top = sysroot()
    options = [f"--sysroot={top}", f"--gcc-toolchain={top}/usr", "-O2", "-g", "-fPIC"]
    if libc == "musl":
        folder = top / "usr/lib/aarch64-linux-musl"
        options += ["-nostdlibinc", f"-isystem{top}/usr/include/aarch64-linux-musl"]
        options += [f"-B{folder}", f"-L{folder}", "--unwindlib=none"]
        if not {"-static", "-static-pie", "-shared"} & set(flags):
            options += ["-Wl,--dynamic-linker=/lib/ld-musl-aarch64.so.1"]
    clang_for_linux(*options, source, "-o", output, *flags)
    return output
