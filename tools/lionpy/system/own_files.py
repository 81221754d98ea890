"""The files on a board's own card that the system file names: its settings, and its addresses."""

from collections.abc import Iterator
from pathlib import Path

from lionpy.headers import Header
from lionpy.system.board import Board
from lionpy.system.built_in_apps import may_overlap
from lionpy.system.problems import Problem
from lionpy.system.schema import App, Disk, SystemFile

PATH_BYTES_MAX = Header("runtime/settings_config.h").number("SETTINGS_PATH_BYTES") - 1


def _holds(mount: str, path: str) -> bool:
    return path.startswith(f"{mount.rstrip('/')}/")


def disk_holding(app: App, path: str) -> Disk | None:
    mounts = [each for each in ("/rom", *app.mount_points()) if _holds(each, path)]
    deepest = max(mounts, key=len, default="")
    return next((disk for disk in app.disk if disk.mount == deepest), None)


def _readers(file: SystemFile, disk: Disk) -> list[str]:
    """Apps may have the same blocks only if none can write them."""
    return [
        name for name, app in file.apps.items() if any(may_overlap(disk, each) for each in app.disk)
    ]


def _check_path(file: SystemFile, board: Board, name: str, key: str) -> Iterator[Problem]:
    app, place = file.apps[name], ("apps", name, key)
    if (path := getattr(app, key)) is None:
        return
    if {"", ".", ".."} & set(path.split("/")[1:]) or not path.startswith("/") or "\0" in path:
        fix = 'write a path from the root, such as "/data/settings.toml"'
        yield Problem(place, f'"{path}" is not the path of a file on the board', fix)
    elif len(path.encode()) > PATH_BYTES_MAX:
        yield Problem(place, f"{key} is too long", f"keep it to {PATH_BYTES_MAX} bytes")
    elif not (disk := disk_holding(app, path)) or not (
        key == "env_file" or disk.is_for(board.name)
    ):
        fix = 'grant one, such as disk = { partition = 1, mount = "/data" }, and put the file there'
        yield Problem(place, f'{path} is on no disk of app "{name}"', fix)
    elif key == "env_file" and (others := [each for each in _readers(file, disk) if each != name]):
        what = f'app "{others[0]}" could read the settings of app "{name}"'
        yield Problem(place, what, "give each its own partition by number")


def _has_interface(file: SystemFile, table: str) -> bool:
    settings = getattr(file, table, None)
    return bool(getattr(settings, "syslog", None) if table == "journal" else settings)


def check_own_files(file: SystemFile, board: Board, _: Path) -> Iterator[Problem]:
    setters: dict[str, str] = {}
    for name, app in file.apps.items():
        yield from _check_path(file, board, name, "env_file")
        yield from _check_path(file, board, name, "address_file")
        place = ("apps", name, "address_file")
        if app.address_file and not app.network and not app.set_addresses:
            yield Problem(place, f'app "{name}" has no addresses to keep', "add network = true")
        if app.address_file and app.address_file == app.env_file:
            yield Problem(place, "new addresses would replace the settings", "name another file")
        place = ("apps", name, "set_addresses")
        if app.set_addresses and not app.address_file:
            fix = 'add address_file = "/data/addresses.toml", on a disk of the app'
            yield Problem(place, f'app "{name}" has nowhere to keep addresses', fix)
        for table in app.set_addresses:
            if not _has_interface(file, table):
                what = f'this system has no network interface for "{table}"'
                yield Problem(place, what, f"remove it here, or set up [{table}]")
            if (setter := setters.setdefault(table, name)) != name:
                what = f'apps "{setter}" and "{name}" both set the addresses of "{table}"'
                yield Problem(place, what, "grant it to only one")
