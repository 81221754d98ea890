"""Debian's arm64 packages, unpacked in the cache. apt checks them against Debian's signature."""

import functools
import re
import subprocess
import zlib
from pathlib import Path

from lionpy.build.sources import debian_mirrors
from lionpy.messages import UserError, say
from lionpy.places import cache, locked, program, scratch

SUITE = "trixie"  # Its MicroPython is the release that lionpy is built from.
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
KERNEL = "linux-image-cloud-arm64"
CPYTHON = "python3.13"
PROGRAMS = ["busybox-static", "nginx", "micropython", "iperf3", f"{CPYTHON}-minimal"]
LIBRARIES = """
    libc6 libc6-dev linux-libc-dev libcrypt1 libpcre2-8-0 libssl3t64 zlib1g libzstd1 libffi8
    libmbedcrypto16 libmbedtls21 libmbedx509-7 libiperf0 libsctp1 libgcc-s1 libexpat1
    libpython3.13-minimal libpython3.13-stdlib libsqlite3-0
""".split()


def _run(folder: Path, *command: str | Path) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise UserError(f"{command[0]} failed: {done.stderr.strip()}")
    return done.stdout


def _download(work: Path) -> None:
    """With an apt of its own, which leaves the machine's lists and packages as they are."""
    if not (mirrors := debian_mirrors()):
        raise UserError("apt knows no Debian mirror; name one in LIONPY_DEBIAN_MIRROR")
    (work / "lists/partial").mkdir(parents=True)
    (work / "sources.list").write_text(f"deb [signed-by={KEYRING}] {mirrors[0]} {SUITE} main\n")
    settings = {
        "Dir::Etc::SourceList": work / "sources.list",
        "Dir::Etc::SourceParts": "/dev/null",
        "Dir::State": work,
        "Dir::State::status": "/dev/null",
        "Dir::Cache": work,
        "APT::Architecture": "arm64",
        "APT::Architectures": "arm64",
        "Acquire::Languages": "none",
    }
    options = [f"-o{name}={value}" for name, value in settings.items()]
    apt_get = [program("apt-get", package="apt"), *options]
    _run(work, *apt_get, "--error-on=any", "update")
    kernel = re.findall(r"Depends: (\S+)", _run(work, "apt-cache", *options, "depends", KERNEL))
    _run(work, *apt_get, "download", *kernel, *PROGRAMS, *LIBRARIES)


@functools.cache
def debian_tree() -> Path:
    """Remove it to get Debian's present versions."""
    wanted = zlib.crc32(" ".join([*PROGRAMS, *LIBRARIES]).encode())
    tree = cache("bench") / f"debian-{SUITE}-arm64-{wanted:08x}"
    with locked(tree.parent), scratch() as work:
        if not tree.is_dir():
            say(f"downloading the Linux guest's packages from Debian {SUITE}")
            _download(work)
            versions = ""
            for package in sorted(work.glob("*.deb")):
                _run(work, "dpkg-deb", "--extract", package, "tree")
                versions += _run(work, "dpkg-deb", "--show", package)
            (work / "tree/versions").write_text(versions)
            (work / "tree").rename(tree)
    return tree


def versions() -> dict[str, str]:
    """Of the kernel and the programs."""
    listed = dict(line.split() for line in (debian_tree() / "versions").read_text().splitlines())
    return {name: version for name, version in listed.items() if name not in LIBRARIES}
