"""How MicroPython is compiled: as the app's program, and as the host's mpy-cross."""

import hashlib
import sys
from pathlib import Path

from lionpy.build import generate_headers, mbedtls
from lionpy.build.libraries import Library, libraries
from lionpy.build.nfs import add_nfs
from lionpy.build.ninja_file import NinjaFile
from lionpy.build.sources import source
from lionpy.build.variant import Variant, hosted_variant
from lionpy.places import ROOT, cache
from lionpy.wiring import apps

VERSION_HEADER = "genhdr/mpversion.h"

EXTMOD = """
    modasyncio modbinascii moddeflate modframebuf modhashlib modheapq modjson modos modplatform
    modrandom modre modselect modtime moductypes modvfs vfs vfs_reader vfs_rom vfs_rom_file
    vfs_blockdev vfs_fat vfs_fat_diskio vfs_fat_file vfs_lfs modmarshal modwebsocket virtpin
    machine_mem machine_pinbase machine_pulse machine_signal modcryptolib
""".split()
SHARED = ["runtime/pyexec", "timeutils/timeutils"]
ASYNCIO = ["__init__", "core", "event", "funcs", "lock"]
# The rest of Microdot needs CPython.
MICRODOT = """
    __init__ microdot auth cors csrf helpers login multipart session sse test_client utemplate
    websocket
""".split()

EXACT_FLOATS = Path(__file__).with_name("exact_floats.c")
CROSS_FLAGS_BY_FILE = {
    "parse.c": ["-Dmp_parse_num_decimal=literal_parse"],
    "persistentcode.c": ["-Dmp_obj_print_helper=literal_print"],
}
# See micropython-port/precompiled.c.
_PRECOMPILED = ["-Dmp_parse=precompiled_parse", "-Dmp_compile=precompiled_compile"]
FLAGS_BY_FILE = {
    "runtime.c": _PRECOMPILED,
    "pyexec.c": _PRECOMPILED,
    "persistentcode.c": ["-Dmp_reader_new_file=compiled_reader_new_file"],
    "lexer.c": ["-Dmp_reader_new_file=source_reader_new_file"],
    # See micropython-port/storage/fat_drive.c.
    "vfs_fat_diskio.c": [
        f"-Ddisk_{call}=python_disk_{call}" for call in ("read", "write", "ioctl")
    ],
    # See micropython-port/net/unreachable.c.
    "ip4.c": ["-Dicmp_input=net_icmp_input"],
    "ip6.c": ["-Dicmp6_input=net_icmp6_input"],
    # See micropython-port/vm.
    "gc.c": [
        *(f"-Dgc_{call}=upstream_gc_{call}" for call in ("alloc", "free", "realloc")),
        "-fno-sanitize=address",  # It reads the whole stack, red zones too.
    ],
    "map.c": ["-DMICROPY_WRAP_MP_MAP_LOOKUP(name)=upstream_map_lookup"],
    "objstr.c": ["-Dqstr_compute_hash=string_hash_if_short"],
    "qstr.c": ["-Dqstr_find_strn=upstream_qstr_find"],
    "compile.c": ["-finstrument-function-entry-bare"],  # See micropython-port/heap.c.
}
# These call each other's small functions all the time, so they are optimised as one. Doing that to
# the whole program would repeat it at every link.
VM_CORE = """
    argcheck bc cstack malloc map nlr nlrsetjmp obj objfloat objfun objgenerator objint objlist
    objtuple objtype qstr runtime smallint vm allocator map_lookup qstr_index
""".split()


def _add_generated_headers(plan: NinjaFile, sources: list[Path], flags: list[str]) -> list[str]:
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
    script = generate_headers.__file__
    plan.run(generate_headers.HEADERS, [script, *inputs], [sys.executable, script, top, *inputs])
    return [VERSION_HEADER, *generate_headers.HEADERS]


def mpy_cross() -> Path:
    """Build MicroPython's compiler for this machine, and return it."""
    top = source("micropython")
    ours = hashlib.sha256(EXACT_FLOATS.read_bytes()).hexdigest()[:12]
    folder = cache("build", f"mpy-cross-{top.parent.name}-{ours}")
    if not (folder / "mpy-cross").exists():
        plan = NinjaFile(folder)
        sources = sorted([*top.glob("py/*.c"), *top.glob("mpy-cross/*.c")])
        sources.append(top / "shared/runtime/gchelper_generic.c")
        flags = ["-w", "-I.", f"-I{top}", f"-I{top}/mpy-cross", "-ffunction-sections"]
        flags += ["-fdata-sections"]
        headers = _add_generated_headers(plan, sources, flags)
        objects = [
            plan.compile(path, [*flags, *CROSS_FLAGS_BY_FILE.get(path.name, [])], headers)
            for path in (*sources, EXACT_FLOATS)
        ]
        plan.link("mpy-cross", objects, hosted_variant(sanitize=False).link_flags)
        plan.build(["mpy-cross"], "MicroPython's compiler")
    return folder / "mpy-cross"


