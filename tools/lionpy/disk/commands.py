"""What each `lionpy disk` command does, but for those that edit an image."""

import contextlib
import os
import uuid
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from lionpy.disk import sparse
from lionpy.disk.board_helper import BoardFailure, entries, talk_to_board
from lionpy.disk.making import NewPartition, files_for_disk, make_partitions, make_volume
from lionpy.disk.partition_table import SECTOR_BYTES, Purpose
from lionpy.disk.tools import list_with_mtools, run_mtool
from lionpy.disk.volume import RAW, find_volume, partitions_of, volume_of
from lionpy.foreign_text import printable
from lionpy.messages import UserError, say
from lionpy.places import scratch
from lionpy.system.model import Files
from lionpy.system.values import MIB, format_size

DEFAULT_BYTES_MIN = 32 * MIB
_CHUNK_BYTES = 1 * MIB


def kernel_flags(options: Namespace) -> list[str]:
    """For a board that has to help."""
    return ["--kernel", options.kernel] * bool(options.kernel) + ["--sanitize"] * options.sanitize


@contextlib.contextmanager
def naming(subject: object) -> Iterator[None]:
    try:
        yield
    except BoardFailure as failure:
        raise UserError(f"{subject}: {failure}") from None


def _usual_size(files: Files) -> int:
    needed = sum(path.stat().st_size + 32768 for path in files.values())
    return max(DEFAULT_BYTES_MIN, (2 * needed // MIB + 1) * MIB)


def _create_partitioned(options: Namespace, image: Path) -> str:
    if options.folder or options.type:
        raise UserError("each --partition has its own type and folder: fat:64MiB:FOLDER")
    wanted = [
        NewPartition(number, "", size, Purpose.OTHER)
        if kind == RAW
        else NewPartition(number, "", size, Purpose.DATA, kind, files_for_disk(folder))
        for number, (kind, size, folder) in enumerate(options.partition, 1)
    ]
    if len(wanted) > 128:
        raise UserError("a disk has at most 128 partitions")
    with image.open("wb") as file:
        flags = kernel_flags(options)
        make_partitions(file, wanted, tag=str(uuid.uuid4()), disk_bytes=options.size, flags=flags)
    return "GPT"


def _create_plain(options: Namespace, image: Path) -> str:
    kind, files = options.type or "fat", files_for_disk(options.folder)
    try:
        make_volume(image, kind, options.size or _usual_size(files), files, kernel_flags(options))
    except BoardFailure as failure:
        raise BoardFailure(
            str(failure).replace("not fit", "not fit; give a larger --size")
        ) from None
    return kind


def create(options: Namespace) -> None:
    image = options.image
    if image.exists():
        raise UserError(f"{image} exists; remove it first, if what it holds may be lost")
    with scratch() as work, naming(image):  # So that a failure leaves no image.
        make = _create_partitioned if options.partition else _create_plain
        kind = make(options, work / "image")
        sparse.copy(work / "image", image)
    say(f"wrote {image}: {kind}, {format_size(image.stat().st_size)}")


def create_quietly(image: Path, folder: str | None, size: int | None) -> None:
    """As FAT, for a disk that the user has not asked for by name."""
    files = files_for_disk(Path(folder) if folder else None)
    make_volume(image, "fat", size or _usual_size(files), files)


def list_partitions(options: Namespace) -> None:
    partitions = partitions_of(options.image)
    if partitions is None:
        raise UserError(f"{options.image} has no partition table")
    row = "{:<7} {:>12} {:>9}  {:<9} {}"
    print(row.format("number", "first sector", "size", "holds", "name"))
    for each in partitions:
        place = each.number, each.start // SECTOR_BYTES, format_size(each.bytes)
        kind = volume_of(options.image, each).kind
        print(row.format(*place, kind, printable(each.name)).rstrip())


def list_files(options: Namespace) -> None:
    def receive(stream: BinaryIO) -> None:
        names.extend(f"/{name}{'/' * (size is None)}" for name, size, _ in entries(stream))

    volume = find_volume(options.image, options.partition)
    listed = list_with_mtools(volume)
    names = listed or []
    if listed is None:
        with naming(volume):
            talk_to_board(volume, "list", receive, kernel_flags(options))
    for name in sorted(names):
        print(printable(name))


def extract(options: Namespace) -> None:
    folder = options.folder
    if folder.exists() and any(folder.iterdir()):
        raise UserError(f"{folder} is not empty; choose a new folder")

    def receive(stream: BinaryIO) -> None:
        for name, size, modified_s in entries(stream):
            if size is None:
                (folder / name).mkdir()
                continue
            with (folder / name).open("xb") as file:
                while data := stream.read(min(_CHUNK_BYTES, size - file.tell())):
                    file.write(data)
            os.utime(folder / name, (modified_s, modified_s))

    volume = find_volume(options.image, options.partition)
    listed = list_with_mtools(volume)
    folder.mkdir(parents=True, exist_ok=True)
    if listed is None:
        with naming(volume):
            talk_to_board(volume, "extract", receive, kernel_flags(options))
    elif listed:
        run_mtool("mcopy", volume, "-s", "-m", "-n", "::*", folder.absolute())
