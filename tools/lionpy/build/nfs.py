"""libnfs and its glue. It is under the LGPL, so only an app that is granted NFS links it."""

from lionpy.build.ninja_file import NinjaFile
from lionpy.build.sources import source
from lionpy.places import ROOT, program

GLUE = ROOT / "micropython-port/nfs"
PROTOCOLS = ["mount", "nfs", "nfs4", "portmap"]
CORE = ["init", "libnfs", "nfs_v3", "nfs_v4", "pdu", "socket"]


def add_nfs(plan: NinjaFile, flags: list[str], own_flags: list[str], after: list[str]) -> list[str]:
    """Return the objects. `flags` and `after` are those of the port."""
    top = source("libnfs")
    patched = plan.folder / "libnfs-zdr.c"
    fix = source("libnfs-patches") / "CVE-2026-53689.patch"
    patch = program("patch", package="patch")
    plan.run([patched], [], [patch, "--silent", "-o", patched, top / "lib/libnfs-zdr.c", fix])

    sources = [patched, *(top / f"lib/{name}.c" for name in CORE)]
    sources += sorted(path for name in PROTOCOLS for path in top.glob(f"{name}/*.c"))
    # Its own headers first: the port has a config.h too.
    headers = [f"-I{GLUE}/include", f"-isystem{top}/include"]
    private = [f"-I{top}/{name}" for name in ("include/nfsc", *PROTOCOLS)]
    upstream = [*headers, *private, *flags, "-w", "-DNDEBUG", f"-include{GLUE}/include/config.h"]
    ours = [*headers, *flags, "-DNDEBUG", *own_flags]
    hidden = {patched: [f"-ffile-prefix-map={plan.folder}/="]}
    return [
        *(plan.compile(path, [*upstream, *hidden.get(path, [])]) for path in sources),
        *(plan.compile(path, ours, after) for path in sorted(GLUE.glob("*.c"))),
    ]
