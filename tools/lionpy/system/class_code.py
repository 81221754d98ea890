"""Gives each app that holds the grant of a user's class the code by which it reaches the device.

As in lionpy, runtime/NAME.c or runtime/NAME/ is the class's client, for apps in either language,
and modules/NAME/ is its Python module. Their C is linked in, and the .py files go in /rom/lib.
"""

import os
from dataclasses import replace
from pathlib import Path

from lionpy.classes import DeviceClass
from lionpy.messages import UserError
from lionpy.system.files import c_sources, files_for_image, is_for_app
from lionpy.system.grants import find_grants
from lionpy.system.model import App, System


def _client(device_class: DeviceClass) -> list[Path]:
    folder = device_class.top / "runtime" / device_class.name
    return [folder, folder.with_suffix(".c")]


def _module(device_class: DeviceClass) -> Path:
    return device_class.top / "modules" / device_class.name


def places_of(device_class: DeviceClass) -> list[Path]:
    """All the files and folders that it may have."""
    header = device_class.top / "runtime" / f"{device_class.name}.h"
    return [device_class.folder, _module(device_class), *_client(device_class), header]


def _without_sources(app: App, device_class: DeviceClass) -> App:
    """An app's folder may be the whole project."""
    places = places_of(device_class)

    def is_source(file: Path | bytes) -> bool:
        return isinstance(file, Path) and any(map(file.resolve().is_relative_to, places))

    return replace(app, files={n: file for n, file in app.files.items() if not is_source(file)})


def _with_python(app: App, module: Path) -> App:
    found = files_for_image(module, lambda p: is_for_app(p) and (p.is_dir() or p.suffix == ".py"))
    files = {"": module, **app.files}
    for name, path in found.items():
        place = f"lib/{name}".rstrip("/")
        other = files.setdefault(place, path)
        if other != path and not (isinstance(other, Path) and other.is_dir() and path.is_dir()):
            what = f'{os.path.relpath(path)} would take the place of /rom/{place} in "{app.name}"'
            raise UserError(f"{what}; rename one of them")
    return replace(app, files=files)


def _with_code(app: App, device_class: DeviceClass) -> App:
    if app.is_linux:  # Its program was linked elsewhere.
        return app
    client, module = _client(device_class), _module(device_class)
    if app.is_python and any(module.rglob("*.py")):
        app = _with_python(app, module)
    wanted = [*client, module] if app.is_python else client
    native = [*app.settings.native, *map(str, filter(c_sources, wanted))]
    settings = app.settings.model_copy(update={"native": list(dict.fromkeys(native))})
    return replace(app, settings=settings)


def with_class_code(system: System) -> System:
    apps = system.apps
    for device_class, grant in find_grants(system.board.project).items():
        if device_class.is_own:
            apps = [_without_sources(app, device_class) for app in apps]
            apps = [_with_code(a, device_class) if grant.of(a.settings) else a for a in apps]
    return replace(system, apps=apps)
