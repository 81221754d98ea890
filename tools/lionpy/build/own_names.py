"""Lets a user's C use any name, whatever the runtime calls its own functions and variables."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from lionpy.places import program

_STRONG = "BDRT"  # nm's letters. A weak definition is there for the user to replace.
ANY = _STRONG + "VW"
FUNCTION = "T"


def defined_names(objects: Sequence[str | Path], kinds: str, folder: Path) -> set[str]:
    nm = program("llvm-nm-19", "llvm-nm", package="llvm-19")
    command = [nm, "--extern-only", "--defined-only", "--quiet", *objects]
    rows = map(str.split, subprocess.check_output(command, cwd=folder, text=True).splitlines())
    return {row[2] for row in rows if len(row) == 3 and row[1] in kinds}


def rename_clashes(own: Sequence[Path], runtime: Sequence[str], folder: Path) -> None:
    """Change the user's objects in place. Those of `runtime` are named from `folder`."""
    clashes = defined_names(own, ANY, folder) & defined_names(runtime, _STRONG, folder)
    if not clashes:
        return
    objcopy = program("llvm-objcopy-19", "llvm-objcopy", package="llvm-19")
    renamings = [f"--redefine-sym={name}={name}.app" for name in sorted(clashes)]
    for path in own:
        subprocess.run([objcopy, *renamings, path], check=True)
