"""Compiles the user's own C. It takes a moment and is never kept, so ninja has no part in it."""

import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

from lionpy.build.variant import Variant, compiler
from lionpy.messages import UserError, emit
from lionpy.places import ROOT
from lionpy.system.files import c_sources
from lionpy.system.program import Program

_OUR_FOLDERS = (ROOT / "drivers", ROOT / "services", ROOT / "apps/update-receiver")
# Users' C may have folders of these names from before lionpy did, and its own headers must win.
_YIELDING_FOLDERS = ("runtime", "posix", "modules")


def is_users(program: Program) -> bool:
    """Whether any of its sources is the user's. An example in lionpy's folders counts as theirs."""
    return not all(any(map(place.is_relative_to, _OUR_FOLDERS)) for place in program.sources)


def _beside_sources(program: Program) -> list[Path]:
    return [place.parent if place.is_file() else place for place in program.sources]


def folders_of(program: Program) -> list[Path]:
    """Those from which a program of the user's names its files. The last that fits is used."""
    return [*program.includes, *_beside_sources(program)] if is_users(program) else []


def _shares_a_header_name(folder: Path) -> bool:
    headers = (path for top in _YIELDING_FOLDERS for path in folder.glob(f"{top}/**/*.h"))
    return any((ROOT / path.relative_to(folder)).is_file() for path in headers)


def own_flags(variant: Variant, program: Program) -> list[str]:
    """With the variant's checks, but warnings are only warnings, and no folder's name shows."""
    flags = [flag for flag in variant.own_flags if not flag.startswith("-W")]
    for folder in folders_of(program):
        flags += [f"-ffile-prefix-map={folder}/="]
    flags += [f"-I{folder}" for folder in _beside_sources(program)]
    flags += [f"-iquote{each}" for each in _beside_sources(program) if _shares_a_header_name(each)]
    # Last, since a project may have headers with the names of ours or the C library's.
    flags += [f"-idirafter{folder}" for folder in program.includes]
    return [*flags, "-Wall"]


def own_sources(places: Iterable[Path]) -> list[Path]:
    return list(dict.fromkeys(path for place in places for path in c_sources(place)))


def _try(command: Sequence[str | Path], folder: Path | None) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, cwd=folder, capture_output=True, text=True, errors="replace", check=False
    )


def run_tool(
    command: Sequence[str | Path], what: str, folder: Path | None, rescue: Sequence[str] = ()
) -> str:
    """Its complaints name the user's files, and go to the user.

    If it fails, and succeeds with the further options of `rescue`, that result stands.
    """
    done = _try(command, folder)
    if done.returncode != 0 and rescue:
        rescued = _try([*command, *rescue], folder)
        done = rescued if rescued.returncode == 0 else done
    if done.stderr:
        emit(done.stderr.rstrip())
    if done.returncode != 0:
        raise UserError(f"could not compile {what}")
    return done.stdout


def run_compiler(arguments: Sequence[str | Path], what: str, folder: Path | None = None) -> str:
    return run_tool([compiler(), *arguments], what, folder)
