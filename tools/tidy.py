"""Runs clang-tidy on all our C, or the files named, with the flags that the build gives each."""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lionpy.build import musl
from lionpy.build.micropython import add_headers, add_micropython
from lionpy.build.ninja_file import NinjaFile
from lionpy.build.posix import add_linux, add_posix, app_flags
from lionpy.build.programs import LIBRARIES
from lionpy.build.runtime import runtime_flags
from lionpy.build.sdk import find_sdk
from lionpy.build.signatures import signature_flags
from lionpy.build.third_party import dependencies
from lionpy.build.variant import Variant, board_variant, hosted_variant
from lionpy.module_folders import machine_folders
from lionpy.places import ROOT, program
from lionpy.system.board_file import board_names, load_board
from lionpy.system.schema import DEFAULT_BOARD


def commands_of(variant: Variant) -> dict[Path, dict[str, str]]:
    plan = NinjaFile(variant.folder)
    add_micropython(plan, variant, list(machine_folders()))
    for add in (add_posix, *LIBRARIES.values()):
        add(plan, variant)
    if variant.kernel != "hosted":
        add_linux(plan, variant)
    for path in musl.PORT.glob("*.c"):
        plan.compile(path, musl.inner_flags(variant))
    for path in (*variant.runtime, *ROOT.glob("drivers/**/*.c"), *ROOT.glob("services/**/*.c")):
        plan.compile(path, [*variant.flags, *signature_flags(), *variant.own_flags])
    plan.build(add_headers(plan, variant), f"for {variant.name}")
    return {Path(entry["file"]): entry for entry in json.loads(plan.compile_commands())}


def like_the_port(path: Path, commands: dict[Path, dict[str, str]]) -> dict[str, str]:
    """For C that uses MicroPython's headers, but that is compiled only when it is needed."""
    model = commands[ROOT / "micropython-port/native_roots.c"]
    known = Path(model["directory"], "genhdr/qstrdefs.generated.h").read_text()
    names = set(re.findall(r"MP_QSTR_\w+", path.read_text()))
    flags = "".join(f" -D{name}=MP_QSTR_" for name in names if f"({name}," not in known)
    command = model["command"].replace(model["file"], str(path)) + flags
    return model | {"file": str(path), "command": command}


def flags_for_tests() -> list[str]:
    """Their programs may use any library, and each test compiles its own."""
    libnfs = dependencies()["libnfs"]
    private = [f"-isystem{folder}" for folder in libnfs.sources("private-headers")]
    return [*runtime_flags(), *libnfs.flags, *private]


def main() -> int:
    hosted = hosted_variant(sanitize=True)
    for_board = board_variant(load_board(DEFAULT_BOARD), find_sdk())  # as the tests compile it
    commands = commands_of(hosted) | commands_of(for_board)
    ours = list(ROOT.glob("[a-z]*/**/*.c"))
    board_of_architecture = {each.arch.folder: each for each in map(load_board, board_names())}
    for path in ours:
        if path not in commands and '#include "py/' in path.read_text():
            commands[path] = like_the_port(path, commands)
        folders = path.relative_to(ROOT).parts
        flags = app_flags(hosted) if "apps" in folders else hosted.flags
        if path not in commands and path.parent in board_of_architecture:
            flags = board_variant(board_of_architecture[path.parent], None).flags
        borrowed = flags_for_tests() if folders[0] == "tests" and "apps" not in folders else []
        borrowed += runtime_flags() if {"operator-agent", "update-receiver"} & set(folders) else []
        stand_ins = f"-iquote{path.with_suffix('')}"  # A test may replace some of our headers.
        arguments = shlex.join(["cc", *flags, *borrowed, stand_ins, "-c", str(path)])
        entry = {"directory": str(hosted.folder), "file": str(path), "command": arguments}
        commands.setdefault(path, entry)
        for project in (each for each in path.parents if (each / "system.toml").is_file()):
            commands[path]["command"] += f" -I{shlex.quote(str(project))}"
    (ROOT / "compile_commands.json").write_text(json.dumps([commands[path] for path in ours]))
    ours = [Path(name).resolve() for name in sys.argv[1:]] or ours
    tidy = [program("clang-tidy-19", package="clang-tidy-19"), "--quiet", "-p", str(ROOT)]

    def check(path: Path) -> bool:
        done = subprocess.run([*tidy, path], capture_output=True, text=True, check=False)
        if done.returncode != 0:
            print(done.stdout or done.stderr, file=sys.stderr)
        return done.returncode == 0

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        failures = list(pool.map(check, ours)).count(False)
    print(f"clang-tidy: {len(ours)} files, {failures} with findings")
    return failures > 0


if __name__ == "__main__":
    raise SystemExit(main())
