"""Copies that leave holes where there are only zeros, so a large image takes little room."""

import errno
import os
from pathlib import Path
from typing import BinaryIO

_CHUNK_BYTES = 64 * 1024


def copy_into(source: Path, target: BinaryIO, offset: int) -> None:
    """That part of `target` must be blank."""
    with source.open("rb", buffering=0) as file:
        position = 0
        while True:
            try:
                position = file.seek(position, os.SEEK_DATA)
            except OSError as error:
                if error.errno == errno.ENXIO:  # Only a hole is left.
                    return
                raise
            data = file.read(_CHUNK_BYTES)
            if data.count(0) != len(data):
                target.seek(offset + position)
                target.write(data)
            position += len(data)


def copy(source: Path, target: Path) -> None:
    if target.exists() and not target.is_file():
        raise OSError(errno.EINVAL, "Not an ordinary file", target)  # It would not be blank.
    with target.open("wb") as file:
        file.truncate(source.stat().st_size)
        copy_into(source, file, 0)
