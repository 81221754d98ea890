"""Keeps an uploaded file until its handler has run: in memory, or else on a disk."""

import errno
import os

import _lions_app
import machine
from microdot.microdot import HTTPException

import lions
from lions import _heap, fs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable
    from typing import Any

_STEP_BYTES = 32768  # between looks at the heap, which cost too much to take for each piece
_NO_SPACE = (errno.ENOSPC, errno.EFBIG)
_paths_in_use: set[str] = set()


def too_large() -> HTTPException:
    return HTTPException(413, "There is no room for the upload")


def _unused_path(folder: str) -> str:
    """Names are used again, so power cuts cannot pile files up. A site never serves a dot file."""
    start = f"{folder.rstrip('/')}/.upload-{machine.unique_id().hex()}-{lions.app}-"
    number = 0
    while f"{start}{number}" in _paths_in_use:
        number += 1
    return f"{start}{number}"


def _usual_folders() -> list[str]:
    """The root comes last, since it is in RAM unless a disk is mounted there."""
    folders = os.getcwd(), _lions_app.first_mount()
    return [each for each in folders if each != "/" and not f"{each}/".startswith("/rom/")] + ["/"]


async def _remove(path: str) -> None:
    try:
        await fs.remove(path)
    except OSError:
        pass  # If it is there at all, the next upload of that name tries again.


async def replace_whole(path: str, fill: "Callable[[Any], Awaitable[None]]") -> None:
    """`path` keeps its contents until `fill` has written all the new ones to its file."""
    try:
        await fs.stat(path)  # A name that cannot be is refused before any data is used up.
    except OSError as error:
        if error.errno != errno.ENOENT:
            raise
    beside = _unused_path(path[: path.rfind("/") + 1] or ".")
    _paths_in_use.add(beside)
    try:
        await _remove(beside)
        async with await fs.open(beside, "wb") as file:
            await fill(file)
        await fs.rename(beside, path)
    except BaseException:
        await _remove(beside)
        raise
    finally:
        _paths_in_use.discard(beside)


class Spool:
    """Written to its end, then rewound and read, and then closed."""

    def __init__(self, memory_bytes_max: int | None, folder: str | None) -> None:
        self._memory_bytes_max = memory_bytes_max
        self._folder = folder
        self._pieces: list[bytes] = []
        self._file: Any = None
        self._path = ""
        self._size = 0
        self._unchecked_bytes = 0  # kept since the last look at the heap
        self._position = 0  # of the next read, in the first piece
        self._is_removed = False

    def _join_pieces(self) -> None:
        """Scattered pieces would leave no gap in the heap for a handler that reads them all."""
        if len(self._pieces) > 1 and _heap.has_room(self._size):
            try:
                self._pieces = [b"".join(self._pieces)]
            except MemoryError:
                pass  # They can still be read or saved one by one.

    async def _open_in(self, folder: str, expected_bytes: int) -> None:
        self._path = _unused_path(folder)
        _paths_in_use.add(self._path)
        try:
            await _remove(self._path)  # One that a power cut left may have all the space.
            space = await fs.statvfs(folder)
            if space[1] * space[4] >= expected_bytes:
                self._file = await fs.open(self._path, "w+b")
        except OSError as error:
            if self._folder and error.errno not in _NO_SPACE:
                raise OSError(error.errno, f"cannot keep an upload in {folder}")
        finally:
            if not self._file:
                _paths_in_use.discard(self._path)

    async def _move_to_disk(self, bytes_to_come: int) -> bool:
        for folder in [self._folder] if self._folder else _usual_folders():
            # The RAM disk is small, and there is no way back from it to memory.
            await self._open_in(folder, self._size + (bytes_to_come if folder == "/" else 0))
            if self._file:
                while self._pieces:  # uncopied, since the heap is now at its fullest
                    await self._file.write(self._pieces.pop(0))
                return True
        return False

    async def _keep(self, piece: bytes, bytes_to_come: int) -> None:
        """Only what has come takes memory, so a client cannot hold any by a promise."""
        self._pieces.append(piece)
        self._unchecked_bytes += len(piece)
        most = self._memory_bytes_max
        if self._unchecked_bytes < _STEP_BYTES and (most is None or self._size <= most):
            return
        self._unchecked_bytes = 0
        fits = _heap.has_room(0)
        if not fits or self._size > (_heap.total_bytes() // 4 if most is None else most):
            if not await self._move_to_disk(bytes_to_come) and not fits:
                raise too_large()
        elif self._size >= 2 * len(self._pieces[0]):
            self._join_pieces()

    async def write(self, piece: bytes, bytes_to_come: int | None) -> None:
        """`bytes_to_come` is the most that can follow this piece, if that is known."""
        self._size += len(piece)
        try:
            if self._file:
                await self._file.write(piece)
            else:
                await self._keep(piece, self._size if bytes_to_come is None else bytes_to_come)
        except OSError as error:
            raise too_large() if error.errno in _NO_SPACE else error

    async def rewind(self) -> None:
        if not self._file:
            self._join_pieces()
            return
        try:
            await self._file.flush()
        except OSError as error:
            raise too_large() if error.errno in _NO_SPACE else error
        self._file.seek(0)

    def _take(self, size: int) -> bytes:
        taken = []
        while size and self._pieces:
            first, start = self._pieces[0], self._position
            taken.append(first if not start and size >= len(first) else first[start : start + size])
            size -= len(taken[-1])
            self._position += len(taken[-1])
            if self._position == len(first):
                self._pieces.pop(0)
                self._position = 0
        return taken[0] if len(taken) == 1 else b"".join(taken)

    async def read(self, size: int = -1) -> bytes:
        if self._is_removed:
            raise ValueError("the upload's temporary file was removed when its handler returned")
        size = self._size if size < 0 else size
        try:
            data: bytes = await self._file.read(size) if self._file else self._take(size)
        except MemoryError:
            raise too_large()
        return data

    async def move_to(self, path: str) -> bool:
        """Rename the temporary file, which takes no further room. False if it must be copied."""
        if not self._file or self._file.tell() != 0:
            return False
        await self._file.close()
        try:
            await fs.rename(self._path, path)
        except OSError:
            self._file = await fs.open(self._path, "rb")
            return False
        self._file = None
        _paths_in_use.discard(self._path)
        return True

    async def close(self) -> None:
        """What is in memory stays readable, for a reply or a task that outlives the handler."""
        if not self._file:
            return
        file, self._file, self._is_removed = self._file, None, True
        try:
            try:
                await file.close()
            except OSError:
                pass  # A full disk fails the last flush, of data that nobody wants.
            await _remove(self._path)
        finally:
            _paths_in_use.discard(self._path)
