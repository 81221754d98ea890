"""Unpacks packages into the cache.

A package's paths and links are never made on this machine: each file is kept under a number, beside
an index. So nothing that a package holds can lead outside its folder. None of its scripts is run.
"""

import json
import lzma
import os
import shutil
import subprocess
import tarfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from lionpy.build.debian.package import Package
from lionpy.build.debian.tree import ELF_MAGIC, Entry
from lionpy.messages import UserError, say
from lionpy.places import cache, locked, program, scratch
from lionpy.system.values import GIB, MIB, format_size

INDEX = "index.json"
UNPACKED_BYTES_MAX = 2 * GIB


def _path_of(name: str) -> str:
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if ".." in parts:
        raise ValueError(f"its path {name!r} leads upward")
    return "/" + "/".join(parts)


def _keep_file(tar: tarfile.TarFile, member: tarfile.TarInfo, kept: Path) -> dict[str, Any]:
    source = tar.extractfile(member)
    assert source
    with kept.open("wb") as file:
        file.write(start := source.read(len(ELF_MAGIC)))
        shutil.copyfileobj(source, file)
    os.utime(kept, (member.mtime, member.mtime))
    is_executable = bool(member.mode & 0o111)
    return {"content": kept.name, "is_elf": start == ELF_MAGIC, "is_executable": is_executable}


def _keep_members(tar: tarfile.TarFile, folder: Path) -> dict[str, dict[str, Any]]:
    """Return the fields of each one's Entry, by its path. Devices and pipes are passed over."""
    index: dict[str, dict[str, Any]] = {}
    total = 0
    for number, member in enumerate(tar):
        path = _path_of(member.name)
        if (total := total + member.size) > UNPACKED_BYTES_MAX:
            raise ValueError(f"it holds more than {format_size(UNPACKED_BYTES_MAX)}")
        if member.isdir():
            index[path] = {}
        elif member.issym():
            index[path] = {"target": member.linkname}
        elif member.islnk():
            if (other := _path_of(member.linkname)) not in index:
                raise ValueError(f"{path} is a hard link to a file that it lacks")
            index[path] = index[other]
        elif member.isfile():
            index[path] = _keep_file(tar, member, folder / str(number))
    return index


def _unpack(archive: Path, folder: Path) -> None:
    ar = program("ar", package="binutils")
    subprocess.run([ar, "x", archive], cwd=archive.parent, capture_output=True, check=False)
    folder.mkdir()
    try:
        if not (data := next(archive.parent.glob("data.tar*"), None)):
            raise ValueError("it is not a Debian package")
        with tarfile.open(data) as tar:
            (folder / INDEX).write_text(json.dumps(_keep_members(tar, folder)))
    except (ValueError, OverflowError, EOFError, tarfile.TarError, lzma.LZMAError, zlib.error) as e:
        raise UserError(f"could not unpack {archive.name}: {str(e).splitlines()[0]}") from None


def _folder_of(package: Package) -> Path:
    return cache("debian", "packages") / package.sha256


def fetch(packages: Sequence[Package]) -> None:
    """Download, check and unpack those that the cache lacks."""

    def lacking() -> list[Package]:
        return [each for each in packages if not _folder_of(each).is_dir()]

    if not lacking():
        return
    with locked(cache("debian", "packages")):
        if needed := lacking():
            size = sum(each.size for each in needed) / MIB
            say(f"downloading {len(needed)} of Debian's packages ({size:.1f} MiB)")
        for package in needed:
            with scratch() as work:
                _unpack(package.download(work), work / "files")
                (work / "files").rename(_folder_of(package))


def entries_of(package: Package) -> Iterator[tuple[str, Entry]]:
    """Of a package that has been fetched, by their paths from the root."""
    folder = _folder_of(package)
    for path, fields in json.loads((folder / INDEX).read_text()).items():
        content = {"content": folder / fields["content"]} if "content" in fields else {}
        yield path, Entry(**fields | content)
