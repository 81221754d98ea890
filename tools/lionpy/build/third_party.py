"""Reads third_party/NAME/, which says how one dependency is built.

See docs/internals/dependencies.md.
"""

import functools
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from lionpy.build.patches import patched, series
from lionpy.build.sources import choose_pin, pinned_folder, unpacked
from lionpy.messages import UserError
from lionpy.places import ROOT

THIRD_PARTY = ROOT / "third_party"


@dataclass(frozen=True)
class Dependency:
    """The keys of a build.toml. Files and folders are named from the top of its source."""

    name: str
    archive: str  # its name in sources.lock, which several dependencies may share
    files: dict[str, list[str]] = field(default_factory=dict)  # lists of patterns, by purpose
    include: list[str] = field(default_factory=list)
    defines: list[str] = field(default_factory=list)
    own_flags: list[str] = field(default_factory=list)  # for all its files, and no others
    file_flags: dict[str, list[str]] = field(default_factory=dict)
    borrowed_patches: list[str] = field(default_factory=list)  # ARCHIVE/FILE; before our own

    @property
    def folder(self) -> Path:
        return THIRD_PARTY / self.name

    @property
    def top(self) -> Path:
        return source(self.archive)

    @property
    def patches(self) -> list[Path]:
        borrowed = (entry.partition("/") for entry in self.borrowed_patches)
        theirs = [source(archive) / file for archive, _, file in borrowed]
        return [*theirs, *series(self.folder / "patches")]

    @property
    def flags(self) -> list[str]:
        """For its own files, and for all code that includes its headers."""
        folders = [f"-isystem{self.top / each}" for each in self.include]
        return [*folders, *(f"-D{each}" for each in self.defines)]

    def _matches(self, pattern: str) -> list[Path]:
        if not (found := sorted(self.top.glob(pattern))):
            raise UserError(f"{self.folder}/build.toml names {pattern}, which matches no file")
        return found

    def sources(self, purpose: str = "compiled") -> list[Path]:
        return [path for pattern in self.files[purpose] for path in self._matches(pattern)]

    def sources_for(self, processor: str) -> list[Path]:
        """The files for every processor, and those listed under this one's name."""
        purposes = [each for each in ("compiled", processor) if each in self.files]
        return [path for purpose in purposes for path in self.sources(purpose)]

    def flags_by_file(self) -> dict[Path, list[str]]:
        patterns = self.file_flags.items()
        return {path: flags for pattern, flags in patterns for path in self._matches(pattern)}


@functools.cache
def dependencies() -> dict[str, Dependency]:
    found = {}
    for path in sorted(THIRD_PARTY.glob("*/build.toml")):
        name = path.parent.name
        keys = tomllib.loads(path.read_text())
        found[name] = Dependency(name, keys.pop("archive", name), **keys)
    return found


@functools.cache
def source(archive: str) -> Path:
    """Return the folder of a pinned source, with all its patches applied."""
    sharing = [each for each in dependencies().values() if each.archive == archive]
    pin = choose_pin(archive)
    tree, folder = unpacked(pin), pinned_folder(pin)
    if patches := [patch for each in sharing for patch in each.patches]:
        tree = patched(tree, folder, patches)
    return tree / folder
