"""The small ELF file that the board has in the place of one whose code is mapped already.

docs/reference/formats.md has its layout.
"""

import struct
from collections.abc import Iterator

from elftools.elf.constants import P_FLAGS

from lionpy.build.linux.binary import HEADER_BYTES, PROGRAM_HEADER_BYTES, Binary, Segment
from lionpy.system.linux_apps import HEADER
from lionpy.wiring.parts import PAGE_BYTES, round_up

PLACED_MARK = HEADER.number("LINUX_PLACED_MARK")
_SECTIONS_OFFSET_AT, _SECTIONS_SIZES_AT = 40, 58  # e_shoff; e_shentsize, e_shnum and e_shstrndx


def _table(binary: Binary) -> slice:
    start = binary.table_offset
    return slice(start, start + len(binary.segments) * PROGRAM_HEADER_BYTES)


def _carried(binary: Binary) -> Iterator[tuple[Segment, int]]:
    """The segments whose bytes the stand-in holds, each with its offset there."""
    end = _table(binary).stop
    for each in (each for each in binary.segments if each.kind == "PT_INTERP"):
        # libc names an interpreter too, a megabyte into the file.
        offset = each.offset if each.offset < PAGE_BYTES else end
        end = max(end, offset + each.file_bytes)
        yield each, offset
    for each in (each for each in binary.loaded if each.is_writable):
        offset = round_up(end, PAGE_BYTES) + each.address % PAGE_BYTES
        end = offset + each.file_bytes
        yield each, offset


def _mended(segment: Segment, offsets: dict[Segment, int]) -> Segment:
    offset = offsets.get(segment, segment.offset)
    for holder, start in offsets.items():
        if segment not in offsets and holder.is_loaded and segment.address in holder.pages:
            offset = start + segment.address - holder.address
    segment = segment._replace(offset=offset)
    if segment.kind == "PT_GNU_STACK":  # Or else ld.so would ask for an executable stack.
        return segment._replace(flags=segment.flags & ~P_FLAGS.PF_X)
    if segment.kind != "PT_LOAD":
        return segment
    # ld.so would write zeros to the rest of a read-only segment, which has them already.
    file_bytes = segment.file_bytes if segment.is_writable else segment.memory_bytes
    return segment._replace(file_bytes=file_bytes, alignment=PAGE_BYTES)


def mark_as_placed(binary: Binary, data: bytearray, bias: int) -> None:
    """Give `data`, a copy of the file, the headers of its stand-in."""
    struct.pack_into("<Q", data, _SECTIONS_OFFSET_AT, bias % 2**64)
    struct.pack_into("<3H", data, _SECTIONS_SIZES_AT, PLACED_MARK, 0, 0)
    offsets = dict(_carried(binary))
    for index, segment in enumerate(binary.segments):
        new, at = _mended(segment, offsets), binary.table_offset + index * PROGRAM_HEADER_BYTES
        struct.pack_into("<IQ", data, at + 4, new.flags, new.offset)
        struct.pack_into("<3Q", data, at + 32, new.file_bytes, new.memory_bytes, new.alignment)


def stand_in_for(binary: Binary, marked: bytearray) -> bytes:
    """It ends with a whole page, since that is how much a map of its last segment copies."""
    pieces = [(each.start, marked[each]) for each in (slice(0, HEADER_BYTES), _table(binary))]
    pieces += [(offset, marked[segment.in_file]) for segment, offset in _carried(binary)]
    file = bytearray(round_up(max(offset + len(piece) for offset, piece in pieces), PAGE_BYTES))
    for offset, piece in pieces:
        file[offset : offset + len(piece)] = piece
    return bytes(file)
