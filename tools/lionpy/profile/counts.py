"""Builds the plugin that counts instructions, and reads what it has counted."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lionpy.build.ninja_file import NinjaFile
from lionpy.build.variant import WARNINGS, hosted_variant
from lionpy.places import cache

PLACES = 2048
HEADER = struct.Struct("Q")
PAGE = struct.Struct(f"2Q{PLACES}Q{PLACES}I")  # page_t, in counter.c


class Instruction(NamedTuple):
    physical_page: int
    address: int
    word: int


def build_plugin() -> Path:
    host = hosted_variant(sanitize=False)
    plan = NinjaFile(cache("build", f"profiler-{host.folder.name}"))
    source = Path(__file__).resolve().with_name("counter.c")
    compiled = plan.compile(source, [*host.flags, *WARNINGS, "-fPIC"])
    plan.link("counter.so", [compiled], ["-shared", *host.link_flags])
    plan.build(["counter.so"], "the profiler")
    return plan.folder / "counter.so"


def read_counts(path: Path) -> Iterator[tuple[Instruction, int]]:
    """Each instruction that has run, and how often. The file is empty until QEMU has started."""
    with path.open("rb") as file:
        (page_count,) = HEADER.unpack(file.read(HEADER.size) or bytes(HEADER.size))
        table = file.read(page_count * PAGE.size)
    for physical, virtual, *numbers in PAGE.iter_unpack(table):
        for index, count in enumerate(numbers[:PLACES]):
            if count:
                yield Instruction(physical, virtual + 2 * index, numbers[PLACES + index]), count
