"""Debian's arm64 packages, unpacked in the cache. apt checks them against Debian's signature."""

import functools
from pathlib import Path

from lionpy.build.debian.apt import updated_apt
from lionpy.build.debian.installing import VERSIONS_FILE, installed
from lionpy.build.debian.lock import Closure, read_lock, write_lock
from lionpy.build.debian.package import Package
from lionpy.build.debian.unpacking import fetch
from lionpy.places import cache

LOCKED_APP = "app0"
KERNEL = "linux-image-cloud-arm64"
CPYTHON = "python3.13"
PROGRAMS = ["busybox-static", "nginx", "micropython", "iperf3", f"{CPYTHON}-minimal"]
LIBRARIES = """
    libc6 libc6-dev linux-libc-dev libcrypt1 libpcre2-8-0 libssl3t64 zlib1g libzstd1 libffi8
    libmbedcrypto16 libmbedtls21 libmbedx509-7 libiperf0 libsctp1 libgcc-s1 libexpat1
    libpython3.13-minimal libpython3.13-stdlib libsqlite3-0
""".split()


@functools.cache
def debian_tree() -> Path:
    """Remove it to get Debian's present versions."""
    return installed([KERNEL, *PROGRAMS, *LIBRARIES], with_dependencies=("linux-image-",))


def lock_file(server: str) -> Path:
    """Both sides install a server from it. Remove it to get Debian's present versions."""
    return cache("bench") / f"{server}.lock"


def locked_packages(server: str) -> list[Package]:
    """It downloads whatever the cache lacks."""
    if not (path := lock_file(server)).exists():
        with updated_apt() as apt:
            write_lock(path, {LOCKED_APP: Closure(named=[server], packages=apt.closure([server]))})
    fetch(packages := read_lock(path)[LOCKED_APP].packages)
    return packages


def versions() -> dict[str, str]:
    """Of the kernel and the programs."""
    listed = dict(line.split() for line in (debian_tree() / VERSIONS_FILE).read_text().splitlines())
    return {name: version for name, version in listed.items() if name not in (KERNEL, *LIBRARIES)}
