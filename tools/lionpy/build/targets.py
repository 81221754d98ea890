"""The system behind a command, with its apps' Python compiled and their files dated."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from lionpy.build.bytecode import syntax_errors, with_bytecode
from lionpy.build.sdk import find_sdk
from lionpy.build.zones import with_zones
from lionpy.messages import say
from lionpy.system.bundle import Stamped, release_time_s
from lionpy.system.model import App, Files, System
from lionpy.system.problems import Problem
from lionpy.system.targets import Contents, Request, code_of, read_repl, read_site, read_target


def _ready(app: App, request: Request) -> App:
    if app.is_python:
        code = with_bytecode(code_of(app))
        app = replace(app, files={**app.files, **code})
        for error in syntax_errors(code) if request.release else []:
            say(f"warning: {error}")
    if not request.release:
        return app
    shared: dict[str, Files] = {
        name: Stamped(files, release_time_s()) for name, files in app.shared_files.items()
    }
    return replace(app, files=Stamped(app.files, release_time_s()), shared_files=shared)


def _check_kernel(system: System, app: App, options: Namespace) -> None:
    if options.kernel == "hosted" or options.sanitize:
        fix = "use --kernel sel4"
    elif not find_sdk():
        fix = "seL4 needs the Microkit SDK: run `lionpy sdk`, or set MICROKIT_SDK"
    else:
        return
    what = f'app "{app.name}" is a program for Linux on arm64, which the hosted kernel cannot run'
    raise system.refusal(Problem(("apps", app.name, "language"), what, fix))


def _for_image(system: System, request: Request) -> System:
    if for_linux := next((app for app in system.apps if app.is_linux), None):
        from lionpy.build.linux.app import with_programs  # slow to import

        if request.options:
            _check_kernel(system, for_linux, request.options)
        system = with_programs(system)
    return replace(system, apps=[_ready(with_zones(app, system), request) for app in system.apps])


def system_for_target(target: Path, request: Request) -> System:
    return _for_image(read_target(target, request), request)


def system_for_repl(request: Request) -> System:
    return _for_image(read_repl(request), request)


def system_for_site(
    place: str | None, request: Request, settings: Contents | None = None
) -> System:
    return _for_image(read_site(place, request, settings or {}), request)
