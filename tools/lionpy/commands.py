"""What each command does, once its arguments are parsed."""

import contextlib
import shutil
import sys
from argparse import Namespace
from collections.abc import Callable

from lionpy.build.variant import Variant, choose_variant
from lionpy.image import IMAGE_FILE, assemble
from lionpy.messages import UserError, say
from lionpy.places import SYSTEM_FILE, scratch
from lionpy.profile.recording import recording
from lionpy.run.console import pty_console, stdio_console
from lionpy.run.disks import attach_disks
from lionpy.run.faults import Symbols
from lionpy.run.forwards import Forwards, user_network
from lionpy.run.kernels import BOOTERS
from lionpy.run.panel import ask_board, set_inputs
from lionpy.run.qemu import find_qemu
from lionpy.run.session import Session
from lionpy.sdk import install_sdk
from lionpy.system import targets
from lionpy.system.equipment import equip
from lionpy.system.model import System
from lionpy.wiring import wire_system

Companion = Callable[[Forwards], contextlib.AbstractContextManager[object]]


def _variant(system: System, options: Namespace) -> Variant:
    variant = choose_variant(system.board, options.kernel, sanitize=options.sanitize)
    if variant.sdk:
        say(f"kernel: seL4, on {system.board.name}")
    else:
        how = "use --kernel sel4" if options.kernel else "run `lionpy sdk`, or set MICROKIT_SDK"
        say(f"kernel: hosted, which simulates {system.board.name} on Linux; for seL4, {how}")
    return variant


def _boot(system: System, options: Namespace, beside: Companion = contextlib.nullcontext) -> int:
    system = equip(system, options.i2c, options.display)
    find_qemu(system.board)
    forwards = Forwards(system, options.forward, hint=not options.netdev)
    if options.netdev and forwards.routes:
        raise UserError("ports can be forwarded only on QEMU's user network, not with --netdev")
    drives = attach_disks(system, options.disk)
    variant = _variant(system, options)
    on_pty = options.console == "pty"
    graph = wire_system(system, variant.kernel, crlf=on_pty or sys.stdout.isatty())
    arguments = [*drives.arguments, *options.qemu]
    if "network" in graph.hardware.device_classes:
        arguments[:0] = ["-netdev", f"{options.netdev or user_network(system)},id=net"]
    board_reads = any(app.reads_console for app in system.apps)

    with contextlib.ExitStack() as running:
        with scratch() as folder:
            assemble(graph, variant, folder)
            symbols = Symbols(graph, folder)
            if options.profile:
                profile = recording(options.profile, graph, variant, folder)
                arguments += running.enter_context(profile)
            machine = running.enter_context(
                BOOTERS[variant.kernel](graph, folder, arguments, drives.files)
            )
        running.enter_context(beside(forwards))
        if not on_pty and sys.stdin and sys.stdin.isatty():
            say("Ctrl-C interrupts Python; Ctrl-] leaves" if board_reads else "Ctrl-C leaves")
        opened = pty_console() if on_pty else stdio_console(board_reads=board_reads)
        return Session(system, machine, running.enter_context(opened), forwards, symbols).run()


def _request(options: Namespace) -> targets.Request:
    return targets.Request(options.board, len(options.disk))


def run(options: Namespace) -> int:
    return _boot(targets.system_for_target(options.target, _request(options)), options)


def repl(options: Namespace) -> int:
    return _boot(targets.system_for_repl(_request(options)), options)


def serve(options: Namespace) -> int:
    from lionpy.serve.plan import Plan  # slow to import

    plan = Plan(options)
    options.forward += plan.forwards
    system = targets.system_for_site(options.folder, _request(options), plan.files)
    return _boot(system, options, plan.beside)


def build(options: Namespace) -> int:
    system = targets.system_for_target(options.target, targets.Request(options.board))
    system = equip(system, options.i2c, options.display)
    variant = _variant(system, options)
    with scratch() as folder:  # So that a failure leaves nothing half written.
        assemble(wire_system(system, variant.kernel, crlf=True), variant, folder)
        options.out.mkdir(parents=True, exist_ok=True)
        for path in folder.iterdir():
            shutil.copy(path, options.out)
    say(f"wrote {options.out / (IMAGE_FILE if variant.sdk else SYSTEM_FILE)}")
    return 0


def set(options: Namespace) -> int:
    set_inputs(options.pid, options.inputs)
    return 0


def get(options: Namespace) -> int:
    print(ask_board(options.pid, "get", options.name))
    return 0


def screenshot(options: Namespace) -> int:
    ask_board(options.pid, "screenshot", str(options.file.absolute()))
    return 0


def graph(options: Namespace) -> int:
    from lionpy.picture import show_graph

    system = targets.system_for_target(options.target, targets.Request(options.board))
    show_graph(wire_system(system, "sel4", crlf=True), options.out)
    return 0


def sdk(options: Namespace) -> int:
    say(f"installed the Microkit SDK in {install_sdk(options.source, options.sha256)}")
    return 0


def disk(options: Namespace) -> int:
    from lionpy.disk import commands  # slow to import

    {"create": commands.create, "list": commands.list_files, "extract": commands.extract}[
        options.action
    ](options)
    return 0
