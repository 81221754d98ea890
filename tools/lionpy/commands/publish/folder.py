"""The folder that is served. At every moment, it holds an index and all the files that it lists."""

import contextlib
import fcntl
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from lionpy.commands.publish.index import INDEX_NAME, Entry, format_index, parse_index
from lionpy.messages import UserError


class Folder:
    def __init__(self, path: Path, descriptor: int) -> None:
        self._path = path
        self._descriptor = descriptor
        index = path / INDEX_NAME
        try:
            self.entries = parse_index(index.read_bytes()) if index.exists() else []
        except ValueError:
            fix = "name another folder, or remove it and publish everything again"
            raise UserError(f"{index} is damaged, or is not an index of updates; {fix}") from None

    def _write(self, name: str, data: bytes) -> None:
        path, unfinished = self._path / name, self._path / ".unfinished"
        try:
            with unfinished.open("wb") as file:
                file.write(data)
                file.flush()
                # A server tells that a file has changed by its size and its time, in whole seconds.
                least_s = int(path.stat().st_mtime) + 1 if path.exists() else 0
                if unfinished.stat().st_mtime < least_s:
                    os.utime(unfinished, (least_s, least_s))
                os.fsync(file.fileno())
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)
        os.fsync(self._descriptor)

    def change_to(self, entries: list[Entry], new_files: Mapping[str, bytes]) -> None:
        index = format_index(entries)
        for name, data in new_files.items():
            self._write(name, data)
        self._write(INDEX_NAME, index)
        for name in {each.file for each in self.entries} - {each.file for each in entries}:
            (self._path / name).unlink(missing_ok=True)
        self.entries = entries


@contextlib.contextmanager
def open_folder(path: Path) -> Iterator[Folder]:
    """Another command that publishes there waits its turn."""
    path.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield Folder(path, descriptor)
    finally:
        os.close(descriptor)
