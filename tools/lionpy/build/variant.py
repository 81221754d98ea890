"""One way of compiling: for which processor, against which kernel, with which checks."""

import functools
import hashlib
import platform
import re
import subprocess
from dataclasses import dataclass, field, replace
from pathlib import Path

from lionpy.build.patches import patched_trees
from lionpy.build.sdk import board_folder, find_sdk, has_board
from lionpy.build.third_party import source
from lionpy.messages import UserError
from lionpy.places import ROOT, as_compiled, cache, program
from lionpy.system.board import Board

WARNINGS = ["-Wall", "-Wextra", "-Wshadow", "-Wvla", "-Werror"]


@dataclass(frozen=True)
class Variant:
    name: str
    kernel: str  # "hosted", "sel4", or "unbootable" for a board with no SDK
    architecture: str
    flags: list[str]  # for all code
    own_flags: list[str]  # for ours alone
    link_flags: list[str]
    runtime: list[Path]  # our sources that every PD links
    libraries: list[Path]
    libc_flags: list[str]  # those of `flags` that are about the C library
    processor_flags: list[str] = field(default_factory=list)  # and those about the processor
    app_libgcc: str | None = None  # as its architecture names it
    sdk: Path | None = None
    ubsan_flags: list[str] = field(default_factory=list)  # for the hardening of that name

    @property
    def folder(self) -> Path:
        digest = hashlib.sha256(repr([Path(as_compiled(ROOT)), self.sdk]).encode()).hexdigest()[:12]
        return cache("build", f"{self.name}-{digest}")


def compiler() -> str:
    return program("clang-19", "clang", package="clang-19")


def source_folders() -> list[Path]:
    """Programs name their source files from these. A patched file hides its original."""
    return [ROOT, patched_trees(), cache("sources")]


def _common_flags() -> list[str]:
    flags = ["-std=gnu11", "-O2", "-g", "-ffunction-sections", "-fdata-sections", f"-I{ROOT}"]
    # No folder of this machine shows in a program, so the same input gives the same bytes.
    hidden = [f"-ffile-prefix-map={folder}/=" for folder in source_folders()]
    return [*flags, "-ffile-compilation-dir=.", *hidden]


def linker() -> str:
    return program("ld.lld-19", "ld.lld", package="lld-19")


def _common_link_flags() -> list[str]:
    return [f"--ld-path={linker()}", "-Wl,--gc-sections"]


def hosted_variant(*, sanitize: bool) -> Variant:
    # MicroPython and lwIP rely on behaviour that UBSan reports, so it watches only our own code.
    address = ["-fsanitize=address", "-fno-omit-frame-pointer"] if sanitize else []
    undefined = ["-fsanitize=undefined", "-fno-sanitize-recover=all"] if sanitize else []
    return Variant(
        name="hosted-sanitized" if sanitize else "hosted",
        kernel="hosted",
        architecture=platform.machine(),
        flags=[*_common_flags(), "-D_GNU_SOURCE", f"-I{ROOT}/hosted/include", *address],
        own_flags=[*WARNINGS, *undefined],
        link_flags=[*_common_link_flags(), *address, *undefined, "-lm"],
        runtime=sorted([*ROOT.glob("lib/*.c"), *ROOT.glob("hosted/runtime/*.c")]),
        libraries=[],
        libc_flags=["-D_GNU_SOURCE"],
    )


@functools.cache
def _library_code(kernel: Path) -> bytes:
    """Without its debugging information, which names the board."""
    command = [linker(), "--oformat=binary", "--unresolved-symbols=ignore-all", "-o", "-"]
    command += ["--whole-archive", "libmicrokit.a", "-T", "microkit.ld"]
    return subprocess.check_output(command, cwd=kernel / "lib")


def _compiled_as(board: Board, sdk: Path | None) -> Board:
    """Another board's programs serve if the two kernels are called by the same code."""
    if not (other := board.programs_of) or not sdk:
        return other or board
    if not has_board(sdk, other.microkit_board):
        return board
    codes = {_library_code(board_folder(sdk, each.microkit_board)) for each in (board, other)}
    return other if len(codes) == 1 else board


