"""Names a program's files as entries of its bundle. docs/reference/formats.md lists the kinds."""

import os
import posixpath
from collections.abc import Iterable, Iterator
from pathlib import Path

from lionpy.build.debian.tree import Tree, is_within
from lionpy.build.linux.choosing import WRITABLE
from lionpy.build.linux.command import SOURCE
from lionpy.places import cache
from lionpy.system.bundle import RELEASE_TIME_S
from lionpy.system.linux_apps import HEADER

COMMAND, ROOT, SEED, LINKS = (
    HEADER.text(f"LINUX_{name}_ENTRY") for name in ("COMMAND", "ROOT", "SEED", "LINKS")
)


def _any_folder() -> Path:
    """A bundle takes a folder's time from a real one."""
    folder = cache("debian", "folder")
    if folder.stat().st_mtime != RELEASE_TIME_S:
        os.utime(folder, (RELEASE_TIME_S, RELEASE_TIME_S))
    return folder


def _entries(tree: Tree, path: str, folder: Path) -> Iterator[tuple[str, Path | bytes]]:
    entry, is_writable = tree.entries[path], is_within(path, *WRITABLE)
    if entry.target:
        yield LINKS + path, os.fsencode(entry.target)
        above = path
        while (above := posixpath.dirname(above)) != "/":
            yield LINKS + above, folder
        if posixpath.dirname(path) != "/" and not is_writable and not is_within(path, "/proc"):
            yield ROOT + path, b""  # for listings
    elif path != "/" and not is_within(path, "/proc"):
        name = (SEED if is_writable else ROOT) + path
        if is_within(path, SOURCE):
            name = path.removeprefix(SOURCE).lstrip("/")
        if entry.content is not None or not is_within(path, SOURCE):
            yield name, folder if entry.content is None else entry.content


def bundle_entries(tree: Tree, paths: Iterable[str], argv: list[str]) -> dict[str, Path | bytes]:
    """`argv` starts with the program's own path."""
    folder = _any_folder()
    entries: dict[str, Path | bytes] = dict.fromkeys((ROOT, SEED, LINKS), folder)
    for path in sorted(paths):
        entries.update(_entries(tree, path, folder))
    return entries | {COMMAND: b"".join(os.fsencode(word) + b"\0" for word in argv)}
