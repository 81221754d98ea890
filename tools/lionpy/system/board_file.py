"""Finds a board's file, in the user's project or among ours, and reads it."""

import itertools
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, PlainValidator

from lionpy.classes import find_classes
from lionpy.messages import UserError
from lionpy.places import ROOT
from lionpy.system.architecture import architecture_names, load_architecture
from lionpy.system.board import CONTROL, Board, BoardExtras, Booting, Emulator, Memory, Processor
from lionpy.system.board_checks import check_board, check_settings
from lionpy.system.board_devices import extended, extra_values, read_device
from lionpy.system.problems import Problem, TomlFile, nearest
from lionpy.system.table import Table
from lionpy.system.values import parse_name

BOARDS = ROOT / "systems/boards"
PROJECT_BOARDS = "boards"  # beside system.toml
PROCESSOR_KEYS = ("architecture", "cpu", "counter_hz")


class BoardKeys(Table):
    architecture: str
    cpu: str
    counter_hz: Annotated[int, Field(ge=1)] | None = None
    microkit_board: str | None = None
    programs_of: str | None = None
    memory: Memory
    qemu: Emulator | None = None
    card: Booting | None = None
    devices: dict[Annotated[str, PlainValidator(parse_name)], dict[str, Any]]


def _files_in(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in folder.glob("[!.]*.toml") if path.is_file()}


def _board_files(project: Path | None) -> dict[str, Path]:
    """A project may keep other settings under the name of one of ours, which must not hide it."""
    found = _files_in(BOARDS)
    for name, path in _files_in(project / PROJECT_BOARDS).items() if project else ():
        if name not in found or b"kernel_address" in path.read_bytes():
            found[name] = path
    return found


def board_names(project: Path | None = None) -> list[str]:
    return sorted(_board_files(project))


def _processor(file: TomlFile, keys: BoardKeys) -> Processor:
    if keys.architecture not in architecture_names():
        what = f'there is no architecture "{keys.architecture}"'
        fix = nearest(keys.architecture, architecture_names())
        raise file.refusal(Problem(("architecture",), what, fix))
    arch = load_architecture(keys.architecture)
    if arch.needs_counter_hz and not keys.counter_hz:
        what = f"no register of {keys.architecture} tells the rate of its counter"
        raise file.refusal(Problem(("architecture",), what, "add counter_hz"))
    return Processor(arch, keys.cpu, keys.counter_hz if arch.needs_counter_hz else None)


def _programs_of(file: TomlFile, keys: BoardKeys, project: Path | None) -> Board | None:
    """Ours say so. A project's board that does not is matched with one of ours."""
    if keys.programs_of == file.path.stem or (not keys.programs_of and file.path.parent == BOARDS):
        return None
    ours = {name: TomlFile(path).data for name, path in sorted(_files_in(BOARDS).items())}
    alike = [
        name
        for name, other in ours.items()
        if "programs_of" not in other
        if all(other.get(key) == file.data.get(key) for key in PROCESSOR_KEYS)
    ]
    if keys.programs_of not in (None, *alike):
        what = f'"{keys.programs_of}" is not a board whose programs suit this processor'
        fix = f'write "{alike[0]}", or remove it' if alike else "remove it"
        raise file.refusal(Problem(("programs_of",), what, fix))
    return _read_board(BOARDS / f"{keys.programs_of or alike[0]}.toml", project) if alike else None


def _read_board(path: Path, project: Path | None) -> Board:
    file, classes = TomlFile(path), find_classes(project)
    extras = [found for each in classes.values() if (found := each.subclass(BoardExtras))]
    keys = file.validate(extended(BoardKeys, *extras), file.data)
    driverless = {CONTROL, *(name for each in extras for name in each.driverless_devices)}
    # No file that happens to lie in a project can change one of our boards.
    own = project.resolve() / "drivers" if project and path.parent != BOARDS else None
    board = Board(
        path.stem,
        keys.microkit_board or path.stem,
        _processor(file, keys),
        _programs_of(file, keys, project),
        keys.memory,
        keys.qemu,
        {
            name: read_device(
                file, name, classes, is_driven=name not in driverless, own_drivers=own
            )
            for name in keys.devices
        },
        project,
        extra_values(keys, BoardKeys),
        keys.card,
    )
    # Reading the drivers' structures is slow, so for our boards a test does it.
    for problem in itertools.chain(
        check_settings(board, classes) if own else (), check_board(board, classes)
    ):
        raise file.refusal(problem)
    return board


def load_board(name: str, project: Path | None = None) -> Board:
    if name not in (paths := _board_files(project)):
        raise UserError(f'there is no board "{name}"; choose from: {", ".join(sorted(paths))}')
    return _read_board(paths[name], project)
