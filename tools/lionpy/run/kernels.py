"""Boots an assembled folder on either kernel. Once booted, neither needs the folder."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from lionpy.image import IMAGE_FILE
from lionpy.messages import UserError
from lionpy.places import ROOT, SYSTEM_FILE
from lionpy.run.children import child
from lionpy.run.qemu import Qemu, emulator, fd_path, start_qemu
from lionpy.wiring.graph import Graph


class Machine(NamedTuple):
    qemu: Qemu
    # By its name in messages, each process's standard error. It ends when the process does.
    errors: dict[str, int]


@contextlib.contextmanager
def boot_sel4(
    graph: Graph, folder: Path, arguments: Sequence[str], files: Sequence[int]
) -> Iterator[Machine]:
    with (folder / IMAGE_FILE).open("rb") as image:
        boot = [word.format(image=fd_path(image.fileno())) for word in emulator(graph.board).boot]
        with start_qemu(graph, [*boot, *arguments], [image.fileno(), *files]) as qemu:
            yield Machine(qemu, {"QEMU": qemu.errors})


def _find_interrupt_controller(qemu: Qemu, type_name: str) -> str:
    return next(
        f"{parent}/{entry['name']}"
        for parent in ("/machine/unattached", "/machine")
        for entry in qemu.ask("qom-list", path=parent)
        if entry["type"] == f"child<{type_name}>"
    )


@contextlib.contextmanager
def boot_hosted(
    graph: Graph, folder: Path, arguments: Sequence[str], files: Sequence[int]
) -> Iterator[Machine]:
    board = graph.board
    ram = os.memfd_create("ram")
    os.ftruncate(ram, board.memory.bytes)
    qtest, far_qtest = socket.socketpair()
    backend = f"memory-backend-file,id=ram,mem-path={fd_path(ram)},size={board.memory.bytes}"
    hosted = [
        *emulator(board).park,
        "-object",
        f"{backend},share=on",
        "-machine",
        "memory-backend=ram",
    ]
    hosted += ["-chardev", f"socket,id=qtest,fd={far_qtest.fileno()}"]
    hosted += ["-qtest", "chardev:qtest", "-qtest-log", "none"]
    with start_qemu(graph, [*hosted, *arguments], [ram, far_qtest.fileno(), *files]) as qemu:
        far_qtest.close()
        controller = _find_interrupt_controller(qemu, emulator(board).interrupt_controller)
        command = [sys.executable, "-SB", "-m", "hosted.launcher", str(folder / SYSTEM_FILE)]
        command += ["--qtest", str(qtest.fileno()), "--interrupt-controller", controller]
        command += ["--ram", str(ram), "--ram-address", str(board.memory.address)]
        with child(
            command,
            signal.SIGTERM,
            cwd=ROOT,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=[ram, qtest.fileno()],
        ) as launcher:
            assert launcher.stdout and launcher.stderr
            if not launcher.stdout.readline():
                raise UserError(f"the hosted kernel failed: {launcher.stderr.read().decode()}")
            yield Machine(
                qemu, {"QEMU": qemu.errors, "the hosted kernel": launcher.stderr.fileno()}
            )


BOOTERS = {"sel4": boot_sel4, "hosted": boot_hosted}
