"""Third-party source: downloaded once, checked against sources.lock, and kept in the cache."""

import functools
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from lionpy.messages import UserError, say
from lionpy.places import ROOT, cache, locked, program, scratch

SNAPSHOT_ARCHIVE = "https://snapshot.debian.org"

Pin = dict[str, str]


class UnavailableError(UserError):
    """No server gave the file. One that gave the wrong file is another matter."""


@functools.cache
def _pins() -> dict[str, Pin]:
    return tomllib.loads((ROOT / "sources.lock").read_text())


@functools.cache
def _apt_sources() -> str:
    if not shutil.which("apt-get"):
        return ""
    command = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def debian_mirrors(archive: str = "debian") -> list[str]:
    """The archive "debian-security" is beside a mirror, unless apt knows it elsewhere."""
    ending = archive.removeprefix("debian")
    if named := os.environ.get("LIONPY_DEBIAN_MIRROR"):
        return [named.rstrip("/") + ending]
    own, main = (
        re.findall(rf"^(https?://\S+/{name})/$", _apt_sources(), re.MULTILINE)
        for name in (archive, "debian")
    )
    return list(dict.fromkeys([*own, *(mirror + ending for mirror in main)]))


def _get_from_pypi(name: str, pin: Pin, folder: Path) -> None:
    command = [
        sys.executable,
        "-m",
        "pip",
        "download",
        "--no-deps",
    ]
    project = pin["pypi"].partition("-")[0]
    form = "--only-binary" if pin["pypi"].endswith(".whl") else "--no-binary"
    # pip runs a source archive's setup.py, so it must check the hash itself before that.
    requirement = f"{project}=={pin['version']} --hash=sha256:{pin['sha256']}\n"
    (folder / "requirement.txt").write_text(requirement)
    command += [form, project, "--require-hashes", "--requirement", "requirement.txt"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise UserError(f"could not download {name} with pip ({done.stderr.splitlines()[-1]})")


def _obtain(name: str, pin: Pin, work: Path) -> Path:
    from lionpy.download import check_sha256, download, untar  # slow to import

    archive = work / Path(pin.get("pool") or pin["pypi"]).name
    if "pypi" in pin:
        _get_from_pypi(name, pin, work)
    else:
        snapshot = os.environ.get("LIONPY_DEBIAN_SNAPSHOT", SNAPSHOT_ARCHIVE)
        urls = [f"{mirror}/pool/main/{pin['pool']}" for mirror in debian_mirrors()]
        try:
            download(archive.name, [*urls, f"{snapshot}/file/{pin['sha1']}"], archive)
        except UserError as error:
            raise UnavailableError(error) from None
    check_sha256(archive.name, archive, pin["sha256"])

    tree = work / "tree"
    tree.mkdir()
    members = [f"{pin['folder']}/{each}" for each in pin.get("only", "").split()]
    if archive.suffix == ".whl":
        shutil.unpack_archive(archive, tree, "zip")
    elif archive.suffix == ".deb":
        subprocess.run([program("ar", package="binutils"), "x", archive], cwd=work, check=True)
        untar(archive.name, work / "data.tar.xz", tree, [f"./{each}" for each in members])
    else:
        untar(archive.name, archive, tree, members)
    return tree


def _place_of(name: str) -> Path:
    return cache("sources") / f"{name}-{_pins()[name]['sha256'][:12]}"


def unpacked(name: str) -> Path:
    """Return the tree of a pinned archive, as it was downloaded."""
    pin, tree = _pins()[name], _place_of(name)
    if not tree.is_dir():
        with locked(cache("sources")), scratch() as work:
            if not tree.is_dir():
                say(f"downloading {name} {pin['version']}")
                _obtain(name, pin, work).rename(tree)
    return tree


def choose_pin(name: str) -> str:
    """Return `name`, or its second choice if it cannot be had."""
    second = _pins()[name].get("second_choice")
    if not second or _place_of(name).is_dir():
        return name
    # Without this note, every build would wait for the servers again.
    failed = cache("sources") / f"{_place_of(name).name}.unavailable"
    if not failed.exists():
        try:
            unpacked(name)
        except UnavailableError as error:
            say(str(error))
            unpacked(second)  # If this fails too, the network is down, and nothing is noted.
            failed.touch()
        else:
            return name
    wanted, used = _pins()[name], _pins()[second]
    say(
        f"warning: building with {name} {used['version']}, since {wanted['version']} could not be"
        f" downloaded. {used['drawback']} To try again, remove {failed}"
    )
    return second


def pinned_folder(name: str) -> str:
    """The part of the tree that we use."""
    return _pins()[name]["folder"]
