"""Makes a file system, and a disk of several partitions."""

import functools
import re
import sys
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

from lionpy.disk import fat_layout, sparse
from lionpy.disk.board_helper import send_files, talk_to_board
from lionpy.disk.partition_table import Partition, Purpose, write_gpt
from lionpy.disk.tools import run_tool
from lionpy.disk.volume import whole
from lionpy.messages import UserError
from lionpy.places import scratch
from lionpy.system.files import files_of_folder
from lionpy.system.model import Files
from lionpy.system.values import MIB, format_size

EXFAT_BYTES_MIN = 4 * MIB
ALIGNMENT_BYTES = MIB


class NewPartition(NamedTuple):
    number: int
    name: str
    bytes: int
    purpose: Purpose
    kind: str | None = None  # of its file system
    files: Mapping[str, Path] = {}


def files_for_disk(folder: Path | None) -> Files:
    """All of them, but for lionpy's own private keys."""
    if not folder:
        return {}
    if not folder.is_dir():
        raise UserError(f"there is no folder {folder}")
    return files_of_folder(folder, lambda _: True, bytes_max=sys.maxsize, entries_max=sys.maxsize)


def check_names_suit_fat(files: Mapping[str, Path]) -> None:
    """The tools would alter such a name, or let one file replace another, and say nothing."""
    seen: dict[str, Path] = {}
    for name, path in files.items():
        if re.search(r'[\x00-\x1f\x7f"*:<>?\\|]|[. ]$', name):
            raise UserError(
                f"FAT cannot hold the name of {path}; rename it, or use --type littlefs"
            )
        if (other := seen.setdefault(name.lower(), path)) is not path:
            raise UserError(f"to FAT, {other} and {path} are one name; rename one")


def make_volume(
    image: Path,
    kind: str,
    size: int,
    files: Mapping[str, Path],
    flags: Sequence[str] = (),
    tag: str | None = None,
) -> None:
    """`files` come from files_for_disk, and `flags` are for a board that may have to help.

    With a `tag`, a FAT's serial number comes from that, and not from the time.
    """
    if kind != "littlefs":
        check_names_suit_fat(files)
    if kind == "exfat" and size < EXFAT_BYTES_MIN:
        raise UserError(f"exFAT needs a --size of {format_size(EXFAT_BYTES_MIN)} or more")
    with image.open("wb") as file:
        file.truncate(size)
    send = functools.partial(send_files, files)
    if kind == "littlefs":
        talk_to_board(whole(image), "format", send, flags)
        return
    if kind == "fat":
        fixed = ["--invariant", "-i", f"{zlib.crc32(tag.encode()):08x}"] if tag else []
        run_tool("mkfs.vfat", *fixed, *fat_layout.mkfs_options(size, files), image)
    else:
        run_tool("mkfs.exfat", image)
    if not (names := "".join(files)):
        return
    # mcopy takes whole folders, and so would take a private key that was left out.
    is_everything = len(files) - 1 == sum(1 for _ in files[""].rglob("*"))
    if is_everything and kind == "fat" and names.isascii():
        run_tool("mcopy", "-i", image, "-smQ", *sorted(files[""].absolute().iterdir()), "::")
    else:
        talk_to_board(whole(image), "fill", send, flags)


def make_partitions(
    file: BinaryIO,
    wanted: Sequence[NewPartition],
    *,
    tag: str,
    start: int = ALIGNMENT_BYTES,
    disk_bytes: int | None = None,
    flags: Sequence[str] = (),
) -> list[Partition]:
    """In an empty file, and in the order given. `tag` is what makes the GUIDs this disk's own."""
    placed = []
    for each in wanted:
        placed.append(Partition(each.number, each.name, start, each.bytes, each.purpose))
        start += each.bytes + -each.bytes % ALIGNMENT_BYTES
    least = start + ALIGNMENT_BYTES  # The table's second copy goes at the end.
    if disk_bytes and disk_bytes < least:
        raise UserError(f"these partitions need a --size of {format_size(least)} or more")
    file.truncate(disk_bytes or least)
    write_gpt(file, disk_bytes or least, placed, tag)
    for each, partition in zip(wanted, placed, strict=True):
        if each.kind:
            with scratch() as folder:
                volume, own_tag = folder / "volume", f"{tag} {each.number}"
                try:
                    make_volume(volume, each.kind, each.bytes, each.files, flags, own_tag)
                except UserError as error:
                    where = f"partition {each.number}, of {format_size(each.bytes)}"
                    raise UserError(f"{where}: {error}") from None
                sparse.copy_into(volume, file, partition.start)
    return placed
