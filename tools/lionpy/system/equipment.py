"""What the command line adds to a system: chips on its buses, and a display."""

from dataclasses import replace
from typing import Any

from lionpy.messages import UserError
from lionpy.system.board import Board, Chip
from lionpy.system.chips import check_chip, parse_chip
from lionpy.system.model import System
from lionpy.system.peripherals import SIDES, Display, Gpio, I2c


class ScriptSystem(System):
    """For a script or the bare prompt, with no file to say what it may touch."""


def _chips(system: System, texts: list[str]) -> list[Chip]:
    chips: list[Chip] = []
    in_file = [chip for app in system.apps for grant in app.settings.i2c for chip in grant.chips]
    for text in texts:
        try:
            chip = parse_chip(text)
            check_chip(system.board, chip, [*chips, *(c for c in in_file if c[1:3] != chip[1:3])])
        except ValueError as error:
            raise UserError(f"--i2c {text}: {'; '.join(error.args)}") from None
        chips.append(chip)
    return chips


def _display(board: Board, size: str) -> Display:
    if "display" not in board.devices:
        raise UserError(f"{board.name} has no display")
    sides = [int(side) if side.isdecimal() else 0 for side in size.split("x")]
    if len(sides) != 2 or not all(side in SIDES for side in sides):
        raise UserError(f"--display {size}: write WIDTHxHEIGHT, each from 64 to 2048")
    return Display(width=sides[0], height=sides[1])


def _whole_board(board: Board, chips: list[Chip]) -> dict[str, Any]:
    """But of each bus only what was named: a real board has its power chip on one."""
    free_pins = [pin for pin in board.pad_of_pin if pin not in board.taken_pins]
    return {
        "i2c": [I2c(bus=chip.bus, addresses=[chip.address]) for chip in chips],
        "gpio": Gpio(pins=free_pins) if free_pins else None,
        "watchdog": "watchdog" in board.devices,
        "set_time": True,
    }


def equip(system: System, i2c: list[str], display: str | None) -> System:
    """A script is granted all this, and the free pins. Other apps keep their own grants."""
    chips = _chips(system, i2c)
    board = replace(system.board, chips=tuple(chip for chip in chips if chip.model))
    if not isinstance(system, ScriptSystem):
        if display:
            raise UserError("--display is for a script; in system.toml, write display = true")
        return replace(system, board=board)
    grants = _whole_board(board, chips) | {"display": _display(board, display) if display else None}
    apps = [replace(app, settings=app.settings.model_copy(update=grants)) for app in system.apps]
    return replace(system, board=board, apps=apps)
