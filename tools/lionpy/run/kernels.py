"""Boots an assembled folder on either kernel. Once booted, neither needs the folder."""

import contextlib
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from lionpy.image.assemble import IMAGE_FILE
from lionpy.messages import UserError
from lionpy.places import ROOT, SYSTEM_FILE, scratch
from lionpy.run.children import child
from lionpy.run.emulation import Emulation
from lionpy.run.launch import Launch
from lionpy.run.qemu import Qemu, emulator, fd_path, find_interrupt_controller
from lionpy.run.surroundings import Surroundings, start_board
from lionpy.wiring.graph import Graph


class Machine(NamedTuple):
    qemu: Qemu
    # By its name in messages, each process's standard error. It ends when the process does.
    errors: dict[str, int]


def _empty_device_tree() -> bytes:
    """seL4 reads none, but QEMU's -kernel insists on one, whose root gives its cells' sizes."""
    names = b"#address-cells\0#size-cells\0"
    begin, end, attribute, finish = 1, 2, 3, 9
    cells = [word for name in (0, names.index(b"#size")) for word in (attribute, 4, name, 2)]
    nodes = struct.pack(">12I", begin, 0, *cells, end, finish)
    reservations, at_nodes, at_names = 40, 56, 56 + len(nodes)
    header = (0xD00DFEED, at_names + len(names), at_nodes, at_names, reservations, 17, 16, 0)
    return struct.pack(">10I16x", *header, len(names), len(nodes)) + nodes + names


@contextlib.contextmanager
def boot_sel4(
    graph: Graph, folder: Path, launch: Launch, emulations: list[Emulation]
) -> Iterator[Machine]:
    (folder / "empty.dtb").write_bytes(_empty_device_tree())
    with (folder / IMAGE_FILE).open("rb") as image, (folder / "empty.dtb").open("rb") as tree:
        paths = {"image": fd_path(image.fileno()), "tree": fd_path(tree.fileno())}
        boot = [word.format(**paths) for word in emulator(graph.board).boot]
        passed = [image.fileno(), tree.fileno(), *launch.files]
        arguments = [*boot, *launch.arguments]
        with (
            start_board(graph, emulations, arguments, passed, needs_bus=False) as around,
            around.running(contextlib.nullcontext),
        ):
            yield Machine(around.qemu, {"QEMU": around.qemu.errors})


class HostedKernel:
    """It can be run again, after a reset of the board."""

    def __init__(self, graph: Graph, folder: Path, around: Surroundings, ram: int) -> None:
        self.errors, self._far_errors = os.pipe()
        self._board, self._folder, self._around, self._ram = graph.board, folder, around, ram
        self._has_run = False
        self._kept: dict[str, BinaryIO] = {}
        if around.resets:
            self._kept = {path.name: path.open("rb") for path in folder.iterdir()}

    @contextlib.contextmanager
    def _files(self) -> Iterator[Path]:
        if not self._has_run:
            self._has_run = True
            yield self._folder
            return
        os.ftruncate(self._ram, 0)  # seL4 would clear it too.
        os.ftruncate(self._ram, self._board.emulated_bytes)
        with scratch() as folder:
            for name, file in self._kept.items():
                shutil.copy(fd_path(file.fileno()), folder / name)
            yield folder

    @contextlib.contextmanager
    def run(self) -> Iterator[None]:
        bus, qtest = self._around.bus, self._around.bus.link
        controller = emulator(self._board).interrupt_controller
        relay, far_relay = socket.socketpair()
        with contextlib.ExitStack() as running:
            running.enter_context(relay)
            with self._files() as folder, far_relay:
                command = [
                    sys.executable,
                    "-B",
                    "-m",
                    "hosted.launcher",
                    str(folder / SYSTEM_FILE),
                ]
                command += ["--qtest", str(qtest.fileno()), "--tool", str(far_relay.fileno())]
                command += ["--first-irq", str(emulator(self._board).first_irq)]
                command += ["--ram-bytes", str(self._board.memory.bytes)]
                command += ["--interrupt-controller"]
                command += [find_interrupt_controller(self._around.qemu, controller)]
                command += [
                    "--ram",
                    str(self._ram),
                    "--ram-address",
                    str(self._board.memory.address),
                ]
                launcher = running.enter_context(
                    child(
                        command,
                        signal.SIGTERM,
                        cwd=ROOT,
                        stdin=subprocess.DEVNULL,
                        stdout=subprocess.PIPE,
                        stderr=self._far_errors,
                        pass_fds=[self._ram, qtest.fileno(), far_relay.fileno()],
                    )
                )
                os.close(self._far_errors)
                assert launcher.stdout
                if not launcher.stdout.readline():
                    complaint = os.read(self.errors, 65536).decode()
                    raise UserError(f"the hosted kernel failed: {complaint}")
            bus.link = relay
            try:
                yield
            finally:
                bus.link = qtest
                # A new pipe under the old number, so that this ending is not taken for a failure.
                errors, self._far_errors = os.pipe()
                running.callback(os.close, os.dup(self.errors))
                os.dup2(errors, self.errors, inheritable=False)
                os.close(errors)


@contextlib.contextmanager
def boot_hosted(
    graph: Graph, folder: Path, launch: Launch, emulations: list[Emulation]
) -> Iterator[Machine]:
    qemu = emulator(graph.board)
    if qemu.park is None or not qemu.interrupt_controller:
        raise UserError(
            f"the hosted kernel cannot simulate {graph.board.name}, whose [qemu] table lacks park"
            " or interrupt_controller; add both, or use --kernel sel4"
        )
    ram = launch.share_memory()
    arguments = [*qemu.park, *launch.arguments]
    with start_board(graph, emulations, arguments, launch.files, needs_bus=True) as around:
        kernel = HostedKernel(graph, folder, around, ram)
        with around.running(kernel.run):
            errors = {"QEMU": around.qemu.errors, "the hosted kernel": kernel.errors}
            yield Machine(around.qemu, errors)


BOOTERS = {"sel4": boot_sel4, "hosted": boot_hosted}
