"""What a class of device declares to the system model: its keys, and how they are checked."""

from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar, Self

from lionpy.system import schema
from lionpy.system.board import Board
from lionpy.system.model import System
from lionpy.system.problems import Place, Problem
from lionpy.system.table import Table


def lack_of(noun: str, board: Board, place: Place) -> Problem:
    what = f"{board.name} has no {noun}; its devices are {', '.join(board.device_names)}"
    return Problem(place, what, "remove this grant, or choose another board")


class Grant(Table):
    """Its fields become keys of [apps.NAME]. Each needs a default, and a docstring for editors.

    An app holds the grant if the first of them is true, or is not empty.
    """

    # To hold the grant on a board with no device of the class is an error: "BOARD has no NOUN".
    needs_device: ClassVar[bool] = True
    noun: ClassVar[str] = ""  # The default names the class.
    device_name: ClassVar[str] = ""  # if its wiring can use only the device of this name

    @classmethod
    def of(cls, settings: schema.App) -> Self:
        """An app that the tool adds to a system has the defaults."""
        given = vars(settings)
        return cls.model_construct(**{key: given[key] for key in cls.model_fields if key in given})

    def __bool__(self) -> bool:
        return bool(next(iter(vars(self).values()), False))

    def check(self, board: Board) -> Iterable[Problem]:
        """What is wrong with one app's grant. Places start from the app's table."""
        return ()

    def claims(self) -> Iterable[tuple[Place, str]]:
        """What a holder has that no other app may, in words such as "the pump", with its key."""
        return ()

    @classmethod
    def check_file(cls, file: schema.SystemFile, board: Board, folder: Path) -> Iterable[Problem]:
        """What is wrong between apps. Places start from the top of the file, in `folder`."""
        return ()

    @classmethod
    def with_options(cls, system: System, options: Namespace) -> System:
        """Check the class's options, and note in `system.attached` what its wiring must know."""
        return system

    @classmethod
    def for_script(cls, system: System, options: Namespace) -> Self:
        """What a script or the bare prompt is granted, having no file to ask in."""
        return cls()
