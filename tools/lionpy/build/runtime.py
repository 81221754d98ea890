"""How runtime/ and its libraries are compiled: once for a variant, for apps in either language.

None of it sees MicroPython's headers.
"""

from pathlib import Path

from lionpy.build.ninja_file import NinjaFile
from lionpy.build.parts import Parts
from lionpy.build.third_party import Dependency, dependencies
from lionpy.build.variant import Variant
from lionpy.places import ROOT

RUNTIME = ROOT / "runtime"
LIBRARIES = ["lwip", "fatfs", "littlefs", "mbedtls", "aws-lc", "llhttp"]
SQLITE_GLUE = RUNTIME / "sqlite"
FREESTANDING = RUNTIME / "freestanding"  # what a board's C library asks of the system
ADDRESSES, ENROLMENT, JITTER = (RUNTIME / name for name in ("addresses", "enrolment", "jitter"))
# The rest refers to these only weakly, and a program links one only if it asks for it.
OPTIONAL = (SQLITE_GLUE, ADDRESSES, ENROLMENT, JITTER)


def runtime_flags() -> list[str]:
    """For any file that includes the runtime's headers, or its libraries'."""
    found_by_name = [f"-I{RUNTIME}/net", f"-I{ROOT}/third_party/lwip"]
    return [*found_by_name, *(flag for name in LIBRARIES for flag in dependencies()[name].flags)]


def _flags(variant: Variant) -> list[str]:
    return ["-fomit-frame-pointer", *variant.flags, *runtime_flags(), "-DNDEBUG"]


def add_library(
    plan: NinjaFile, variant: Variant, library: Dependency, flags: list[str]
) -> list[str]:
    by_file, common = library.flags_by_file(), [*flags, "-w", *library.own_flags]
    sources = library.sources_for(variant.architecture)
    return [plan.compile(path, [*common, *by_file.get(path, [])]) for path in sources]


def add_runtime(plan: NinjaFile, variant: Variant) -> Parts:
    flags = _flags(variant)
    own_flags = [*flags, *variant.own_flags]
    ours = sorted(p for p in RUNTIME.rglob("*.c") if p.parent not in (*OPTIONAL, FREESTANDING))
    on_demand = [plan.compile(path, own_flags) for path in ours]
    for name in LIBRARIES:
        on_demand += add_library(plan, variant, dependencies()[name], flags)
    always = [] if variant.kernel == "hosted" else sorted(FREESTANDING.glob("*.c"))
    return Parts([plan.compile(path, own_flags) for path in always], on_demand)


def add_runtime_headers(_: NinjaFile, __: Variant) -> Parts:
    return Parts(flags=runtime_flags())


def _add_folder(plan: NinjaFile, variant: Variant, folder: Path, *more_flags: str) -> list[str]:
    flags = [*more_flags, *_flags(variant), *variant.own_flags]
    return [plan.compile(path, flags) for path in sorted(folder.glob("*.c"))]


def add_addresses(plan: NinjaFile, variant: Variant) -> Parts:
    objects = _add_folder(plan, variant, ADDRESSES)
    return Parts(objects, private=objects)


def add_enrolment(plan: NinjaFile, variant: Variant) -> Parts:
    objects = _add_folder(plan, variant, ENROLMENT)
    return Parts(objects, private=objects)


def add_jitter(plan: NinjaFile, variant: Variant) -> Parts:
    library = dependencies()["jitterentropy"]
    found = [f"-I{library.folder}", *library.flags]
    objects = add_library(plan, variant, library, [*variant.flags, *found])
    objects += _add_folder(plan, variant, JITTER, *found)
    return Parts(objects, private=objects)
