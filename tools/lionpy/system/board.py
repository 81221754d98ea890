"""A board, as its data file under systems/boards describes it."""

import tomllib
from dataclasses import dataclass, field

from lionpy.messages import UserError
from lionpy.places import ROOT

BOARDS = ROOT / "systems/boards"


@dataclass(frozen=True)
class Device:
    driver: str | None = None
    address: int | None = None
    irq: int | None = None
    settings: dict[str, int] = field(default_factory=dict)  # go into the driver's configuration
    qemu: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Memory:
    address: int
    bytes: int
    dma_address: int
    dma_end: int


@dataclass(frozen=True)
class Qemu:
    program: str
    package: str
    arguments: list[str]
    boot: list[str]
    park: list[str]
    interrupt_controller: str


@dataclass(frozen=True)
class Board:
    name: str
    architecture: str
    cpu: str
    memory: Memory
    qemu: Qemu
    devices: dict[str, Device]  # by class


def board_names() -> list[str]:
    return sorted(path.stem for path in BOARDS.glob("*.toml"))


def load_board(name: str) -> Board:
    if name not in board_names():
        raise UserError(f'there is no board "{name}"; choose from: {", ".join(board_names())}')
    data = tomllib.loads((BOARDS / f"{name}.toml").read_text())
    return Board(
        name,
        data["architecture"],
        data["cpu"],
        Memory(**data["memory"]),
        Qemu(**data["qemu"]),
        {kind: Device(**device) for kind, device in data["devices"].items()},
    )
