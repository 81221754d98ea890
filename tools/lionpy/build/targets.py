"""The system behind a command, with its apps' Python compiled and their files dated."""

from dataclasses import replace
from pathlib import Path

from lionpy.build.bytecode import syntax_errors, with_bytecode
from lionpy.build.zones import with_zones
from lionpy.messages import say
from lionpy.system.bundle import Stamped, release_time_s
from lionpy.system.model import App, Files, System
from lionpy.system.targets import Contents, Request, code_of, read_repl, read_site, read_target


def _ready(app: App, request: Request) -> App:
    if not app.c_folder:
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


def _for_image(system: System, request: Request) -> System:
    return replace(system, apps=[_ready(with_zones(app, system), request) for app in system.apps])


def system_for_target(target: Path, request: Request) -> System:
    return _for_image(read_target(target, request), request)


def system_for_repl(request: Request) -> System:
    return _for_image(read_repl(request), request)


def system_for_site(
    place: str | None, request: Request, settings: Contents | None = None
) -> System:
    return _for_image(read_site(place, request, settings or {}), request)
