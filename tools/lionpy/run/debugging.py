"""`--gdb`: the file of commands that joins gdb to a running board, with each PD's symbols."""

import contextlib
import json
import os
import shlex
import shutil
import socket
from collections.abc import Iterator
from pathlib import Path

from lionpy.build.own_code import folders_of
from lionpy.build.variant import source_folders
from lionpy.places import scratch
from lionpy.run.launch import Launch
from lionpy.system.program import Role
from lionpy.wiring.graph import Graph

EXTENSION = Path(__file__).with_name("inside_gdb.py")


def _open_stub(launch: Launch, stack: contextlib.ExitStack) -> int:
    """Return the port of QEMU's gdb stub. The board stays halted until gdb lets it go."""
    listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
    launch.files.append(listener.fileno())
    stub = f"socket,id=stub,fd={listener.fileno()},server=on,wait=off,nodelay=on"
    launch.arguments += ["-chardev", stub, "-gdb", "chardev:stub", "-S"]
    return int(listener.getsockname()[1])


def _own_folders(graph: Graph) -> list[Path]:
    """Of the user's C. The programs name its files from there."""
    return [folder.resolve() for each in graph.programs for folder in folders_of(each)]


@contextlib.contextmanager
def debugging(graph: Graph, kernel: str, folder: Path, launch: Launch) -> Iterator[str]:
    """Yields what to tell the user. `folder`, the assembled system, is read only at first."""
    with contextlib.ExitStack() as stack:
        kept = stack.enter_context(scratch())
        programs = {each.name: each.program.file_name for each in graph.domains}
        for name in set(programs.values()):
            shutil.copy(folder / name, kept)
        board = {
            "programs": {domain: str(kept / name) for domain, name in programs.items()},
            "placed": {
                app.name: [(str(each.origin.resolve()), each.bias) for each in app.placed]
                for app in graph.system.apps
            },
            "first": next(each.name for each in graph.domains if each.role == Role.APP),
            "sources": list(map(str, [*source_folders(), *_own_folders(graph)])),
            "port": _open_stub(launch, stack) if kernel == "sel4" else None,
            "tool": os.getpid(),
        }
        script = kept / "board.py"
        script.write_text(f"{EXTENSION.read_text()}\nstart({json.dumps(board)!r})\n")
        command = shlex.join(["gdb-multiarch", "-q", "-x", str(script)])
        yield f"{'the board waits for gdb' if board['port'] else 'to debug it'}; run: {command}"
