"""Says whose code an instruction is: which protection domain's, and which function's."""

import bisect
import functools
import re
import subprocess
from pathlib import Path

from lionpy.places import program
from lionpy.profile.counts import Instruction
from lionpy.profile.placed import find_placed
from lionpy.profile.placement import page_owners
from lionpy.wiring.graph import Graph

# No app can have these names.
KERNEL = "(kernel)"
FIRMWARE = "(firmware)"
LOADER = "(loader)"
INITIALISER = "(initialiser)"


class Functions:
    def __init__(self, elf: Path) -> None:
        command = [program("nm", package="binutils"), "--numeric-sort", "--demangle", str(elf)]
        listed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        found = re.findall(r"^(\w+) [tTwW] ([^$].*)$", listed, re.MULTILINE)
        self.starts = [int(start, 16) for start, _ in found]
        self._names = [str(name) for _, name in found]

    def find(self, address: int) -> tuple[str, int]:
        """The function's name, and where it starts."""
        index = bisect.bisect_right(self.starts, address) - 1
        return (self._names[index], self.starts[index]) if index >= 0 else ("?", 0)


class CodeMap:
    def __init__(self, graph: Graph, folder: Path, sdk_programs: Path) -> None:
        """`folder` holds the assembled system."""
        programs = {domain.name: folder / domain.program.file_name for domain in graph.domains}
        programs["monitor"] = sdk_programs / "monitor.elf"
        programs[KERNEL] = sdk_programs / "sel4.elf"
        programs[LOADER] = sdk_programs / "loader.elf"
        programs[INITIALISER] = sdk_programs / "initialiser.elf"
        read = functools.cache(Functions)
        self.functions = {owner: read(elf) for owner, elf in programs.items()}
        # We lack the firmware's symbols.
        self.functions[FIRMWARE] = self.functions[LOADER]
        has_firmware = graph.board.arch.firmware_below_kernel
        self._firmware_end = graph.board.memory.kernel_address if has_firmware else 0
        self._page_owners = page_owners(folder, programs)
        self._system = graph.system

    def find(self, instruction: Instruction) -> tuple[str, str, int]:
        """Its owner, its function's name, and where that starts."""
        is_known = instruction.physical_page in self._page_owners
        if not is_known and (found := find_placed(self._system, instruction)):
            return found
        owner = self._owner(instruction)
        return owner, *self.functions[owner].find(instruction.address)

    def _owner(self, instruction: Instruction) -> str:
        if owner := self._page_owners.get(instruction.physical_page):
            return owner
        if instruction.address >= self.functions[KERNEL].starts[0]:
            return KERNEL
        is_mapped_flat = 0 <= instruction.address - instruction.physical_page < 4096
        if is_mapped_flat and instruction.address < self._firmware_end:
            return FIRMWARE
        return LOADER if is_mapped_flat else INITIALISER
