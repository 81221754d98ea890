"""Whether a system fits its board. Microkit's tool has the last word, but only seL4 has that."""

import re
import zlib
from collections.abc import Mapping
from pathlib import Path

from lionpy.messages import UserError
from lionpy.system.values import MIB
from lionpy.wiring.graph import Graph

# The least that the kernel, its loader and the programs take.
SYSTEM_BYTES_MIN = 3 * MIB
PARTS_SHOWN = 3


def _mib(size: int) -> str:
    return f"{size / MIB:,.1f} MiB"


def _largest(sizes: Mapping[str, int]) -> str:
    names = sorted(sizes, key=lambda name: -sizes[name])[:PARTS_SHOWN]
    return ", ".join(f"{name} {_mib(sizes[name])}" for name in names if sizes[name] > MIB / 20)


def _image_room(graph: Graph) -> int:
    return graph.board.memory.loader_address - graph.board.memory.kernel_address


def _memory_room(graph: Graph) -> int:
    memory = graph.board.memory
    end = memory.address + memory.bytes
    # Memory for devices at the very top lies beyond what seL4 knows of.
    return (memory.dma_address if memory.dma_end == end else end) - memory.kernel_address


def _compressed(graph: Graph) -> dict[str, int]:
    return {each.name: len(zlib.compress(each.prefill)) for each in graph.regions if each.prefill}


def _in_memory(graph: Graph) -> dict[str, int]:
    """Registers have places of their own, and on some boards so has the memory for DMA."""
    memory = graph.board.memory
    room = range(memory.kernel_address, memory.kernel_address + _memory_room(graph))
    if memory.firmware_block:  # Regions above it may even have been placed past the end.
        room = range(memory.kernel_address, 2**62)
    return {
        each.name: each.size
        for each in graph.regions
        if each.physical_address is None or each.physical_address in room
    }


def image_refusal(graph: Graph, sizes: Mapping[str, int] | None = None) -> UserError:
    sizes = sizes or _compressed(graph)
    in_python = sum(app.settings.language == "python" for app in graph.system.apps)
    causes, fixes = [], []
    if largest := _largest(sizes):
        causes.append(f"the files take {_mib(sum(sizes.values()))} compressed ({largest})")
        fixes.append("keep large files on a disk, or leave them out with `exclude`")
    if in_python > 1:
        causes.append(f"each of the {in_python} apps in Python has its own interpreter")
        fixes.append("have fewer apps in Python")
    causes.append(f"the kernel and programs take over {_mib(SYSTEM_BYTES_MIN)}")
    return UserError(
        f"the image is too big for {graph.board.name}, which has {_mib(_image_room(graph))} for it:"
        f" {', and '.join(causes)}\n  fix: {'; or '.join(fixes) or 'make the programs smaller'}"
    )


def memory_refusal(graph: Graph) -> UserError:
    sizes = _in_memory(graph)
    return UserError(
        f"the system is too big for {graph.board.name}, which has {_mib(_memory_room(graph))} of"
        f" memory: beside its image it needs {_mib(sum(sizes.values()))} ({_largest(sizes)}, ...)"
        "\n  fix: make heaps or RAM disks smaller, or have fewer apps"
    )


def check_fit(graph: Graph) -> None:
    """It refuses only what Microkit's tool would."""
    room = _image_room(graph) - SYSTEM_BYTES_MIN
    if sum(len(each.prefill or b"") for each in graph.regions) > room:  # Compressing is slow.
        sizes = _compressed(graph)
        if sum(sizes.values()) > room:
            raise image_refusal(graph, sizes)
    if sum(_in_memory(graph).values()) + SYSTEM_BYTES_MIN > _memory_room(graph):
        raise memory_refusal(graph)


def check_placement(graph: Graph, report: Path) -> None:
    """Microkit's tool knows nothing of the firmware, but reports where each object will lie."""
    if not (block := graph.board.memory.firmware_block):
        return
    objects = report.read_text().partition("# Kernel Objects Details")[2]
    addresses = [int(text, 16) for text in re.findall(r"@ (0x[0-9a-f]+)", objects)]
    firmware = graph.board.memory.firmware_name
    if not addresses:
        raise UserError(
            f"cannot read the Microkit tool's report, so the image may erase {firmware}"
        )
    if any(address in range(*block) for address in addresses):
        below = _mib(block[0] - graph.board.memory.kernel_address)
        raise UserError(
            f"the system would erase {firmware} on {graph.board.name}: its programs and kernel"
            f" objects do not fit in the {below} below it"
            "\n  fix: have fewer apps, or in C, take large arrays from the heap"
        )
