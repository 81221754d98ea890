"""Compiles the user's own C. It takes a moment and is never kept, so ninja has no part in it."""

import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

from lionpy.build.variant import Variant, compiler
from lionpy.messages import UserError, emit
from lionpy.system.files import c_sources


def own_flags(variant: Variant, places: Iterable[Path]) -> list[str]:
    """With the variant's checks, but warnings are only warnings, and no folder's name shows."""
    flags = [flag for flag in variant.own_flags if not flag.startswith("-W")]
    for place in places:
        folder = place.parent if place.is_file() else place
        flags += [f"-I{folder}", f"-ffile-prefix-map={folder}/="]
    return [*flags, "-Wall"]


def own_sources(places: Iterable[Path]) -> list[Path]:
    return list(dict.fromkeys(path for place in places for path in c_sources(place)))


def run_compiler(arguments: Sequence[str | Path], what: str, folder: Path | None = None) -> str:
    """Its complaints name the user's files, and go to the user."""
    done = subprocess.run(
        [compiler(), *arguments],
        cwd=folder,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.stderr:
        emit(done.stderr.rstrip())
    if done.returncode != 0:
        raise UserError(f"could not compile {what}")
    return done.stdout
