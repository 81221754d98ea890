"""How posix/ is compiled: beneath an app in C, a program for Linux, or libnfs."""

import functools
import re
from collections.abc import Iterable
from pathlib import Path

from lionpy.build import musl
from lionpy.build.ninja_file import NinjaFile
from lionpy.build.parts import Parts
from lionpy.build.runtime import add_runtime, runtime_flags
from lionpy.build.third_party import dependencies
from lionpy.build.variant import Variant
from lionpy.places import ROOT, made_once

POSIX = ROOT / "posix"
LINUX, NFS, TRACE = (POSIX / name for name in ("linux", "nfs", "trace"))
APART = (LINUX, NFS, TRACE, musl.PORT)  # A program links these only if it asks for them.


def app_flags(variant: Variant) -> list[str]:
    """For an app's own sources. posix/interface.h says why they may not use the processor's TLS."""
    return [f"-I{POSIX}/include", *musl.flags_with_musl(variant), "-femulated-tls"]


def older_app_flags(variant: Variant) -> list[str]:
    """For a file that was written when apps had the runtime's C library, and posix.h for free.

    That library's own headers, such as sys/queue.h, are found where musl has none.
    """
    beneath = [each.removeprefix("-isystem") for each in variant.libc_flags if "-isystem" in each]
    beneath = beneath or [f"/usr/include/{variant.architecture}-linux-gnu"]
    return ["-include", f"{POSIX}/include/posix.h", *(f"-idirafter{each}" for each in beneath)]


def layer_flags(variant: Variant) -> list[str]:
    return [*musl.flags_with_musl(variant), "-D_GNU_SOURCE", *runtime_flags(), *variant.own_flags]


@functools.cache
def served_calls() -> dict[str, int]:
    """With how many arguments each heeds."""
    code = "".join(path.read_text() for path in sorted(POSIX.rglob("*.c")))
    found = re.findall(r"^SYSTEM_CALL\((\w+), \w+, (\d)\)", code, re.MULTILINE)
    return {name: int(count) for name, count in found}


def _list_of_calls() -> Path:
    """The folder of call_lists.h."""
    served = served_calls()
    text = musl.macro_of_each("FOR_EACH_SERVED_CALL", [f"{n}, {c}" for n, c in served.items()])
    absent = [name for name in musl.call_names() if name not in served]
    text += musl.macro_of_each("FOR_EACH_ABSENT_CALL", absent)

    def write(folder: Path) -> None:
        (folder / "call_lists.h").write_text(text)

    return made_once("calls", text, write)


def _compile(plan: NinjaFile, variant: Variant, sources: Iterable[Path]) -> list[str]:
    flags, listed = layer_flags(variant), [f"-I{_list_of_calls()}"]
    with_lists = (POSIX / "absent.c", TRACE / "trace.c")
    return [plan.compile(path, flags + listed * (path in with_lists)) for path in sorted(sources)]


def add_layer(plan: NinjaFile, variant: Variant) -> list[str]:
    return _compile(plan, variant, (p for p in POSIX.rglob("*.c") if p.parent not in APART))


def add_posix(plan: NinjaFile, variant: Variant) -> Parts:
    runtime = add_runtime(plan, variant)
    on_demand = [*add_layer(plan, variant), *runtime.on_demand]
    return Parts(runtime.objects, on_demand, app_flags(variant), private=on_demand)


def add_linux(plan: NinjaFile, variant: Variant) -> Parts:
    beneath = add_posix(plan, variant)
    own = _compile(plan, variant, LINUX.glob("*.c"))
    return beneath._replace(objects=[*own, *beneath.objects])


def add_trace(plan: NinjaFile, variant: Variant) -> Parts:
    objects = _compile(plan, variant, TRACE.glob("*.c"))
    return Parts(objects, private=objects)


def add_nfs(plan: NinjaFile, variant: Variant) -> Parts:
    """The runtime refers to it only weakly, which would fetch nothing from an archive."""
    libnfs = dependencies()["libnfs"]
    private = [f"-I{folder}" for folder in libnfs.sources("private-headers")]
    upstream = [*private, *libnfs.flags, *musl.flags_with_musl(variant), "-DNDEBUG", "-w"]
    upstream += [f"-include{libnfs.folder}/options.h"]
    objects = [plan.compile(path, upstream) for path in libnfs.sources()]
    ours = [*libnfs.flags, *layer_flags(variant)]
    objects += [plan.compile(path, ours) for path in sorted(NFS.glob("*.c"))]
    layer = add_layer(plan, variant)
    return Parts(objects, layer, private=layer)
