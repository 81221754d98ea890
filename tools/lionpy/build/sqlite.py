"""How SQLite is compiled. Nothing of it is even downloaded until an app uses it."""

import subprocess
from pathlib import Path

from lionpy.build.micropython import SQLITE_BINDING, add_headers, port_flags
from lionpy.build.ninja_file import NinjaFile
from lionpy.build.parts import Parts
from lionpy.build.patches import digest_of
from lionpy.build.runtime import SQLITE_GLUE
from lionpy.build.third_party import dependencies
from lionpy.build.variant import Variant, compiler
from lionpy.messages import UserError, emit
from lionpy.places import cache, locked, program, scratch


def _amalgamate(top: Path, work: Path) -> None:
    program("tclsh", package="tcl")
    (work / "top").symlink_to(top)  # The makefile cannot bear a space in a path.
    command = [program("make", package="make"), "--file=top/main.mk", "TOP=top"]
    command += [f"BCC={Path(compiler()).name} -w", "sqlite3.c"]
    done = subprocess.run(command, cwd=work, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        emit(done.stderr.rstrip())
        raise UserError("could not join SQLite's source into one file")


def amalgamation() -> Path:
    """The folder of sqlite3.c and sqlite3.h, which every variant shares."""
    sqlite = dependencies()["sqlite"]
    top = sqlite.top
    folder = cache("sources", f"{top.parent.name}-joined-{digest_of(sqlite.patches)}", "sqlite")
    with locked(folder):
        if not (folder / "sqlite3.c").exists():
            with scratch() as work:
                _amalgamate(top, work)
                for name in ("sqlite3.h", "sqlite3.c"):
                    (work / name).rename(folder / name)
    return folder


def _upstream_flags(variant: Variant) -> list[str]:
    flags = [*variant.flags, "-w", *dependencies()["sqlite"].own_flags]
    if "-fsanitize=address" in flags:  # The tests' kernel: seconds to compile, in place of minutes.
        flags += ["-fno-sanitize=address", "-O0"]
    return flags


def add_sqlite(plan: NinjaFile, variant: Variant) -> Parts:
    folder, headers = amalgamation(), add_headers(plan, variant)
    flags = [f"-isystem{folder}", *port_flags(variant), "-DNDEBUG", *variant.own_flags]
    sources = sorted([*SQLITE_GLUE.glob("*.c"), *SQLITE_BINDING.glob("*.c")])
    ours = [plan.compile(path, flags, headers) for path in sources]
    return Parts(
        [plan.compile(folder / "sqlite3.c", _upstream_flags(variant)), *ours], private=ours
    )
