"""How MicroPython is compiled: as the app's program, and as the host's mpy-cross."""

import sys
from collections.abc import Sequence
from pathlib import Path

from lionpy.build import generate_headers
from lionpy.build.ninja_file import NinjaFile
from lionpy.build.parts import Parts
from lionpy.build.patches import digest_of
from lionpy.build.runtime import add_library, add_runtime, runtime_flags
from lionpy.build.third_party import dependencies, source
from lionpy.build.variant import Variant, hosted_variant
from lionpy.module_folders import machine_folders, module_files
from lionpy.places import ROOT, cache

VERSION_HEADER = "genhdr/mpversion.h"
SQLITE_BINDING = ROOT / "modules/sqlite3/binding"  # only for the apps that link SQLite
_IN_MPY_CROSS = ("floats", "syntax")  # the port's folders that the compiler needs


def _add_generated_headers(
    plan: NinjaFile, sources: list[Path], flags: list[str], verbatim: Sequence[Path] = ()
) -> list[str]:
    """`verbatim` is searched as it stands, so the headers that it includes need not be there."""
    top = source("micropython")
    make_version: list[str | Path] = [sys.executable, top / "py/makeversionhdr.py", VERSION_HEADER]
    # With the release's date and no git, neither the day nor a repository above the cache shows.
    environment = ["env", "PATH=", "SOURCE_DATE_EPOCH=1744675200"]
    plan.run([VERSION_HEADER], [], [*environment, *make_version])

    def preprocess(path: Path) -> str:
        return plan.compile(path, [*flags, "-w", "-DNO_QSTR"], [VERSION_HEADER], "preprocess")

    # The names in Q() are not C, so they go through the preprocessor in quotes.
    quoted = plan.folder / "qstrdefs.c"
    plan.run([quoted], [], ["sed", 's/^Q(.*)/"&"/', top / "py/qstrdefs.h"], stdout=str(quoted))
    inputs = [preprocess(path) for path in (quoted, *sources) if not path.name.startswith("nlr")]
    inputs += map(str, verbatim)
    script = generate_headers.__file__
    plan.run(generate_headers.HEADERS, [script, *inputs], [sys.executable, script, top, *inputs])
    return [VERSION_HEADER, *generate_headers.HEADERS]


def mpy_cross() -> Path:
    """Build MicroPython's compiler for this machine, and return it."""
    micropython = dependencies()["micropython"]
    top, port = micropython.top, ROOT / "micropython-port"
    shared = sorted(path for name in _IN_MPY_CROSS for path in (port / name).iterdir())
    ours = digest_of([*shared, *micropython.patches])
    folder = cache("build", f"mpy-cross-{top.parent.name}-{ours}")
    if not (folder / "mpy-cross").exists():
        plan = NinjaFile(folder)
        sources = [*micropython.sources("mpy-cross"), *(p for p in shared if p.suffix == ".c")]
        flags = ["-w", "-I.", f"-I{top}", f"-I{top}/mpy-cross", "-ffunction-sections"]
        flags += ["-fdata-sections", f"-I{ROOT}"]
        headers = _add_generated_headers(plan, sources, flags)
        objects = [plan.compile(path, flags, headers) for path in sources]
        plan.link("mpy-cross", objects, hosted_variant(sanitize=False).link_flags)
        plan.build(["mpy-cross"], "MicroPython's compiler")
    return folder / "mpy-cross"


def frozen_modules() -> dict[str, Path]:
    micropython, microdot = dependencies()["micropython"], dependencies()["microdot"]
    extmod, library = micropython.top / "extmod", source("cpython") / "Lib"
    standard = dependencies()["cpython"].sources("frozen")
    extras = dependencies()["cpython"].sources("extras")
    return {
        **{path.relative_to(library).as_posix(): path for path in standard},
        **{f"_{Path(path.relative_to(library).parts[0]).stem}_extras.py": path for path in extras},
        **{f"asyncio/{path.name}": path for path in micropython.sources("frozen")},
        "asyncio/_stream.py": extmod / "asyncio/stream.py",
        "uasyncio.py": extmod / "asyncio/uasyncio.py",
        **{f"microdot/{path.name}": path for path in microdot.sources("frozen")},
        **{name.as_posix(): path for name, path in module_files("**/*.py").items()},
    }