def _frozen_name(path: Path) -> str:
    """An app may have a copy of its own of these, so they go in the last folder of sys.path."""
    yields = path.parts[0] in ("hmac.py", "jwt", "utemplate")
    return f"_last/{path.as_posix()}" if yields else path.as_posix()


def _frozen_modules() -> dict[str, Path]:
    extmod, ours = source("micropython") / "extmod", ROOT / "modules/frozen"
    return {
        **{f"asyncio/{name}.py": extmod / f"asyncio/{name}.py" for name in ASYNCIO},
        "asyncio/_stream.py": extmod / "asyncio/stream.py",
        "uasyncio.py": extmod / "asyncio/uasyncio.py",
        **{f"microdot/{name}.py": source("microdot") / f"{name}.py" for name in MICRODOT},
        **{_frozen_name(path.relative_to(ours)): path for path in sorted(ours.rglob("*.py"))},
    }


def _add_frozen_source(plan: NinjaFile) -> Path:
    cross = mpy_cross()
    compiled = []
    for name, path in _frozen_modules().items():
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


def _own_sources(variant: Variant) -> list[Path]:
    left_out = ["nfs", "freestanding"] if variant.kernel == "hosted" else ["nfs"]
    found = [*ROOT.glob("micropython-port/**/*.c"), *ROOT.glob("modules/native/*.c")]
    return sorted(path for path in found if path.parent.name not in left_out)


def _add_mathematics(plan: NinjaFile, variant: Variant) -> list[str]:
    """picolibc comes built with its older algorithms, under which exp(1) is not e."""
    if variant.kernel == "hosted":
        return []
    flags = [*variant.flags, "-w", "-D__OBSOLETE_MATH_DEFAULT=0"]
    names = "exp exp_data log log_data pow pow_log_data".split()
    return [plan.compile(source("picolibc") / f"{name}.c", flags) for name in names]


def _add_vm_core(plan: NinjaFile, variant: Variant, bitcode: list[str]) -> str:
    flags = [flag for flag in variant.link_flags if flag.startswith(("--target", "--ld-path"))]
    # Clang 19 would otherwise send all bytecodes through one jump.
    flags += [f"-Wl,-mllvm,-tail-dup-{side}-size=1000" for side in ("pred", "succ")]
    plan.link("vm-core.o", bitcode, [*flags, "-r", "-nostdlib"])
    return "vm-core.o"


def port_flags(variant: Variant) -> list[str]:
    """For any file that includes MicroPython's headers, compiled from the variant's folder."""
    flags = ["-fomit-frame-pointer", *variant.flags]
    flags += ["-I.", f"-I{ROOT}/micropython-port", f"-isystem{source('micropython')}"]
    return flags + [flag for library in libraries() for flag in library.flags]


def add_micropython(plan: NinjaFile, variant: Variant, *, nfs: bool) -> dict[str, list[str]]:
    """Return the objects of each program for an app."""
    top = source("micropython")
    linked: list[Library] = libraries()
    flags = port_flags(variant)
    upstream = sorted(top.glob("py/*.c"))
    upstream += [top / f"extmod/{name}.c" for name in EXTMOD]
    upstream += [top / f"shared/{name}.c" for name in SHARED]
    ours = _own_sources(variant)
    headers = _add_generated_headers(plan, [*upstream, *ours], flags)

    # MicroPython's assertions are for its own developers, and they slow the VM down.
    common = [*flags, "-DNDEBUG"]
    borrowed = [path for each in linked for path in each.sources]
    by_file = FLAGS_BY_FILE | mbedtls.flags_by_file()
    # lld cannot join ASan's constructors into one object.
    core = [] if "-fsanitize=address" in variant.flags else VM_CORE
    objects, bitcode = [], []
    for path in (*upstream, _add_frozen_source(plan), *borrowed, *ours):
        extra = variant.own_flags if path in ours else ["-w", *by_file.get(path.name, [])]
        if path.parent == plan.folder:
            extra = [*extra, f"-ffile-prefix-map={plan.folder}/="]
        if path.parent.name in ("py", "vm") and path.stem in core:
            bitcode.append(plan.compile(path, [*common, *extra, "-flto"], headers))
        else:
            objects.append(plan.compile(path, [*common, *extra], headers))
    if bitcode:
        objects.append(_add_vm_core(plan, variant, bitcode))
    objects += _add_mathematics(plan, variant)
    programs = {apps.PROGRAM: objects}
    if nfs:
        programs[apps.PROGRAM_WITH_NFS] = objects + add_nfs(plan, flags, variant.own_flags, headers)
    return programs
