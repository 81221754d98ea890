"""The C library of apps in C: its headers, its archive, and how an app is joined to it.

The runtime has a C library of its own, in the same program. So an app is first linked with musl
alone, and musl's names are then hidden from the rest.
"""

import functools
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from lionpy.build.ninja_file import NinjaFile
from lionpy.build.own_names import ANY, defined_names
from lionpy.build.patches import digest_of
from lionpy.build.third_party import dependencies, source
from lionpy.build.variant import WARNINGS, Variant, compiler, linker
from lionpy.places import ROOT, made_once, program

PORT = ROOT / "posix/libc"
OWN_FILES = PORT / "own_files.c"
# Every processor gets these numbers. They are Linux's generic ones, with no legacy calls.
CALL_NUMBERS = "arch/aarch64/bits/syscall.h.in"
START, ERRNO = "__lions_start", "__lions_errno"
BATCH_FILES = 50

Command = list[str | Path]


def _top() -> Path:
    return dependencies()["musl"].top


@functools.cache
def call_names() -> list[str]:
    return re.findall(r"#define __NR_(\w+)", (_top() / CALL_NUMBERS).read_text())


def macro_of_each(name: str, entries: Sequence[str]) -> str:
    return f"#define {name}(X)" + "".join(f" X({entry})" for entry in entries) + "\n"


def _write_headers(architecture: str, folder: Path) -> None:
    top = _top()
    (folder / "bits").mkdir()
    command: Command = ["sed", "-f", "tools/mkalltypes.sed"]
    command += [f"arch/{architecture}/bits/alltypes.h.in", "include/alltypes.h.in"]
    (folder / "bits/alltypes.h").write_bytes(subprocess.check_output(command, cwd=top))
    numbers = (top / CALL_NUMBERS).read_text()
    (folder / "bits/syscall.h").write_text(numbers + numbers.replace("__NR_", "SYS_"))
    (folder / "version.h").write_text(f'#define VERSION "{(top / "VERSION").read_text().strip()}"')
    (folder / "call_names.h").write_text(macro_of_each("FOR_EACH_CALL", call_names()))


@functools.cache
def _header_folders(architecture: str) -> list[Path]:
    top = _top()
    write = functools.partial(_write_headers, architecture)
    made = made_once(f"musl-headers-{architecture}", top.parent.name, write)
    return [made, top / "arch" / architecture, top / "arch/generic", top / "include"]


def flags_with_musl(variant: Variant) -> list[str]:
    """The variant's, with musl's headers in the place of its C library's."""
    others = [flag for flag in variant.flags if flag not in variant.libc_flags]
    folders = _header_folders(variant.architecture)
    return [*others, "-nostdlibinc", *(f"-isystem{folder}" for folder in folders)]


def inner_flags(variant: Variant) -> list[str]:
    """For musl's own files, and for ours that stand among them."""
    *machine, public = _header_folders(variant.architecture)
    private = [_top() / "src" / name for name in ("include", "internal", "network")]
    flags = [*variant.processor_flags, *dependencies()["musl"].own_flags, "-nostdinc"]
    flags += [f"-I{PORT}", f"-I{ROOT}", f"-ffile-prefix-map={ROOT}/="]
    return [*flags, *(f"-isystem{folder}" for folder in (*machine, *private, public))]


def _sources(architecture: str) -> list[Path]:
    musl = dependencies()["musl"]
    folders = [folder / architecture for folder in musl.sources("by-processor")]
    own = [path for folder in folders for path in sorted(folder.iterdir())]
    own += musl.sources(architecture)
    replaced = {path.parents[1] / f"{path.stem}.c" for path in own} | {*musl.sources("left-out")}
    return [*(path for path in musl.sources() if path not in replaced), *own]


def _front_end(flags: list[str]) -> list[str]:
    """clang's inner command, less its files. Unlike the outer, it takes many in one process."""
    command = [compiler(), *flags, "-w", "-c", "-x", "c", "-", "-###"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    words = shlex.split(shown.splitlines()[-1])
    return words[: words.index("-o")]


def _compile_theirs(plan: NinjaFile, variant: Variant) -> list[str]:
    """Most files take less time to compile than clang takes to start, so they go in batches."""
    flags, sources = inner_flags(variant), _sources(variant.architecture)
    objects = [plan.compile(path, [*flags, "-w"]) for path in sources if path.suffix != ".c"]
    # Each object of a batch is written beside its source.
    shutil.copytree(_top() / "src", plan.folder / "compile/src", copy_function=os.symlink)
    in_c = [Path("compile", path.relative_to(_top())) for path in sources if path.suffix == ".c"]
    front_end = _front_end(flags)
    for start in range(0, len(in_c), BATCH_FILES):
        batch = in_c[start : start + BATCH_FILES]
        made = [str(path.with_suffix(".o")) for path in batch]
        plan.run(made, batch, [*front_end, *batch])
        objects += made
    return objects


def _build(variant: Variant, folder: Path) -> None:
    plan, flags = NinjaFile(folder), [*inner_flags(variant), *WARNINGS]
    ours = {path: plan.compile(path, flags) for path in sorted(PORT.glob("*.c"))}
    theirs = _compile_theirs(plan, variant)
    plan.build([*ours.values(), *theirs], f"the C library for {variant.architecture}")
    (folder / ours.pop(OWN_FILES)).rename(folder / "own_files.o")
    archiver = program("llvm-ar-19", "llvm-ar", package="llvm-19")
    subprocess.run([archiver, "qcs", "libc.a", *ours.values(), *theirs], cwd=folder, check=True)
    names = defined_names(["libc.a"], ANY, folder) - {START, ERRNO} | {"main"}
    (folder / "names.txt").write_text("\n".join(sorted(names)))
    shutil.rmtree(folder / "compile")


def _library(variant: Variant) -> Path:
    """Every board with the same processor shares it, and so does every checkout."""
    musl = dependencies()["musl"]
    inputs = [*sorted(PORT.glob("*.[ch]")), ROOT / "posix/interface.h", musl.folder / "build.toml"]
    inputs += [*musl.patches, Path(__file__)]  # This file has the rest of the flags.
    key = compiler(), variant.processor_flags, _top().parent.name, digest_of(inputs)
    return made_once(f"musl-{variant.architecture}", key, functools.partial(_build, variant))


def joining(
    variant: Variant, objects: Sequence[str | Path], output: str | Path, *, own_files: bool = False
) -> list[Command]:
    """The commands that make one object of an app's and what they need of musl.

    `own_files` says that the app has an open() of its own, which its streams must use.
    """
    library = _library(variant)
    link: Command = [linker(), "--relocatable", f"--script={PORT}/app.ld", f"--undefined={START}"]
    link += [*objects, *[library / "own_files.o"] * own_files, library / "libc.a", "-o", output]
    link += [source(variant.app_libgcc) / "libgcc.a"] if variant.app_libgcc else []
    objcopy = program("llvm-objcopy-19", "llvm-objcopy", package="llvm-19")
    return [link, [objcopy, f"--localize-symbols={library}/names.txt", output]]
