"""Turns each system call of an ELF file into a branch to a stub, which calls posix/."""

import struct

from lionpy.build.linux.binary import Binary, ProgramError
from lionpy.system.linux_apps import HEADER
from lionpy.system.values import MIB

GATE_ADDRESS = HEADER.number("LINUX_GATE_ADDRESS")
FRAME_BYTES = HEADER.number("LINUX_STUB_FRAME_BYTES")
BRANCH_REACH = 128 * MIB
INSTRUCTION = struct.Struct("<I")

_X16, _X30, _SP = 16, 30, 31
_PAIR = _X30 << 10 | _SP << 5 | _X16
# The gate knows this sequence: it finds the call's own address from the branch that follows.
_CALL_GATE = struct.pack(
    "<5I",
    0xA980_0000 | (-FRAME_BYTES // 8 & 0x7F) << 15 | _PAIR,  # stp x16, x30, [sp, #-FRAME]!
    0xD2A0_0000 | (GATE_ADDRESS >> 16) << 5 | _X16,  # movz x16, #high, lsl 16
    0xF280_0000 | (GATE_ADDRESS & 0xFFFF) << 5 | _X16,  # movk x16, #low
    0xD63F_0000 | _X16 << 5,  # blr x16
    0xA8C0_0000 | (FRAME_BYTES // 8) << 15 | _PAIR,  # ldp x16, x30, [sp], #FRAME
)
STUB_BYTES = len(_CALL_GATE) + INSTRUCTION.size


def _branch(source: int, target: int) -> bytes:
    return INSTRUCTION.pack(0x1400_0000 | (target - source) // INSTRUCTION.size & 0x03FF_FFFF)


def rewrite_calls(path: str, binary: Binary, data: bytearray) -> bytes:
    """Change `data`, a copy of the file. Return the stubs, for the page after its last segment."""
    first_stub, stubs = binary.loaded[-1].pages.stop, bytearray()
    for call in binary.calls:
        stub = first_stub + len(stubs)
        if stub + STUB_BYTES - call > BRANCH_REACH:
            what = f"{path} spans more than the {BRANCH_REACH // MIB} MiB that a branch can reach"
            raise ProgramError(what, "take its large arrays from the heap")
        segment = next(each for each in binary.loaded if call in each.pages)
        offset = segment.offset + call - segment.address
        data[offset : offset + INSTRUCTION.size] = _branch(call, stub)
        stubs += _CALL_GATE + _branch(stub + len(_CALL_GATE), call + INSTRUCTION.size)
    return bytes(stubs)
