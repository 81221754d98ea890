"""Writes a GPT, and reads a GPT or an MBR. Partitions have the numbers that a board gives them."""

import itertools
import struct
import uuid
import zlib
from collections.abc import Iterator, Sequence
from enum import Enum
from typing import BinaryIO, NamedTuple

from lionpy.messages import UserError

SECTOR_BYTES = 512
ENTRIES_MAX = 128
_MBR_ENTRY = struct.Struct("<B3sB3sII")
_MBR_ENTRIES_OFFSET = 446
_MBR_SIGNATURE = b"\x55\xaa"
_MBR_GPT = 0xEE
_MBR_EXTENDED = (0x05, 0x0F, 0x85)
_MBR_DATA = (0x01, 0x04, 0x06, 0x07, 0x0B, 0x0C, 0x0E)
_HEADER = struct.Struct("<8sIII4xQQQQ16sQIII")
_ENTRY = struct.Struct("<16s16sQQQ72s")
_ENTRY_SECTORS = ENTRIES_MAX * _ENTRY.size // SECTOR_BYTES
_BOOTABLE = 1 << 2


class Purpose(Enum):
    """By the type's GUID, in the order in which "auto" prefers them."""

    DATA = "ebd0a0a2-b9e5-4433-87c0-68b6b72699c7"
    OTHER = "0fc63daf-8483-4772-8e79-3d69d8477de4"
    # Not EFI's system partition, to which U-Boot would write its EFI variables.
    BOOTING = "bc13c2ff-59e6-4262-a352-b275fd6f7172"
    NOTHING = "e3c9e316-0b5c-4db8-817d-f92df00215ae"


_PURPOSES = {uuid.UUID(each.value).bytes_le: each for each in Purpose}
_PURPOSES[uuid.UUID("c12a7328-f81f-11d2-ba4b-00a0c93ec93b").bytes_le] = Purpose.BOOTING  # EFI
_PURPOSES[b"Hah!IdontNeedEFI"] = Purpose.NOTHING  # BIOS boot


class Partition(NamedTuple):
    number: int
    name: str
    start: int  # in bytes
    bytes: int
    purpose: Purpose


def write_gpt(file: BinaryIO, disk_bytes: int, partitions: Sequence[Partition], tag: str) -> None:
    """The GUIDs come from `tag`, so the same input gives the same table."""

    def guid(number: int) -> bytes:
        return uuid.uuid5(uuid.NAMESPACE_OID, f"lionpy {tag} {number}").bytes_le

    entries = bytearray(ENTRIES_MAX * _ENTRY.size)
    for each in partitions:
        _ENTRY.pack_into(
            entries,
            (each.number - 1) * _ENTRY.size,
            uuid.UUID(each.purpose.value).bytes_le,
            guid(each.number),
            each.start // SECTOR_BYTES,
            (each.start + each.bytes) // SECTOR_BYTES - 1,
            _BOOTABLE * (each.purpose is Purpose.BOOTING),
            each.name.encode("utf-16-le"),
        )
    last = disk_bytes // SECTOR_BYTES - 1
    usable = 2 + _ENTRY_SECTORS, last - _ENTRY_SECTORS - 1
    for here, other, first_entry in ((1, last, 2), (last, 1, last - _ENTRY_SECTORS)):
        places = here, other, *usable, guid(0), first_entry, ENTRIES_MAX, _ENTRY.size
        header = bytearray(
            _HEADER.pack(b"EFI PART", 0x10000, _HEADER.size, 0, *places, zlib.crc32(entries))
        )
        struct.pack_into("<I", header, 16, zlib.crc32(header))
        for sector, data in ((here, header), (first_entry, entries)):
            file.seek(sector * SECTOR_BYTES)
            file.write(data)
    file.seek(_MBR_ENTRIES_OFFSET)
    protective = _MBR_ENTRY.pack(0, b"\0\2\0", _MBR_GPT, b"\xff" * 3, 1, min(last, 2**32 - 1))
    file.write(protective.ljust(4 * _MBR_ENTRY.size, b"\0") + _MBR_SIGNATURE)


