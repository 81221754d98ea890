"""Starts QEMU for a board, and talks to its monitor."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import threading
from collections.abc import Iterator, Sequence
from typing import Any

from lionpy.build.programs import build_qemu_preload
from lionpy.messages import UserError
from lionpy.run.children import child
from lionpy.run.newer_qemu import major_version, qemu_for
from lionpy.run.scheduling import ask_for_short_slices
from lionpy.system.board import Board, Emulator
from lionpy.system.values import MIB
from lionpy.wiring.graph import Graph


def fd_path(file: int) -> str:
    """A name for an open file that needs no quoting, and leaves nothing to clean up."""
    return f"/proc/self/fd/{file}"


def emulator(board: Board) -> Emulator:
    if not board.qemu:
        raise UserError(f"QEMU cannot emulate {board.name}; `lionpy build` makes its image")
    return board.qemu


def find_qemu(board: Board) -> str:
    return qemu_for(emulator(board))


class Qemu:
    """The console is its standard input and output."""

    def __init__(
        self, process: subprocess.Popen[bytes], monitor: socket.socket, output: int, control: int
    ) -> None:
        assert process.stdin and process.stderr
        self.process = process
        self.console_input = process.stdin.fileno()
        self.console_output = output
        self.errors = process.stderr.fileno()
        self.control = control
        self._monitor = monitor
        self._replies = monitor.makefile("rb")
        self._asking = threading.Lock()

    def ask(self, command: str, **arguments: object) -> Any:
        with self._asking, contextlib.suppress(ConnectionError):
            self._monitor.sendall(json.dumps({"execute": command, "arguments": arguments}).encode())
            for reply in map(json.loads, self._replies):
                if "error" in reply:
                    raise UserError(f"QEMU refused {command}: {reply['error']['desc']}")
                if "return" in reply:
                    return reply["return"]
        self.process.wait()
        raise UserError(
            f"QEMU stopped: {os.read(self.errors, 4096).decode(errors='replace').strip()}"
        )

    def ask_as_human(self, line: str) -> str:
        """For commands that have no JSON form. They answer only if they fail."""
        return str(self.ask("human-monitor-command", **{"command-line": line})).strip()


def find_interrupt_controller(qemu: Qemu, type_name: str | None) -> str:
    parents = ["/machine"]
    for parent in parents:
        for entry in qemu.ask("qom-list", path=parent):
            path = f"{parent}/{entry['name']}"
            if entry["type"] == f"child<{type_name}>":
                return path
            if entry["type"].startswith("child<") and entry["type"] != "child<memory-region>":
                parents.append(path)
    raise UserError(f'the board\'s interrupt_controller is "{type_name}", but QEMU has made none')


@contextlib.contextmanager
def start_qemu(graph: Graph, arguments: Sequence[str], files: Sequence[int]) -> Iterator[Qemu]:
    """`arguments` may name `files` by their descriptors."""
    board = graph.board
    if graph.system.is_multicore:
        ask_for_short_slices()
    monitor, far_monitor = socket.socketpair()
    (output, far_output), (control, far_control) = os.pipe(), os.pipe()
    with monitor, far_monitor, build_qemu_preload().open("rb") as preload:
        command = [find_qemu(board), "-nodefaults", "-no-user-config", "-display", "none"]
        command += ["-accel", "tcg", "-m", f"{board.emulated_bytes // MIB}M"]
        command += emulator(board).arguments
        for version, more in emulator(board).arguments_since.items():
            command += more if major_version(command[0]) >= version else []
        command += ["-chardev", "stdio,id=console,signal=off"]
        command += ["-chardev", f"file,id=control,path={fd_path(far_control)}"]
        command += ["-chardev", f"socket,id=monitor,fd={far_monitor.fileno()}"]
        command += ["-mon", "monitor,mode=control"]
        command += [word for name in graph.hardware.owners for word in board.devices[name].qemu]
        with child(
            [*command, *graph.hardware.qemu_arguments, *arguments],
            signal.SIGKILL,
            stdin=subprocess.PIPE,
            stdout=far_output,
            stderr=subprocess.PIPE,
            pass_fds=[*files, far_control, far_monitor.fileno(), preload.fileno()],
            env=os.environ | {"LD_PRELOAD": fd_path(preload.fileno())},
        ) as process:
            far_monitor.close()
            os.close(far_control)
            qemu = Qemu(process, monitor, output, control)
            qemu.ask("qmp_capabilities")
            # QEMU has just made it non-blocking. Its 16550 would then keep what a full pipe
            # refuses, and that would be lost when the board powers off.
            os.set_blocking(far_output, True)
            os.close(far_output)
            yield qemu
