"""The keys of an app that is a program for Linux. build/linux/ turns them into its image."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lionpy.headers import Header
from lionpy.system import per_board
from lionpy.system.board import Board
from lionpy.system.problems import Problem
from lionpy.system.schema import App, SystemFile
from lionpy.system.values import MIB

HEADER = Header("posix/linux/config.h")
ARCHITECTURE = "aarch64"
DEFAULTS = {"heap": 64 * MIB, "ramdisk": 8 * MIB}
PACKAGE_NAME = r"[a-z0-9][a-z0-9+.-]{1,99}"


def with_linux_defaults(file: SystemFile) -> SystemFile:
    def filled(app: App) -> App:
        unset = {key: value for key, value in DEFAULTS.items() if key not in app.model_fields_set}
        return app.model_copy(update=unset) if app.language == "linux" else app

    return file.model_copy(update={"apps": {name: filled(app) for name, app in file.apps.items()}})


def lock_beside(system_file: Path) -> Path:
    return system_file.with_suffix(".lock")


def may_have_lock(data: dict[str, Any]) -> bool:
    """Whether a valid system file has a program for Linux on any board."""
    apps = data["apps"].values()
    tables = [*apps, *(table for app in apps for table in app.get(per_board.KEY, {}).values())]
    return any(table.get("language") == "linux" for table in tables)


def _check_app(name: str, app: App, board: Board) -> Iterator[Problem]:
    place = ("apps", name)
    if (actual := board.arch.folder.name) != ARCHITECTURE:
        what = f'app "{name}" is a program for Linux on arm64, and {board.name} is {actual}'
        fix = 'choose a board with an Arm processor, or build its source with language = "c"'
        yield Problem((*place, "language"), what, fix)
    if not app.command or not app.command[0]:
        fix = 'write the program and its arguments: command = ["redis-server", "--save", ""]'
        yield Problem((*place, "command"), f'app "{name}" has no command', fix)
    if any("\0" in word for word in app.command):
        yield Problem((*place, "command"), "an argument cannot hold a NUL", "remove it")
    if not app.packages and app.source is None and not app.dependencies:
        fix = 'add packages = ["NAME"], or source = "FOLDER" for a program of your own'
        yield Problem((*place, "packages"), f'app "{name}" has nowhere to find its command', fix)
    for index, package in enumerate(app.packages):
        if not re.fullmatch(PACKAGE_NAME, package):
            what = f'"{package[:100]}" is not the name of a Debian package'
            fix = 'write one name, such as "lua5.4", in lower case and with no version'
            yield Problem((*place, "packages", index), what, fix)


def check_linux_apps(file: SystemFile, board: Board, _: Path) -> Iterator[Problem]:
    for name, app in file.apps.items():
        if app.language == "linux":
            yield from _check_app(name, app, board)