def _read(file: BinaryIO, sector: int, count: int = 1) -> bytes:
    """Zeros, beyond the end."""
    file.seek(min(sector * SECTOR_BYTES, file.seek(0, 2)))
    return file.read(count * SECTOR_BYTES).ljust(count * SECTOR_BYTES, b"\0")


def _read_gpt_copy(file: BinaryIO, sector: int) -> list[Partition] | None:
    header = _read(file, sector)[: _HEADER.size]
    magic, _, _, crc, *_, first_entry, count, entry_bytes, entries_crc = _HEADER.unpack(header)
    if magic != b"EFI PART" or crc != zlib.crc32(header[:16] + bytes(4) + header[20:]):
        return None
    entries = _read(file, first_entry, _ENTRY_SECTORS)[: count * _ENTRY.size]
    if entry_bytes != _ENTRY.size or zlib.crc32(entries) != entries_crc:
        return None
    return [
        Partition(
            number,
            name.decode("utf-16-le", "replace").partition("\0")[0],
            first * SECTOR_BYTES,
            (last - first + 1) * SECTOR_BYTES,
            _PURPOSES.get(kind, Purpose.OTHER),
        )
        for number, (kind, _, first, last, _, name) in enumerate(_ENTRY.iter_unpack(entries), 1)
        if any(kind)
    ]


def _mbr_entries(sector: bytes) -> list[tuple[int, int, int]]:
    """The type, first sector and count of sectors of each of the four."""
    table = sector[_MBR_ENTRIES_OFFSET:-2] if sector.endswith(_MBR_SIGNATURE) else b""
    return [(kind, first, count) for _, _, kind, _, first, count in _MBR_ENTRY.iter_unpack(table)]


def _logical(file: BinaryIO, container: int) -> Iterator[tuple[int, int, int]]:
    seen: set[int] = set()
    link = container
    while link not in seen and len(seen) < ENTRIES_MAX:
        seen.add(link)
        here, entries = link, _mbr_entries(_read(file, link))[:2]
        for kind, first, count in entries:
            if kind in _MBR_EXTENDED:
                link = container + first
            elif count:
                yield kind, here + first, count


def _mbr_partition(number: int, kind: int, first: int, count: int) -> Partition:
    others = Purpose.BOOTING if kind == 0xEF else Purpose.OTHER
    purpose = Purpose.DATA if kind in _MBR_DATA else others
    return Partition(number, "", first * SECTOR_BYTES, count * SECTOR_BYTES, purpose)


def read_table(file: BinaryIO) -> list[Partition] | None:
    """None for a disk that has no table."""
    sector = _read(file, 0)
    used = {n: entry for n, entry in enumerate(_mbr_entries(sector), 1) if entry[0]}
    flags = sector[_MBR_ENTRIES_OFFSET : -2 : _MBR_ENTRY.size]
    # A volume's own boot sector ends as an MBR does, with code or a sham entry for a table.
    is_sound = all(first and flags[n - 1] in (0, 0x80) for n, (_, first, _) in used.items())
    if not used or not is_sound or sector[8:16] == b"littlefs":
        return None
    for kind, _, last in used.values():
        if kind == _MBR_GPT:
            for copy in (1, last):
                if (found := _read_gpt_copy(file, copy)) is not None:
                    return found
            raise UserError(f"both copies of the partition table of {file.name} are damaged")
    containers = [first for kind, first, _ in used.values() if kind in _MBR_EXTENDED]
    logical = itertools.chain.from_iterable(_logical(file, first) for first in containers)
    primary = [(n, entry) for n, entry in used.items() if entry[0] not in _MBR_EXTENDED]
    return [_mbr_partition(n, *entry) for n, entry in (*primary, *enumerate(logical, 5))]
