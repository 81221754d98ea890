"""Gives a program's ELF files their addresses, and makes the pages that are mapped there."""

from collections.abc import Iterator, Mapping

from lionpy.build.linux.binary import Binary, ProgramError, Segment
from lionpy.build.linux.rewriting import STUB_BYTES, rewrite_calls
from lionpy.build.linux.stand_in import mark_as_placed, stand_in_for
from lionpy.system.linux_apps import HEADER
from lionpy.system.placed import Pages, PlacedFile
from lionpy.system.values import KIB, MIB
from lionpy.wiring.parts import PAGE_BYTES, round_up

PLACES_START = HEADER.number("LINUX_PLACES_START")
PLACES_END = HEADER.number("LINUX_LAYER_ADDRESS") - PAGE_BYTES
FIXED_START = 64 * KIB  # Linux too keeps the lowest addresses unmapped. Go's programs start here.


def _span(binary: Binary) -> range:
    """In the file's own addresses, with its stubs."""
    stubs_bytes = round_up(len(binary.calls) * STUB_BYTES, PAGE_BYTES)
    return range(binary.loaded[0].pages.start, binary.loaded[-1].pages.stop + stubs_bytes)


def _read_only(start: int, memory: bytes, *, executable: bool) -> Pages:
    memory = memory.ljust(round_up(len(memory), PAGE_BYTES), b"\0")
    return Pages(range(start, start + len(memory)), memory, executable)


def _pages_of(segment: Segment, data: bytearray, bias: int) -> Iterator[Pages]:
    start, end = segment.pages.start + bias, segment.pages.stop + bias
    if segment.is_writable:
        yield Pages(range(start, end), None)
        return
    memory = (bytes(segment.address % PAGE_BYTES) + data[segment.in_file]).ljust(end - start, b"\0")
    # The headers hold the bias. Apart from them, the pages are the same in every app.
    cut = PAGE_BYTES if segment.offset == 0 else 0
    for at, part in ((start, memory[:cut]), (start + cut, memory[cut:])):
        if part:
            yield _read_only(at, part, executable=segment.is_executable)


def _place(path: str, binary: Binary, bias: int) -> PlacedFile:
    data = bytearray(binary.data)
    stubs = rewrite_calls(path, binary, data)
    mark_as_placed(binary, data, bias)
    pages = [each for segment in binary.loaded for each in _pages_of(segment, data, bias)]
    if stubs:
        pages.append(_read_only(pages[-1].addresses.stop, stubs, executable=True))
    return PlacedFile(path, binary.origin, bias, tuple(pages), stand_in_for(binary, data))


def _bias(path: str, binary: Binary, free: int) -> int:
    span = _span(binary)
    if not binary.is_movable:
        if span.start < FIXED_START or span.stop > PLACES_END:
            what = f"{path} is linked for the addresses {span.start:#x} to {span.stop:#x}"
            fix = f"link it with -pie, or between {FIXED_START:#x} and {PLACES_END:#x}"
            raise ProgramError(f"{what}, which are not free", fix)
        return 0
    alignment = max(PAGE_BYTES, *(each.alignment for each in binary.loaded))
    bias = round_up(free - span.start, alignment)
    if bias + span.stop > PLACES_END:
        room = f"{(PLACES_END - PLACES_START) // MIB} MiB"
        what = f"with {path}, the program and its libraries need more than {room} of addresses"
        raise ProgramError(what, "name fewer packages, or leave plugins out with `exclude`")
    return bias


def place_files(binaries: Mapping[str, Binary]) -> tuple[PlacedFile, ...]:
    """The program comes first, since it alone may have addresses of its own."""
    placed, free = [], PLACES_START
    for path, binary in binaries.items():
        placed.append(_place(path, binary, _bias(path, binary, free)))
        free = max(free, placed[-1].span.stop + PAGE_BYTES)
    return tuple(placed)
