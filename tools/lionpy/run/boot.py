"""One run of a board, from its system and the command's options to its exit status."""

import contextlib
import os
import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from lionpy.build.variant import Variant, choose_variant
from lionpy.image.assemble import assemble
from lionpy.messages import say
from lionpy.places import scratch
from lionpy.profile.recording import recording
from lionpy.run.console import user_console
from lionpy.run.debugging import debugging
from lionpy.run.emulation import find_emulations
from lionpy.run.faults import Symbols
from lionpy.run.forwards import Forwards
from lionpy.run.kernel_edits import edit_kernel
from lionpy.run.kernels import BOOTERS
from lionpy.run.launch import Launch
from lionpy.run.qemu import find_qemu
from lionpy.run.report_ring import reading_reports
from lionpy.run.session import Session
from lionpy.system.model import System
from lionpy.system.update_checks import without_updates
from lionpy.watch.reloading import Reloader
from lionpy.wiring import wire_system

Companion = Callable[[Forwards], contextlib.AbstractContextManager[object]]


def announce_variant(system: System, options: Namespace) -> Variant:
    variant = choose_variant(system.board, options.kernel, sanitize=options.sanitize)
    if variant.sdk:
        say(f"kernel: seL4, on {system.board.name}")
    else:
        how = "use --kernel sel4" if options.kernel else "run `lionpy sdk`, or set MICROKIT_SDK"
        say(f"kernel: hosted, which simulates {system.board.name} on Linux; for seL4, {how}")
    return variant


def without_files(system: System, outputs: list[str | Path | None]) -> System:
    """What the run itself writes may lie in an app's folder, but is no part of the app."""
    paths = {Path(each).name: os.path.realpath(each) for each in outputs if each}

    if not paths:
        return system

    def stays(file: Path | bytes) -> bool:
        return isinstance(file, bytes) or not (
            file.name in paths and paths[file.name] == str(file.resolve())
        )

    apps = [
        replace(app, files={n: f for n, f in app.files.items() if stays(f)}) for app in system.apps
    ]
    return replace(system, apps=apps)


def boot(
    load: Callable[[], System], options: Namespace, beside: Companion = contextlib.nullcontext
) -> int:
    first = load()
    kinds = find_emulations(first.board.project)
    outputs = [options.profile, *(file for kind in kinds for file in kind.host_files(options))]

    def adapt(loaded: System) -> System:
        loaded = without_files(loaded, outputs)
        return without_updates(loaded) if options.watch else loaded

    system = adapt(first)
    if first.updates and not system.updates:
        say("under --watch the board takes no updates, and their disk is left alone")
    find_qemu(system.board)
    forwards = Forwards(system, options.forward)
    on_pty = options.console == "pty"
    board_reads = any(app.reads_console for app in system.apps)

    with contextlib.ExitStack() as running:
        launch = Launch(system.board, forwards, running)
        emulations = [kind(system, options, launch) for kind in kinds]
        variant = announce_variant(system, options)
        crlf = on_pty or sys.stdout.isatty()
        graph = wire_system(system, variant.kernel, crlf=crlf, attached=True)
        for each in emulations:
            each.attach(graph)
        launch.arguments += options.qemu
        if options.watch:
            target = Path(getattr(options, "target", None) or options.folder)
            reloading = Reloader(graph, target, lambda: adapt(load())).running(
                launch.share_memory()
            )
        with scratch() as folder:
            assemble(graph, variant, folder)
            edit_kernel(graph, variant, folder)
            symbols = Symbols(graph, folder)
            if options.profile:
                profile = recording(options.profile, graph, variant, folder)
                launch.arguments += running.enter_context(profile)
            if options.gdb:
                hint = running.enter_context(debugging(graph, variant.kernel, folder, launch))
            reports = running.enter_context(reading_reports(graph, launch))
            booted = BOOTERS[variant.kernel](graph, folder, launch, emulations)
            machine = running.enter_context(booted)
            machine.qemu.control = reports or machine.qemu.control
        running.enter_context(beside(forwards))
        if options.watch:
            running.enter_context(reloading)
        if options.gdb:
            say(hint)
        opened = user_console(options.console, board_reads=board_reads)
        return Session(system, machine, running.enter_context(opened), forwards, symbols).run()
