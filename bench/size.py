"""Counts the web server system's trusted C, and shows the size of its image."""

import re
from pathlib import Path

from lionpy.build.variant import choose_variant
from lionpy.image import IMAGE_FILE, assemble
from lionpy.places import ROOT, scratch
from lionpy.system.targets import Request, system_for_target
from lionpy.wiring import apps, wire_system

SYSTEM = ROOT / "systems/webserver"


def trusted_lines() -> dict[Path, int]:
    """Every line, blank or comment too, of all PDs but the app, and of all that they include."""
    system = system_for_target(SYSTEM, Request(None))
    programs = {domain.program for domain in wire_system(system, "sel4", crlf=True).domains}
    waiting = [ROOT / f"{program}.c" for program in programs - {apps.PROGRAM}]
    waiting += [ROOT / "lib/pd.c", ROOT / "lib/arch" / system.board.architecture / "arch.h"]
    lines: dict[Path, int] = {}
    while waiting:
        if (path := waiting.pop()) not in lines:
            lines[path] = (text := path.read_text()).count("\n")
            waiting += [ROOT / name for name in re.findall(r'#include "(.+)"', text)]
    return lines


def main() -> None:
    lines = trusted_lines()
    for path, count in sorted(lines.items()):
        print(f"{count:9,} lines  {path.relative_to(ROOT)}")
    print(f"{sum(lines.values()):9,} lines  of trusted C in all")
    system = system_for_target(SYSTEM, Request(None))
    variant = choose_variant(system.board, None, sanitize=False)
    if variant.sdk:
        with scratch() as folder:
            assemble(wire_system(system, variant.kernel, crlf=True), variant, folder)
            print(f"{(folder / IMAGE_FILE).stat().st_size:9,} bytes  {IMAGE_FILE}")


if __name__ == "__main__":
    main()
