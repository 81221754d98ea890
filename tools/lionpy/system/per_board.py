"""The tables [apps.NAME.boards.BOARD], whose keys replace an app's own on that board."""

from collections.abc import Iterator
from typing import Any

from lionpy.system.board_file import board_names
from lionpy.system.problems import Place, Problem, TomlFile, nearest

KEY = "boards"
DESCRIPTION = "By the name of a board, keys that replace the app's own on that board."


def _apps_with_tables(data: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """The file has not been validated yet, so what is malformed is passed over."""
    apps = data.get("apps")
    for name, app in apps.items() if isinstance(apps, dict) else ():
        if isinstance(app, dict) and KEY in app:
            yield name, app


def boards_named(toml: TomlFile) -> list[str]:
    """Those that some app has a table for."""
    named = []
    for name, app in _apps_with_tables(toml.data):
        place, tables = ("apps", name, KEY), app[KEY]
        if not isinstance(tables, dict) or not all(isinstance(t, dict) for t in tables.values()):
            fix = f"write [apps.{name}.{KEY}.BOARD], and below it the keys for that board"
            raise toml.refusal(Problem(place, f'"{KEY}" takes a table for each board', fix))
        for board in tables:
            if board not in (known := board_names(toml.path.parent)):
                what = f'there is no board "{board}"'
                raise toml.refusal(Problem((*place, board), what, nearest(board, known)))
            named.append(board)
        lists = [each["packages"] for each in (app, *tables.values()) if each.get("packages")]
        if any(each != lists[0] for each in lists):
            what = f'app "{name}" has other packages on another board, and a lock holds one list'
            raise toml.refusal(Problem(place, what, "name the same packages for every board"))
    return list(dict.fromkeys(named))


def for_board(toml: TomlFile, board: str) -> TomlFile:
    """The file as that board reads it. Call `boards_named` first, which checks the tables."""
    data = toml.data
    origins: dict[Place, Place] = {}
    for name, app in _apps_with_tables(toml.data):
        own = app[KEY].get(board, {})
        common = {key: value for key, value in app.items() if key != KEY}
        data = data | {"apps": data["apps"] | {name: common | own}}
        origins |= {("apps", name, key): ("apps", name, KEY, board, key) for key in own}
    return toml.rearranged(data, origins)
