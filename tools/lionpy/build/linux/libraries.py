"""Finds the libraries that a program will load, as its dynamic loader will on the board."""

import copy
import posixpath
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Self

from lionpy.build.debian.tree import Tree
from lionpy.build.linux.binary import (
    Binary,
    ForeignError,
    ProgramError,
    check_placeable,
    read_binary,
)
from lionpy.build.linux.command import current_folder

GLIBC_LOADER, MUSL_LOADER = "/lib/ld-linux-aarch64.so.1", "/lib/ld-musl-aarch64.so.1"
LOADER_PACKAGES = {GLIBC_LOADER: "libc6", MUSL_LOADER: "musl"}
GLIBC_FOLDERS = ["/lib/aarch64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/lib", "/usr/lib"]
MUSL_FOLDERS_FILE = "/etc/ld-musl-aarch64.path"
MUSL_FOLDERS = ["/lib", "/usr/local/lib", "/usr/lib"]
UNWINDER = "libgcc_s.so.1"  # glibc opens it to cancel a thread
_PART_OF_MUSL = re.compile(r"lib(c|pthread|rt|m|dl|util|xnet)\.")


class _Found(NamedTuple):
    path: str  # as it was looked for
    binary: Binary
    inherited: list[str]  # the folders that the files which led to it pass on


def _expanded(folders: list[str], path: str) -> list[str]:
    values = {"ORIGIN": posixpath.dirname(path), "LIB": GLIBC_FOLDERS[0][1:], "PLATFORM": "aarch64"}
    name = re.compile(r"\$\{?(ORIGIN|LIB|PLATFORM)\b\}?")
    return [name.sub(lambda found: values[found[1]], each) for each in folders]


class Libraries:
    """A program, and what it has loaded so far."""

    def __init__(self, tree: Tree, path: str, program: Binary, env: Mapping[str, str]) -> None:
        self._tree, self._is_musl = tree, program.interpreter == MUSL_LOADER
        self._program = _Found(tree.resolve(path), program, [])
        self._names: set[str] = set()
        self.binaries = {self._program.path: program}  # by their canonical paths
        self.used = {path}  # every path that the board must be able to follow
        named = re.split("[:;]", folders) if (folders := env.get("LD_LIBRARY_PATH")) else []
        self._named_folders = _expanded(named, self._program.path)
        self._usual_folders = self._musl_folders() if self._is_musl else GLIBC_FOLDERS
        if program.interpreter:
            self._load_interpreter(program.interpreter)
            preloaded = re.findall(r"[^: ]+", env.get("LD_PRELOAD", ""))
            self._load_needs(self._program, [*preloaded, *program.needed])
            if not self._is_musl and self._search(UNWINDER, self._program):
                self._load_needs(self._program, [UNWINDER])

    def _musl_folders(self) -> list[str]:
        file = self._tree.file_at(MUSL_FOLDERS_FILE)
        if not file or not isinstance(file.content, Path):
            return MUSL_FOLDERS
        self.used.add(MUSL_FOLDERS_FILE)
        return re.findall(r"[^:\n]+", file.content.read_text(errors="replace"))

    def _read(self, path: str) -> Binary | None:
        file = self._tree.file_at(path)
        if not file or not isinstance(file.content, Path):
            return None
        try:
            return read_binary(self._tree.resolve(path), file.content)
        except ForeignError:
            return None

    def _add(self, path: str, binary: Binary) -> None:
        canonical = self._tree.resolve(path)
        check_placeable(canonical, binary)
        if not binary.is_movable:
            raise ProgramError(f"{canonical} is not a shared library", "link it with -shared")
        self.binaries[canonical] = binary
        self.used.add(path)
        self._names.add(binary.soname)

    def _load_interpreter(self, path: str) -> None:
        path = posixpath.join(current_folder(self._tree), path)
        if not (loader := self._read(path)):
            what = f"{self._program.path} needs the loader {path}, which the app lacks"
            raise ProgramError(what, f"link it statically, or with the loader {GLIBC_LOADER}")
        self._add(path, loader)

    def _passed_on(self, user: _Found) -> list[str]:
        """glibc searches a RUNPATH only for the file's own needs, and then ignores its RPATH."""
        binary = user.binary
        own = (binary.runpath if self._is_musl else []) if binary.runpath else binary.rpath
        return [*_expanded(own, user.path), *user.inherited]

    def _search(self, name: str, user: _Found) -> _Found | None:
        passed_on, runpath = self._passed_on(user), _expanded(user.binary.runpath, user.path)
        if self._is_musl:
            folders = [*self._named_folders, *passed_on]
        else:
            folders = [*([] if runpath else passed_on), *self._named_folders, *runpath]
        paths = [posixpath.join(folder, name) for folder in (*folders, *self._usual_folders)]
        for path in _expanded([name], user.path) if "/" in name else paths:
            path = posixpath.join(current_folder(self._tree), path)
            if binary := self._read(path):
                return _Found(path, binary, passed_on)
        return None

    def _lack_of(self, name: str, user: _Found) -> ProgramError:
        what = f"{self._tree.resolve(user.path)} needs the library {name}"
        for path in (each for each in self._tree.entries if posixpath.basename(each) == name):
            if self._read(path):
                fix = f'add env = {{ LD_LIBRARY_PATH = "{posixpath.dirname(path)}" }}'
                return ProgramError(f"{what}, and will not look for it at {path}", fix)
        fix = "add the package that has it to `packages`, or put one for arm64 in `source`"
        return ProgramError(f"{what}, which the app lacks", fix)

    def _load_needs(self, first: _Found, names: list[str]) -> None:
        """Breadth first, since the first file to ask for a name decides which file it means."""
        waiting = [(name, first) for name in names]
        for name, user in waiting:
            if name in self._names or (self._is_musl and _PART_OF_MUSL.match(name)):
                continue
            if not (found := self._search(name, user)):
                raise self._lack_of(name, user)
            self._names.add(name)
            self._add(found.path, found.binary)
            waiting += [(each, found) for each in found.binary.needed]

    def with_plugin(self, path: str) -> Self:
        """As if the program had opened the file, if that is a library. This stays as it is."""
        binary = self._read(path) if self._program.binary.interpreter else None
        if not binary or not binary.is_library or path in self.binaries:
            return self
        more = copy.copy(self)
        more.binaries, more.used, more._names = (
            dict(self.binaries),
            set(self.used),
            set(self._names),
        )
        more._add(path, binary)
        more._load_needs(_Found(path, binary, self._passed_on(self._program)), binary.needed)
        more._names = self._names  # The next plugin may be opened without this one.
        return more
