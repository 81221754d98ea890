"""Every PD's program. Each C file under drivers/ and services/ is one; MicroPython is another."""

from collections.abc import Iterable
from pathlib import Path

from lionpy.build.c_apps import add_c_runtime
from lionpy.build.micropython import add_micropython
from lionpy.build.ninja_file import NinjaFile
from lionpy.build.updater import add_crypto
from lionpy.build.variant import WARNINGS, Variant, hosted_variant
from lionpy.places import ROOT, cache
from lionpy.wiring import apps
from lionpy.wiring.parts import entry_of

TRUSTED_SOURCES = sorted([*ROOT.glob("drivers/*/*.c"), *ROOT.glob("services/*/*.c")])


def _program_of(source: Path) -> str:
    return source.relative_to(ROOT).with_suffix("").as_posix()


def all_programs() -> list[str]:
    return [*map(_program_of, TRUSTED_SOURCES), apps.PROGRAM, apps.PROGRAM_WITH_NFS]


def file_name(program: str) -> str:
    return "-".join(program.split("/")[1:]) + ".elf"


def link_flags_of(variant: Variant, program: str) -> list[str]:
    return [f"-Wl,--defsym=program_base={entry_of(program):#x}", *variant.link_flags]


def _plan(variant: Variant, *, nfs: bool) -> tuple[NinjaFile, dict[str, list[str]], list[str]]:
    """With each program's own objects, and those that all link."""
    plan = NinjaFile(variant.folder)
    flags = [*variant.flags, *variant.own_flags]
    runtime = [plan.compile(path, flags) for path in variant.runtime]
    objects = {_program_of(path): [plan.compile(path, flags)] for path in TRUSTED_SOURCES}
    add_crypto(plan, variant, objects)
    objects |= add_micropython(plan, variant, nfs=nfs)
    for program, own in objects.items():
        inputs: list[str | Path] = [*own, *runtime, *variant.libraries]
        link_flags = link_flags_of(variant, program)
        plan.link(file_name(program), inputs, link_flags, *ROOT.glob("lib/arch/*/*.ld"))
    add_c_runtime(plan, variant, objects[apps.PROGRAM], runtime)
    return plan, objects, runtime


def plan_programs(variant: Variant, *, nfs: bool = True) -> NinjaFile:
    return _plan(variant, nfs=nfs)[0]


def build_parts(variant: Variant, program: str | None) -> list[str | Path]:
    """What a program is linked from, named from the variant's folder; or what every PD needs."""
    plan, objects, runtime = _plan(variant, nfs=program == apps.PROGRAM_WITH_NFS)
    parts = [*(objects[program] if program else []), *runtime]
    plan.build(parts, f"for {variant.name}")
    return [*parts, *variant.libraries]


def build_programs(variant: Variant, programs: Iterable[str]) -> list[Path]:
    names = sorted(map(file_name, programs))
    nfs = file_name(apps.PROGRAM_WITH_NFS) in names
    plan_programs(variant, nfs=nfs).build(names, f"for {variant.name}")
    return [variant.folder / name for name in names]


def build_listen_backlog() -> Path:
    """The library that QEMU preloads; hosted/listen_backlog.c says why."""
    host = hosted_variant(sanitize=False)
    plan = NinjaFile(cache("build", f"preload-{host.folder.name}"))
    compiled = plan.compile(ROOT / "hosted/listen_backlog.c", [*host.flags, *WARNINGS, "-fPIC"])
    plan.link("listen_backlog.so", [compiled], ["-shared", *host.link_flags])
    plan.build(["listen_backlog.so"], "a helper for QEMU")
    return plan.folder / "listen_backlog.so"
