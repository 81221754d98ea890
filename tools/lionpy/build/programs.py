"""Makes any program: compiles its sources, and links them with what its kind of program needs."""

import shutil
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from lionpy.build import musl, native
from lionpy.build.micropython import add_micropython
from lionpy.build.ninja_file import NinjaFile
from lionpy.build.own_code import is_users, own_flags, own_sources, run_compiler, run_tool
from lionpy.build.own_names import FUNCTION, defined_names, rename_clashes
from lionpy.build.parts import Parts, joined
from lionpy.build.posix import add_linux, add_nfs, add_posix, add_trace, older_app_flags
from lionpy.build.runtime import (
    add_addresses,
    add_enrolment,
    add_jitter,
    add_runtime_headers,
)
from lionpy.build.signatures import add_signatures
from lionpy.build.sqlite import add_sqlite
from lionpy.build.variant import WARNINGS, Variant, compiler, hardened, hosted_variant
from lionpy.messages import UserError
from lionpy.places import ROOT, cache, scratch
from lionpy.system.program import Language, Library, Program, Role

LIBRARIES = {
    Library.NFS: add_nfs,
    Library.SQLITE: add_sqlite,
    Library.TRACE: add_trace,
    Library.RUNTIME_HEADERS: add_runtime_headers,
    Library.ADDRESSES: add_addresses,
    Library.ENROLMENT: add_enrolment,
    Library.JITTER: add_jitter,
    Library.SIGNATURES: add_signatures,
}


def _has_musl(program: Program) -> bool:
    return program.language == Language.C and program.role == Role.APP


def _add_base(plan: NinjaFile, variant: Variant, program: Program) -> Parts:
    if program.language == Language.PYTHON:
        return add_micropython(plan, variant, program.machine_parts)
    if program.language == Language.LINUX:
        return add_linux(plan, variant)
    return add_posix(plan, variant) if _has_musl(program) else Parts(flags=variant.flags)


def add_parts(plan: NinjaFile, variant: Variant, program: Program) -> Parts:
    """All that a program links, apart from its own sources and the variant's libraries."""
    parts = [_add_base(plan, variant, program)]
    parts += [LIBRARIES[each](plan, variant) for each in program.libraries]
    flags = [*variant.flags, *variant.own_flags]
    return joined([*parts, Parts([plan.compile(path, flags) for path in variant.runtime])])


def _link_flags(variant: Variant, program: Program) -> list[str]:
    return [f"-Wl,--defsym=program_base={program.address:#x}", *variant.link_flags]


def _add_program(plan: NinjaFile, variant: Variant, program: Program, parts: Parts) -> str:
    """Have ninja make the whole of a program, and return its file."""
    flags = [*parts.flags, *variant.own_flags]
    own = [plan.compile(path, flags) for path in own_sources(program.sources)]
    if _has_musl(program):
        whole = f"{program.file_name}.o"
        commands = musl.joining(variant, own, whole)
        plan.run_all(whole, [*own, musl.PORT / "app.ld"], commands)
        own = [whole]
    inputs: list[str | Path] = [*own, *parts.link_inputs, *variant.libraries]
    scripts = ROOT.glob("lib/arch/*/*.ld")
    plan.link(program.file_name, inputs, _link_flags(variant, program), *scripts)
    return program.file_name


def _described(program: Program) -> str:
    if program.language == Language.PYTHON:
        return f"the C in {', '.join(map(str, program.sources))}"
    kind = "C app" if program.role == Role.APP else program.role.name.lower()
    return f"the {kind} in {program.sources[0]}"


def _compile_users(variant: Variant, program: Program, flags: list[str], work: Path) -> list[Path]:
    objects = {work / f"{n}.o": path for n, path in enumerate(own_sources(program.sources))}
    what, rescue = _described(program), older_app_flags(variant) if _has_musl(program) else []
    for output, path in objects.items():
        run_tool([compiler(), *flags, "-c", path, "-o", output], what, variant.folder, rescue)
    if not _has_musl(program):
        return list(objects)
    own_files = {"open", "close"} <= defined_names(list(objects), FUNCTION, work)
    for command in musl.joining(variant, list(objects), work / "app.o", own_files=own_files):
        run_tool(command, what, variant.folder)
    return [work / "app.o"]


def _finish_users(variant: Variant, program: Program, parts: Parts, output: Path) -> None:
    """Compile and link a program whose parts are built."""
    what = _described(program)
    flags, objects = [*parts.flags, *own_flags(variant, program)], parts.link_inputs
    with scratch() as work:
        arguments: list[str | Path] = []
        if program.language == Language.PYTHON:
            first, tables = native.write_tables(program.sources, flags, what, variant.folder, work)
            flags = [*first, *flags]
            arguments += [*flags, *tables]
            objects.remove(native.MODULE_TABLE)
        own = _compile_users(variant, program, flags, work)
        if parts.private:
            rename_clashes(own, parts.private, variant.folder)
        arguments += [*own, *objects, *variant.libraries]
        arguments += [*_link_flags(variant, program), "-o", output.absolute()]
        run_compiler(arguments, what, variant.folder)


def _build_alike(variant: Variant, programs: list[Program], folder: Path) -> None:
    plan = NinjaFile(variant.folder)
    parts = {program: add_parts(plan, variant, program) for program in programs}
    ours = [_add_program(plan, variant, p, parts[p]) for p in programs if not is_users(p)]
    users = list(filter(is_users, programs))
    plan.build([*ours, *(name for p in users for name in parts[p].files)], f"for {variant.name}")
    for name in ours:
        shutil.copy(variant.folder / name, folder)
    made: dict[Program, Path] = {}  # Many apps may have the same sources.
    for program in users:
        output = folder / program.file_name
        if (first := made.setdefault(replace(program, name=""), output)) == output:
            _finish_users(variant, program, parts[program], output)
        else:
            shutil.copy(first, output)


def build_programs(variant: Variant, programs: Iterable[Program], folder: Path) -> None:
    """Put each in `folder`, under its file's name."""
    by_hardening: dict[tuple[str, ...], list[Program]] = defaultdict(list)
    by_file: dict[str, Program] = {}
    for program in programs:
        if by_file.setdefault(program.file_name, program) != program:
            raise UserError(f'two different programs are named "{program}"; rename one')
        by_hardening[program.hardening].append(program)
    for hardening, alike in by_hardening.items():
        _build_alike(hardened(variant, list(hardening)), alike, folder)


def build_qemu_preload() -> Path:
    """The library that QEMU preloads; hosted/qemu_preload.c says why."""
    host = hosted_variant(sanitize=False)
    plan = NinjaFile(cache("build", f"preload-{host.folder.name}"))
    compiled = plan.compile(ROOT / "hosted/qemu_preload.c", [*host.flags, *WARNINGS, "-fPIC"])
    plan.link("qemu_preload.so", [compiled], ["-shared", *host.link_flags])
    plan.build(["qemu_preload.so"], "a helper for QEMU")
    return plan.folder / "qemu_preload.so"
