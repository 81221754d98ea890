"""An app's own PD: the interpreter, its memory and its files."""

from dataclasses import replace
from pathlib import Path
from textwrap import shorten
from typing import NamedTuple

from lionpy.headers import Header, Structure
from lionpy.messages import UserError
from lionpy.module_folders import machine_folders
from lionpy.system import linux_apps
from lionpy.system.board import Board
from lionpy.system.bundle import pack_bundle
from lionpy.system.model import App
from lionpy.system.program import Language, Library, Program, Role
from lionpy.system.sqlite import has_sqlite
from lionpy.system.values import KIB, MIB
from lionpy.wiring.graph import Graph
from lionpy.wiring.parts import Config, Domain

APP_HEADER = Header("runtime/config.h")
APP_CONFIG = APP_HEADER.structure("app_config_t")
INTERPRETER = Program("micropython", Role.APP, APP_CONFIG, language=Language.PYTHON)
LINUX_LAYER = Program(
    "linux",
    Role.APP,
    APP_CONFIG,
    language=Language.LINUX,
    address=linux_apps.HEADER.number("LINUX_LAYER_ADDRESS"),
)
NO_CHANNEL = APP_HEADER.number("APP_NO_CHANNEL")
PARTS_MAX = APP_HEADER.number("APP_PARTS_MAX")
PART_NAME_BYTES = APP_HEADER.number("APP_PART_NAME_BYTES")
DEVICES_BYTES = APP_HEADER.number("APP_BOARD_DEVICES_BYTES")
STACK_BYTES, LINUX_STACK_BYTES = 1 * MIB, 2 * MIB
BUNDLE_SPARE_BYTES = 256 * KIB


class Client(NamedTuple):
    app: App
    domain: Domain


def wake_on(client: Domain, channel: int) -> int:
    """Have a signal on this channel end the app's wait, whatever its queues hold."""
    client.config["waking_channels"] |= 1 << channel
    return channel


def add_part(graph: Graph, client: Domain, name: str, layout: Structure, values: Config) -> None:
    """Give the app a structure of a class's own, which its C finds with app_part(name)."""
    parts = client.config["parts"]
    if len(parts) == PARTS_MAX:
        raise UserError(f'app "{client.name}" is granted too many classes of device')
    if any(part["name"] == name.encode() for part in parts):
        raise UserError(f'app "{client.name}" is given two parts named "{name}"')
    if len(name.encode()) >= PART_NAME_BYTES:
        raise UserError(f'the part "{name}" needs a name of under {PART_NAME_BYTES} bytes')
    packed = layout.pack(values)
    region = graph.add_region(f"{client.name}.config.{name}", len(packed), packed)
    parts.append({"name": name.encode(), "config": client.map(region, writable=False)})
    if client.program.language == Language.PYTHON and name in machine_folders():
        linked = tuple(sorted([*client.program.machine_parts, name]))
        client.program = replace(client.program, machine_parts=linked)


def add_library(client: Domain, library: Library) -> None:
    client.program = replace(client.program, libraries=(*client.program.libraries, library))


def _c_heap_bytes(app: App) -> int:
    """For file systems' own needs: open files, listings, FAT's index, and NFS's messages."""
    if app.c_folder:  # Its heap takes this one's place.
        return KIB
    shares = 1 + len(app.settings.disk) + 3 * (app.settings.nfs is not None)
    return 2 * MIB * (shares + app.is_linux)  # posix/ keeps its descriptors and pipes here too.


def _program(app: App, board: Board) -> Program:
    wanted = {
        Library.NFS: app.settings.nfs is not None,
        Library.SQLITE: has_sqlite(app),
        Library.TRACE: app.settings.trace or app.is_traced,
    }
    libraries = tuple(library for library, is_wanted in wanted.items() if is_wanted)
    native = tuple(map(Path, app.settings.native))
    if app.is_linux:
        return replace(LINUX_LAYER, libraries=libraries)
    if app.is_python and not native:
        return replace(INTERPRETER, libraries=libraries)
    return Program(
        f"apps/{app.name}",
        Role.APP,
        APP_CONFIG,
        sources=(app.c_folder.resolve(), *native) if app.c_folder else native,
        includes=board.includes,
        language=Language.C if app.c_folder else Language.PYTHON,
        libraries=libraries,
    )


def add_app(graph: Graph, app: App, kernel: str, *, crlf: bool) -> Client:
    domain = graph.add_domain(app.name, _program(app, graph.board), app.settings.priority)
    packed = pack_bundle(app.files)
    bundle = graph.add_region(f"{app.name}.bundle", len(packed) + BUNDLE_SPARE_BYTES, packed)
    domain.config = {
        "name": app.name.encode(),
        "board": graph.board.name.encode(),
        "kernel": kernel.encode(),
        "unique_id": list(app.mac),
        "script": app.script.encode(),
        "folder": b"/rom" if app.source_files else b"/",
        "repl": app.settings.console,
        "crlf": crlf,
        "stack": graph.private(domain, "stack", LINUX_STACK_BYTES if app.is_linux else STACK_BYTES),
        "heap": graph.private(domain, "heap", app.settings.heap) | {"bytes": app.settings.heap},
        "c_heap": graph.private(domain, "c_heap", _c_heap_bytes(app)),
        "bundle": domain.region(bundle, writable=False),
        "waking_channels": 0,
        "attach_channels": 0,
        "may_observe": app.settings.system is not None,
        "peripherals": {},
        "parts": [],
        "board_devices": shorten(" ".join(graph.board.device_names), DEVICES_BYTES - 1).encode(),
    }
    if app.c_folder:
        domain.config["c_heap"] = domain.config["heap"]
    return Client(app, domain)
