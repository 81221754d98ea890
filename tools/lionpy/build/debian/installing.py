"""Lays packages out in a folder of this machine, as a compiler's sysroot or a guest's files."""

import hashlib
import posixpath
import shutil
from collections.abc import Sequence
from pathlib import Path

from lionpy.build.debian.apt import RELEASE, ResolutionError, updated_apt
from lionpy.build.debian.package import Package
from lionpy.build.debian.tree import Tree
from lionpy.build.debian.unpacking import entries_of, fetch
from lionpy.messages import UserError, say
from lionpy.places import cache, locked, scratch

VERSIONS_FILE = "versions"


def install(packages: Sequence[Package], top: Path) -> None:
    """`top` must not exist. Each link is made relative, so that none leads out of it."""
    fetch(packages)
    tree = Tree()
    for package in packages:
        for path, entry in entries_of(package):
            tree.add(path, entry)
    for path, entry in sorted(tree.entries.items()):
        place = top / path[1:]
        if entry.target:
            place.symlink_to(posixpath.relpath(tree.resolve(path), posixpath.dirname(path)))
        elif isinstance(entry.content, Path):
            shutil.copy2(entry.content, place)
            place.chmod(0o755 if entry.is_executable else 0o644)
        else:
            place.mkdir()


def installed(names: Sequence[str], with_dependencies: tuple[str, ...] = ()) -> Path:
    """A folder of the cache with these packages, and those of their dependencies whose names so
    start. Its file `versions` lists them. Remove the folder to get Debian's current versions."""
    digest = hashlib.sha256(ascii((sorted(names), with_dependencies)).encode()).hexdigest()
    top = cache("debian", "installed") / digest[:12]
    with locked(top.parent):
        if top.is_dir():
            return top
        say(f"resolving {', '.join(names)} in {RELEASE}")
        try:
            with updated_apt() as apt:
                closure = apt.closure(names)
        except ResolutionError as error:
            raise UserError(error.args[0]) from None
        packages = [p for p in closure if p.name in names or p.name.startswith(with_dependencies)]
        with scratch() as work:
            install(packages, work / "top")
            versions = "".join(f"{each.name} {each.version}\n" for each in packages)
            (work / "top" / VERSIONS_FILE).write_text(versions)
            (work / "top").rename(top)
    return top