def board_variant(board: Board, sdk: Path | None) -> Variant:
    """With no SDK, the PDs are compiled and linked but for Microkit's calls, and cannot run."""
    arch, cpu, counter_hz = board.processor
    board = _compiled_as(board, sdk)
    libc = source(arch.libc)
    script = ROOT / "lib/arch/common/pd.ld"
    target = [f"--target={arch.target}", f"-mcpu={cpu}"]
    processor_flags = [*target, *(arch.cpus[cpu].flags if cpu in arch.cpus else [])]
    flags = [*processor_flags, *_common_flags(), f"-I{arch.folder}"]
    libc_flags = ["-nostdlibinc", "-D_DEFAULT_SOURCE", f"-isystem{ROOT}/lib/arch/common/include"]
    libc_flags += [f"-isystem{libc}/include"]
    link_flags = [*target, *_common_link_flags(), "-nostdlib", "-static", f"-T{script}"]
    link_flags += ["-Wl,-z,max-page-size=4096"]
    libraries = [libc / "lib/release/libc.a"]
    if cpu in arch.cpus:
        link_flags += arch.cpus[cpu].link_flags
    if counter_hz:
        flags += [f"-DBOARD_COUNTER_HZ={counter_hz}"]
    if arch.libgcc:
        libraries += [source(arch.libgcc) / "libgcc.a"]
    if sdk:
        for_board = board_folder(sdk, board.microkit_board)
        flags += [f"-isystem{for_board}/include", f"-ffile-prefix-map={sdk}=microkit-sdk"]
        libraries.insert(0, for_board / "lib/libmicrokit.a")
        # The Microkit tool patches these by name, whether or not the PD uses them.
        patched = ["name", "passive", "irqs", "notifications", "pps", "ioports"]
        link_flags += [f"-Wl,--undefined=microkit_{symbol}" for symbol in patched]
    else:
        api = ROOT / "hosted/include/microkit.h"
        flags += [f"-idirafter{api.parent}"]
        calls = re.findall(
            r"^(?!static)\w+ ((?:microkit|seL4)_\w+)\(", api.read_text(), re.MULTILINE
        )
        link_flags += [f"-Wl,--defsym={call}=init" for call in (*calls, "main")]
        link_flags += ["-Wl,--entry=init", "-Wl,--undefined=notified", "-Wl,--undefined=protected"]
    kernel = "sel4" if sdk else "unbootable"
    return Variant(
        name=f"{kernel}-{board.name}",
        kernel=kernel,
        architecture=arch.folder.name,
        flags=[*flags, *libc_flags],
        own_flags=WARNINGS,
        link_flags=link_flags,
        runtime=sorted([*ROOT.glob("lib/*.c"), *arch.folder.glob("*.c")]),
        libraries=libraries,
        libc_flags=libc_flags,
        processor_flags=processor_flags,
        app_libgcc=arch.app_libgcc,
        sdk=sdk,
        ubsan_flags=arch.ubsan_flags,
    )


def hardened(variant: Variant, hardening: list[str]) -> Variant:
    """Each check traps, and so needs no library. UBSan again watches only our own code."""
    flags, own_flags, runtime = variant.flags, variant.own_flags, variant.runtime
    if "stack" in hardening:
        flags = [*flags, "-fstack-protector-strong"]
        if variant.kernel != "hosted":
            runtime = [*runtime, ROOT / "lib/hardening/stack_guard.c"]
    if "ubsan" in hardening:
        own_flags = [*own_flags, "-fsanitize=undefined", "-fsanitize-trap=undefined"]
        own_flags += variant.ubsan_flags
    if "cfi" in hardening:
        flags = [*flags, "-fsanitize=kcfi"]
    if hardening:  # It wants the bytes before each function that kcfi wants, and in all code.
        own_flags = [*own_flags, "-fno-sanitize=function"]
    name = "+".join([variant.name, *hardening])
    return replace(variant, name=name, flags=flags, own_flags=own_flags, runtime=runtime)


def choose_variant(board: Board, kernel: str | None, *, sanitize: bool) -> Variant:
    if sanitize and kernel == "sel4":
        raise UserError("--sanitize works only with --kernel hosted")
    sdk = None if kernel == "hosted" or sanitize else find_sdk()
    if kernel == "sel4" and not sdk:
        raise UserError("seL4 needs the Microkit SDK: run `lionpy sdk`, or set MICROKIT_SDK")
    return board_variant(board, sdk) if sdk else hosted_variant(sanitize=sanitize)
