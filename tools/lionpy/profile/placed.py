"""Says which function of a program for Linux, or of its libraries, an instruction is in."""

import bisect
import functools
import re
import subprocess
from pathlib import Path

from lionpy.places import program
from lionpy.profile.counts import Instruction
from lionpy.system.model import System
from lionpy.system.placed import PlacedFile


@functools.cache
def _functions(elf: Path) -> list[tuple[int, int, str]]:
    """The start, end and name of each. A stripped file names only those that it exports."""
    command = [program("nm", package="binutils"), "--print-size", "--demangle", str(elf)]
    listed = "".join(
        subprocess.run([*command, *more], capture_output=True, errors="replace", check=False).stdout
        for more in ([], ["--dynamic"])
    )
    found = re.findall(r"^(\w+) (\w+) [tTwWi] ([^@\n]+)", listed, re.MULTILINE)
    functions = [(int(at, 16), int(at, 16) + int(size, 16), str(name)) for at, size, name in found]
    return sorted(functions, key=lambda each: (each[0], -len(each[2])))  # the shortest alias last


def _function_in(file: PlacedFile, address: int) -> tuple[str, int]:
    functions, title = _functions(file.origin), file.path.rpartition("/")[2]
    index = bisect.bisect_right(functions, address - file.bias, key=lambda each: each[0]) - 1
    if index >= 0 and address - file.bias < functions[index][1]:
        return f"{functions[index][2]} ({title})", functions[index][0] + file.bias
    return f"({title})", file.span.start


def find_placed(system: System, instruction: Instruction) -> tuple[str, str, int] | None:
    """The app, the function and its start. Where the pages of these files lie is not known, so
    this is the first app that has the same instruction at the same address."""
    for app in system.apps:
        for file in (each for each in app.placed if instruction.address in each.span):
            if file.instruction_at(instruction.address) == instruction.word:
                return app.name, *_function_in(file, instruction.address)
    return None
