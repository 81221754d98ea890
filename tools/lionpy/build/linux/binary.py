"""Reads an ELF file for Linux, and refuses one that cannot be placed."""

import bisect
import functools
import io
import itertools
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from elftools.common.exceptions import ELFError
from elftools.construct import ConstructError
from elftools.elf.constants import P_FLAGS, SH_FLAGS
from elftools.elf.descriptions import describe_e_machine
from elftools.elf.dynamic import DynamicSegment
from elftools.elf.elffile import ELFFile
from elftools.elf.enums import ENUM_DT_FLAGS, ENUM_DT_FLAGS_1
from elftools.elf.sections import SymbolTableSection
from elftools.elf.segments import InterpSegment

from lionpy.wiring.parts import PAGE_BYTES, round_up

SYSTEM_CALL = (0xD400_0001).to_bytes(4, "little")  # svc #0
HEADER_BYTES, PROGRAM_HEADER_BYTES = 64, 56
# pyelftools trusts a file's numbers, so a wrong one can raise almost anything.
_DAMAGE = (
    *(ELFError, ConstructError, struct.error, ValueError, ArithmeticError, LookupError),
    *(AssertionError, AttributeError, TypeError, StopIteration, RuntimeError, MemoryError),
)
_REBUILD = "build it for arm64, as with clang --target=aarch64-linux-gnu"


class ProgramError(Exception):
    """It holds why a program cannot run, and then the fix."""


class ForeignError(ProgramError):
    """The file is for another processor. A search for a library passes over it."""


class Segment(NamedTuple):
    kind: str | int
    flags: int
    offset: int
    address: int
    file_bytes: int
    memory_bytes: int
    alignment: int

    @property
    def is_writable(self) -> bool:
        return bool(self.flags & P_FLAGS.PF_W)

    @property
    def is_executable(self) -> bool:
        return bool(self.flags & P_FLAGS.PF_X)

    @property
    def is_loaded(self) -> bool:
        return self.kind == "PT_LOAD" and self.memory_bytes > 0

    @property
    def in_file(self) -> slice:
        return slice(self.offset, self.offset + self.file_bytes)

    @property
    def pages(self) -> range:
        start = self.address - self.address % PAGE_BYTES
        return range(start, round_up(self.address + self.memory_bytes, PAGE_BYTES))


@dataclass(frozen=True, eq=False)
class Binary:
    origin: Path
    data: bytes
    is_movable: bool
    is_library: bool
    table_offset: int  # of the program headers
    segments: list[Segment]  # one for each of those
    interpreter: str
    soname: str
    needed: list[str]
    rpath: list[str]
    runpath: list[str]
    has_text_relocations: bool
    calls: list[int]  # the address of each `svc #0`

    @property
    def loaded(self) -> list[Segment]:
        return [each for each in self.segments if each.is_loaded]


def _data_among_code(elf: ELFFile, candidates: list[int]) -> set[int]:
    """An assembler marks where data starts with the symbol $d, and where code does with $x."""
    tables = elf.iter_sections("SHT_SYMTAB")
    symbols = (s for t in tables if isinstance(t, SymbolTableSection) for s in t.iter_symbols())
    code = {n for n, s in enumerate(elf.iter_sections()) if s["sh_flags"] & SH_FLAGS.SHF_EXECINSTR}
    marks = sorted(
        (symbol["st_value"], kind)
        for symbol in symbols
        if (kind := symbol.name.partition(".")[0]) in ("$d", "$x") and symbol["st_shndx"] in code
    )
    last = {each: bisect.bisect_right(marks, each, key=lambda mark: mark[0]) for each in candidates}
    return {each for each, count in last.items() if count and marks[count - 1][1] == "$d"}


def _calls_in(segment: Segment, data: bytes) -> Iterator[int]:
    at = segment.offset - 1
    while (at := data.find(SYSTEM_CALL, at + 1, segment.in_file.stop)) >= 0:
        if (address := segment.address + at - segment.offset) % len(SYSTEM_CALL) == 0:
            yield address


def _calls(elf: ELFFile, data: bytes, segments: list[Segment]) -> list[int]:
    """An executable segment often holds the constants too, and only sections tell them apart."""
    executable = [each for each in segments if each.is_loaded and each.is_executable]
    found = [address for each in executable for address in _calls_in(each, data)]
    if not found:
        return []
    code = [
        range(each["sh_addr"], each["sh_addr"] + each["sh_size"])
        for each in elf.iter_sections()
        if each["sh_flags"] & SH_FLAGS.SHF_EXECINSTR
    ]
    if not code:
        return found
    found = [address for address in found if any(address in each for each in code)]
    return sorted(set(found) - _data_among_code(elf, found))


