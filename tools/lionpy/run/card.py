"""`lionpy run --card`: U-Boot boots the card. The system says only what the board is to have."""

import contextlib
import os
from argparse import Namespace
from collections.abc import Callable, Mapping
from pathlib import Path

from lionpy.card.device_tree import qemu_tree
from lionpy.card.writing import refuse_hosted
from lionpy.disk.volume import partitions_of
from lionpy.messages import UserError, say
from lionpy.packages import install_command
from lionpy.run.boot import without_files
from lionpy.run.console import user_console
from lionpy.run.emulation import Emulation, find_emulations
from lionpy.run.forwards import Forwards
from lionpy.run.kernels import Machine
from lionpy.run.launch import Launch
from lionpy.run.qemu import fd_path, find_qemu
from lionpy.run.report_ring import reading_reports
from lionpy.run.session import Session
from lionpy.run.surroundings import start_board
from lionpy.system.card import BOOT_PARTITION
from lionpy.system.card_layout import CARD_DEVICE, for_card
from lionpy.system.model import System
from lionpy.wiring import wire_system
from lionpy.wiring.graph import Graph


def _u_boot(system: System) -> str:
    assert system.board.card
    if not (usual := system.board.card.qemu_u_boot):
        raise UserError(f"QEMU has no U-Boot for {system.board.name}, so it cannot boot a card")
    if not os.path.isfile(path := os.environ.get("LIONPY_U_BOOT") or usual):
        command = install_command(["u-boot-qemu"])
        raise UserError(f"there is no U-Boot at {path}; on Debian, run: {command}")
    return path


def _check_card(card: str) -> None:
    if card.startswith("json:"):
        return
    fix = "`lionpy build --format card` makes one"
    if not os.path.exists(card) or os.path.isdir(card):
        raise UserError(f"there is no card {card}; {fix}")
    if not any(each.number == BOOT_PARTITION for each in partitions_of(Path(card)) or []):
        raise UserError(f"{card} is not a card that boots; {fix}")


class Firmware(Emulation):
    """U-Boot, with the system's boot key in its device tree; and the board's reset button."""

    def attach(self, graph: Graph) -> None:
        tree = os.memfd_create("device tree")
        os.write(tree, qemu_tree(self.system))
        self.launch.files.append(tree)
        self.launch.arguments += ["-bios", _u_boot(self.system), "-dtb", fd_path(tree)]
        if (slot := f"block{CARD_DEVICE}") not in graph.hardware.owners:
            self.launch.arguments += graph.board.devices[slot].qemu

    def actions(self) -> Mapping[str, Callable[..., object]]:
        return {"reset": lambda: self.qemu.ask("system_reset")}


class UpdatedSession(Session):
    """No end of a PD ends the run, since the updater may yet reset the board or mend the app."""

    def _on_halted(self, name: str, _: list[int]) -> None:
        self._tell_of_end(name)


def boot_card(system: System, options: Namespace) -> int:
    refuse_hosted(options.kernel, sanitize=options.sanitize)
    for name in ("watch", "profile", "gdb", "trace"):
        if getattr(options, name):
            raise UserError(f"--{name} needs an image that this run has built, and not --card")
    system = for_card(system)
    _u_boot(system)
    _check_card(options.card)
    options.disk = [options.card, *options.disk]
    kinds: list[type[Emulation]] = [*find_emulations(system.board.project), Firmware]
    system = without_files(system, [file for kind in kinds for file in kind.host_files(options)])
    find_qemu(system.board)
    forwards = Forwards(system, options.forward)
    with contextlib.ExitStack() as running:
        launch = Launch(system.board, forwards, running)
        emulations = [kind(system, options, launch) for kind in kinds]
        say(f"kernel: seL4, from a card, on {system.board.name}")
        graph = wire_system(system, "sel4", crlf=True)
        for each in emulations:
            each.attach(graph)
        reports = running.enter_context(reading_reports(graph, launch))
        arguments = [*launch.arguments, *options.qemu]
        board = start_board(graph, emulations, arguments, launch.files, needs_bus=False)
        around = running.enter_context(board)
        running.enter_context(around.running(contextlib.nullcontext))
        around.qemu.control = reports or around.qemu.control
        machine = Machine(around.qemu, {"QEMU": around.qemu.errors})
        board_reads = any(app.reads_console for app in system.apps)
        console = running.enter_context(user_console(options.console, board_reads=board_reads))
        session = UpdatedSession if system.updates else Session
        return session(system, machine, console, forwards, board_tells_faults=True).run()
