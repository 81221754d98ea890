"""The commands that are too small for a module of their own."""

import functools
import pkgutil
import shutil
from argparse import Namespace
from pathlib import Path

from lionpy.build.sdk import install_sdk
from lionpy.build.targets import system_for_repl, system_for_site, system_for_target
from lionpy.image.assemble import IMAGE_FILE, assemble
from lionpy.messages import UserError, say
from lionpy.places import SYSTEM_FILE, scratch
from lionpy.run.boot import announce_variant, boot
from lionpy.run.panel import ask_board, set_inputs
from lionpy.system import targets
from lionpy.wiring import wire_system


def _request(options: Namespace) -> targets.Request:
    return targets.Request(options.board, len(options.disk), options=options)


def run(options: Namespace) -> int:
    if options.card:
        from lionpy.run.card import boot_card  # slow to import

        return boot_card(targets.read_target(options.target, _request(options)), options)
    return boot(lambda: system_for_target(options.target, _request(options)), options)


def repl(options: Namespace) -> int:
    return boot(lambda: system_for_repl(_request(options)), options)


def serve(options: Namespace) -> int:
    from lionpy.commands.serve.plan import Plan  # slow to import

    plan = Plan(options)
    if options.folder and Path(options.folder, "system.toml").is_file():
        say(f"serving only the files of {options.folder}; to start its apps, use `lionpy run`")
    options.forward += plan.forwards
    if options.watch and (options.folder or "nfs:").startswith("nfs:"):
        raise UserError("--watch is for a folder; the board itself reads a disk or an NFS export")
    load = functools.partial(system_for_site, options.folder, _request(options), plan.files)
    return boot(load, options, plan.beside)


def build(options: Namespace) -> int:
    request = targets.Request(options.board, release=True, options=options)
    system = system_for_target(options.target, request)
    if options.format == "card":
        from lionpy.commands.cards import build_card  # slow to import

        build_card(system, options)
        return 0
    if options.key or options.boot_key:
        raise UserError("only --format card is signed, so only that takes a key")
    variant = announce_variant(system, options)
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
    from lionpy.commands.picture import show_graph

    system = targets.read_target(options.target, targets.Request(options.board))
    show_graph(wire_system(system, "sel4", crlf=True), options.out)
    return 0


def sdk(options: Namespace) -> int:
    say(f"installed the Microkit SDK in {install_sdk(options.source, options.sha256)}")
    return 0


def disk(options: Namespace) -> int:
    pkgutil.resolve_name(options.disk_function)(options)
    return 0