def _add_frozen_source(plan: NinjaFile) -> Path:
    cross = mpy_cross()
    compiled = []
    for name, path in frozen_modules().items():
        compiled.append(f"frozen/{name.removesuffix('.py')}.mpy")
        plan.run(compiled[-1:], [path], [cross, "-s", name, "-o", compiled[-1], path])
    qstrs = generate_headers.HEADERS[0]
    freeze: list[str | Path] = [
        sys.executable,
        source("micropython") / "tools/mpy-tool.py",
        "--freeze",
    ]
    freeze += ["-mmpz-dig-size=32", "--qstr-header", Path(qstrs).with_suffix(".collected")]
    frozen = plan.folder / "frozen.c"
    plan.run([frozen], [qstrs, *compiled], [*freeze, *compiled], stdout=str(frozen))
    return frozen


def _upstream_sources() -> list[Path]:
    micropython = dependencies()["micropython"]
    replaced = set(micropython.sources("replaced"))
    return [path for path in micropython.sources() if path not in replaced]


def _own_sources() -> list[Path]:
    found = [*ROOT.glob("micropython-port/**/*.c"), *ROOT.glob("modules/**/*.c")]
    return sorted(path for path in found if path.parent != SQLITE_BINDING)


def _add_vm_core(plan: NinjaFile, variant: Variant, bitcode: list[str]) -> str:
    flags = [flag for flag in variant.link_flags if flag.startswith(("--target", "--ld-path"))]
    # Clang 19 would otherwise send all bytecodes through one jump.
    flags += [f"-Wl,-mllvm,-tail-dup-{side}-size=1000" for side in ("pred", "succ")]
    plan.link("vm-core.o", bitcode, [*flags, "-r", "-nostdlib"])
    return "vm-core.o"


def port_flags(variant: Variant) -> list[str]:
    """For any file that includes the port's headers, compiled from the variant's folder."""
    headers = ["-I.", f"-I{ROOT}/micropython-port", *dependencies()["micropython"].flags]
    headers += dependencies()["pcre2"].flags
    headers += dependencies()["cpython"].flags
    headers += dependencies()["zlib"].flags
    return ["-fomit-frame-pointer", *variant.flags, *headers, *runtime_flags()]


def add_headers(plan: NinjaFile, variant: Variant) -> list[str]:
    sources = [*_upstream_sources(), *_own_sources()]
    verbatim = sorted(SQLITE_BINDING.glob("*.c"))
    return _add_generated_headers(plan, sources, port_flags(variant), verbatim)


def add_micropython(plan: NinjaFile, variant: Variant, machine_parts: Sequence[str]) -> Parts:
    left_out = [folder for name, folder in machine_folders().items() if name not in machine_parts]
    ours = [path for path in _own_sources() if path.parent not in left_out]
    micropython = dependencies()["micropython"]
    headers = add_headers(plan, variant)
    # MicroPython's assertions are for its own developers, and they slow the VM down.
    flags = [*port_flags(variant), "-DNDEBUG"]
    by_file = micropython.flags_by_file()
    core = {*micropython.sources("core"), *ROOT.glob("micropython-port/vm/*.c")}
    if "-fsanitize=address" in variant.flags:  # lld cannot join its constructors into one object.
        core.clear()
    objects, bitcode, private, own_files = [], [], [], set(ours)
    for path in (*_upstream_sources(), _add_frozen_source(plan), *ours):
        is_ours = path in own_files
        extra = variant.own_flags if is_ours else ["-w", *by_file.get(path, [])]
        if path.parent == plan.folder:
            extra = [*extra, f"-ffile-prefix-map={plan.folder}/="]
        if path in core:
            bitcode.append(plan.compile(path, [*flags, *extra, "-flto"], headers))
        else:
            objects.append(plan.compile(path, [*flags, *extra], headers))
            private += objects[-1:] if is_ours else []
    if bitcode:
        objects.append(_add_vm_core(plan, variant, bitcode))
    runtime = add_runtime(plan, variant)
    objects += runtime.files
    for name in ("pcre2", "zlib") if variant.kernel == "hosted" else ("picolibc", "pcre2", "zlib"):
        library = dependencies()[name]
        found = [*variant.flags, f"-I{library.folder}", *library.flags]
        objects += add_library(plan, variant, library, found)
    return Parts(objects, flags=flags, private=[*private, *runtime.on_demand])