def _check_kind(elf: ELFFile) -> None:
    if elf["e_machine"] != "EM_AARCH64":
        known = {"EM_X86_64": "x86-64", "EM_386": "32-bit x86", "EM_ARM": "32-bit Arm"}
        machine = known.get(elf["e_machine"]) or describe_e_machine(elf["e_machine"])
        raise ForeignError(f"is for {machine}, and not for arm64", _REBUILD)
    if elf.elfclass != 64 or not elf.little_endian:
        raise ForeignError("is a 32-bit or big-endian file, and not for arm64", _REBUILD)
    if elf["e_type"] not in ("ET_EXEC", "ET_DYN"):
        raise ProgramError("is neither a program nor a shared library", "link it")
    if elf["e_phentsize"] != PROGRAM_HEADER_BYTES:
        raise ValueError("its program headers have the wrong size")


def _check_whole(segments: list[Segment], size: int) -> None:
    loaded = [each for each in segments if each.is_loaded]
    if not loaded:
        raise ValueError("it has no segment to load")
    if any(each.file_bytes and each.in_file.stop > size for each in segments):
        raise ValueError("it ends before its segments do")
    for each in loaded:
        if each.file_bytes > each.memory_bytes or (each.address - each.offset) % PAGE_BYTES:
            raise ValueError(f"its segment at {each.address:#x} cannot be mapped")
        if each.alignment & (each.alignment - 1):
            raise ValueError(f"its segment at {each.address:#x} has no valid alignment")


def _parse(origin: Path, data: bytes) -> Binary:
    elf = ELFFile(io.BytesIO(data))
    _check_kind(elf)
    parsed = list(elf.iter_segments())
    fields = ("p_type", "p_flags", "p_offset", "p_vaddr", "p_filesz", "p_memsz", "p_align")
    segments = [Segment(*(each[field] for field in fields)) for each in parsed]
    _check_whole(segments, len(data))
    tags = [tag for each in parsed if isinstance(each, DynamicSegment) for tag in each.iter_tags()]
    numbers = {tag["d_tag"]: tag["d_val"] for tag in tags}

    def texts(name: str) -> list[str]:
        return [getattr(tag, name) for tag in tags if tag["d_tag"] == f"DT_{name.upper()}"]

    interpreters = [each.get_interp_name() for each in parsed if isinstance(each, InterpSegment)]
    is_movable = elf["e_type"] == "ET_DYN"
    # A library may be a program too, as libc is. An old linker does not flag a program as one.
    is_program = numbers.get("DT_FLAGS_1", 0) & ENUM_DT_FLAGS_1["DF_1_PIE"] or (
        interpreters and not texts("soname")
    )
    return Binary(
        origin,
        data,
        is_movable=is_movable,
        is_library=is_movable and not is_program,
        table_offset=elf["e_phoff"],
        segments=segments,
        interpreter="".join(interpreters[:1]),
        soname="".join(texts("soname")[:1]),
        needed=texts("needed"),
        rpath=[folder for each in texts("rpath") for folder in each.split(":")],
        runpath=[folder for each in texts("runpath") for folder in each.split(":")],
        has_text_relocations="DT_TEXTREL" in numbers
        or bool(numbers.get("DT_FLAGS", 0) & ENUM_DT_FLAGS["DF_TEXTREL"]),
        calls=_calls(elf, data, segments),
    )


@functools.lru_cache(maxsize=1024)  # --watch reads the system again at each save.
def _read(origin: Path, _changed_ns: int) -> Binary:
    try:
        return _parse(origin, origin.read_bytes())
    except _DAMAGE as error:
        reason = f": {error}" if type(error) is ValueError else ""
        raise ProgramError(f"is a damaged ELF file{reason}", "build or copy it again") from None


def read_binary(path: str, origin: Path) -> Binary:
    """`path` is the file's on the board, for errors."""
    try:
        return _read(origin, origin.stat().st_ctime_ns)
    except ProgramError as error:
        what, fix = error.args
        raise type(error)(f"{path} {what}", fix) from None


def check_placeable(path: str, binary: Binary) -> None:
    loaded = binary.loaded
    if any(each.is_writable and each.is_executable for each in loaded):
        what = f"{path} has a segment that is both writable and executable"
        raise ProgramError(what, "link it without -N, and use it as it was before any packing")
    if binary.has_text_relocations:
        what = f"{path} has text relocations, and its code cannot be written to"
        raise ProgramError(what, "compile it with -fPIC")
    if any(one.pages.stop > other.pages.start for one, other in itertools.pairwise(loaded)):
        what = f"{path} has segments that share a page, or are out of order"
        raise ProgramError(what, f"link it with -z max-page-size={PAGE_BYTES}")
    if loaded[0].offset or loaded[0].file_bytes < HEADER_BYTES or loaded[0].is_writable:
        what = f"{path} does not start with a read-only segment that holds its headers"
        raise ProgramError(what, "link it with the linker's own script")
