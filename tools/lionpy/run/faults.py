"""Turns the address of an instruction into its function and line."""

import contextlib
import os
import re
import subprocess
from pathlib import Path

from lionpy.messages import UserError
from lionpy.places import program
from lionpy.run.qemu import fd_path
from lionpy.system.placed import PlacedFile
from lionpy.wiring.graph import Graph


def _look_up(file: int, address: int) -> tuple[str, str]:
    """The function and its line. Either is empty if the file does not tell."""
    with contextlib.suppress(UserError):  # The fault matters more than a missing tool.
        tool = program("llvm-symbolizer-19", "llvm-symbolizer", package="llvm-19")
        command = [tool, "--no-debuginfod", "--output-style=GNU", "-fe", fd_path(file)]
        lines = subprocess.run(
            [*command, hex(address)], pass_fds=[file], capture_output=True, check=False
        ).stdout.decode(errors="replace")
        function, line, *_ = [*lines.splitlines(), "??", "??"]
        if function != "??":
            place = re.sub(r"^(\./)+([\w-]+-[0-9a-f]{12}/)?| \(discriminator.*", "", line)
            return function, "" if place.endswith(":0") else place
    return "", ""


def _in_placed_file(placed: PlacedFile, address: int) -> str:
    own_address, function, line = address - placed.bias, "", ""
    with contextlib.suppress(OSError), placed.origin.open("rb") as file:
        function, line = _look_up(file.fileno(), own_address)
    place = ", ".join(filter(None, [line, f"{placed.path}+{own_address:#x}"]))
    return f" in {function} ({place})" if function else f" in {place}"


class Symbols:
    """It keeps the programs' files open, so it outlasts their folder."""

    def __init__(self, graph: Graph, folder: Path) -> None:
        self.programs = {each.name: each.programs for each in graph.domains}
        self._placed = {app.name: app.placed for app in graph.system.apps}
        self._files = {
            each: os.open(folder / each.file_name, os.O_RDONLY) for each in graph.programs
        }

    def describe(self, domain: str, choice: int, address: int) -> str:
        """Nothing, if the address is in no function, and in no file of a program for Linux."""
        for placed in self._placed.get(domain, ()):
            if address in placed.span:
                return _in_placed_file(placed, address)
        function, line = _look_up(self._files[self.programs[domain][choice]], address)
        return f" in {function}" * bool(function) + f" ({line})" * bool(line)
