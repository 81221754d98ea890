"""The source files of the trusted base: every PD but the apps, and all that those include."""

import re
from pathlib import Path

from lionpy.places import ROOT
from lionpy.wiring.graph import Graph
from lionpy.wiring.parts import Domain, Kind


def _sources(domain: Domain, arch: Path) -> set[Path]:
    waiting = [ROOT / "lib/pd.c", arch / "arch.h", arch / "start.c"]
    for program in (domain.program, *domain.choices):
        source, *hardening = program.split("+")
        waiting.append(ROOT / f"{source}.c")
        waiting += [ROOT / "lib/hardening/stack_guard.c"] if "stack" in hardening else []
    found: set[Path] = set()
    while waiting:
        if (path := waiting.pop()) not in found:
            found.add(path)
            headers = [ROOT / name for name in re.findall(r'#include "(.+)"', path.read_text())]
            waiting += headers
            waiting += [c for h in headers if (c := ROOT / "lib" / f"{h.stem}.c").exists()]
    return found


def trusted_files(graph: Graph) -> dict[str, set[Path]]:
    """By the name of each trusted PD. They have many files in common."""
    arch = ROOT / "lib/arch" / graph.board.architecture
    return {each.name: _sources(each, arch) for each in graph.domains if each.kind != Kind.APP}


def count_lines(files: set[Path]) -> int:
    """Every line, blank or comment too."""
    return sum(path.read_text().count("\n") for path in files)
