"""A file system in memory, as packages would install it."""

import posixpath
from pathlib import Path
from typing import NamedTuple

ELF_MAGIC = b"\x7fELF"
LINKS_FOLLOWED_MAX = 40  # as on Linux
# Every Debian system has these, though no package but its very base brings them.
BASE_LINKS = {"/bin": "usr/bin", "/sbin": "usr/sbin", "/lib": "usr/lib", "/var/run": "/run"}


class Entry(NamedTuple):
    """A file, a symbolic link, or with neither field a folder."""

    content: Path | bytes | None = None
    target: str = ""
    is_elf: bool = False
    is_executable: bool = False

    @property
    def is_folder(self) -> bool:
        return self.content is None and not self.target


FOLDER = Entry()


def is_within(path: str, *folders: str) -> bool:
    return any(f"{path}/".startswith(f"{folder}/") for folder in folders)


class Tree:
    """Its paths are whole and canonical: no folder of one is a link."""

    def __init__(self) -> None:
        self.entries = {"/": FOLDER}
        for path, target in BASE_LINKS.items():
            self.add(path, Entry(target=target))
            self.add(self.resolve(path), FOLDER)

    def walk(self, path: str) -> tuple[str, list[str]]:
        """Return where a path leads, which need not exist, and the links on the way there.

        Links that go round in a circle lead to one of themselves.
        """
        here, links = "/", list[str]()
        parts = path.split("/")[::-1]
        while parts:
            here = posixpath.normpath(posixpath.join(here, parts.pop()))
            if target := self.entries.get(here, FOLDER).target:
                if len(links) == LINKS_FOLLOWED_MAX:
                    break
                links.append(here)
                parts += target.split("/")[::-1]
                here = "/" if target.startswith("/") else posixpath.dirname(here)
        return here, links

    def resolve(self, path: str) -> str:
        return self.walk(path)[0]

    def file_at(self, path: str) -> Entry | None:
        entry = self.entries.get(self.resolve(path), FOLDER)
        return None if entry.content is None else entry

    def _make_folders(self, path: str) -> None:
        if path not in self.entries or not self.entries[path].is_folder:
            self._make_folders(posixpath.dirname(path))
            self.entries[path] = FOLDER

    def add(self, path: str, entry: Entry) -> str:
        """It replaces what is there, but a folder follows a link, as in dpkg. Return its path."""
        if entry.is_folder:
            self._make_folders(path := self.resolve(path))
            return path
        folder, name = posixpath.split(path)
        if not name:
            return path
        path = posixpath.join(self.add(folder, FOLDER), name)
        if path in self.entries and self.entries[path].is_folder:
            self.entries = {p: each for p, each in self.entries.items() if not is_within(p, path)}
        self.entries[path] = entry
        return path
