"""A download's files, on their way into the cache."""

import os
from pathlib import Path
from typing import IO

from lionpy.system.dependencies.keys import is_inner_path
from lionpy.system.files import BUNDLE_BYTES_MAX, BUNDLE_ENTRIES_MAX
from lionpy.system.values import MIB, format_size


class DependencyError(Exception):
    """It holds what is wrong, and then the fix."""


def copy_at_most(source: IO[bytes], target: Path, room: int) -> int:
    """Return the room that is left."""
    with target.open("wb") as file:
        while piece := source.read(MIB):
            if (room := room - len(piece)) < 0:
                what = f"it is larger than the limit of {format_size(BUNDLE_BYTES_MAX)}"
                raise DependencyError(what, "keep large files on a disk")
            file.write(piece)
    return room


class Tree:
    """Only plain files are written, and only inside the folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.links: list[str] = []
        self._room = BUNDLE_BYTES_MAX
        self._count = 0
        folder.mkdir()

    def add(self, name: str, data: IO[bytes] | None) -> None:
        if not is_inner_path(name):
            raise DependencyError(f"it has a file outside its folder, {name!r}", "do not use it")
        self._count += 1
        if self._count > BUNDLE_ENTRIES_MAX:
            raise DependencyError(f"it has over {BUNDLE_ENTRIES_MAX} files", "choose a smaller one")
        if data is None:
            self.links.append(name)
            return
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        self._room = copy_at_most(data, self.folder / name, self._room)

    @property
    def top(self) -> Path:
        """A lone top folder such as NAME-1.0, which could not be imported, is passed through."""
        inside = list(self.folder.iterdir())
        if len(inside) == 1 and inside[0].is_dir() and not inside[0].name.isidentifier():
            return inside[0]
        return self.folder

    def choose(self, part: str | None) -> Path:
        top = self.top
        chosen = top / part if part and os.path.exists(top / part) else self.folder / (part or top)
        if not os.path.exists(chosen):
            names = ", ".join(sorted(path.name for path in top.iterdir())[:20])
            raise DependencyError(f'it has no part "{part}"', f"choose from: {names}")
        for link in self.links:
            if (self.folder / link).is_relative_to(chosen):
                fix = 'take only what you need, with part = "PATH"'
                raise DependencyError(f"it holds {link}, which is a link or a device", fix)
        return chosen
