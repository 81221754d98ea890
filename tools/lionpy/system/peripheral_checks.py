"""Whether the board has the devices that the apps are granted."""

from collections.abc import Iterator
from pathlib import Path

from lionpy.system.board import Board
from lionpy.system.problems import Problem
from lionpy.system.schema import SystemFile


def check_peripherals(file: SystemFile, board: Board, _: Path) -> Iterator[Problem]:
    for name, app in file.apps.items():
        if app.network and "network" not in board.devices:
            what = f"{board.name} has no network device"
            yield Problem(("apps", name, "network"), what, "remove this grant")
