"""A board and its devices. docs/reference/board-file.md explains the keys of its file."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple, Self

from pydantic import Field, PlainValidator

from lionpy.system.architecture import Architecture
from lionpy.system.problems import Problem
from lionpy.system.table import Table

CONTROL = "control"  # the device through which the supervisor reports to the host

Address = Annotated[int, Field(ge=0, le=2**48)]
Bytes = Annotated[int, Field(ge=1, le=2**48)]
Irq = Annotated[int, Field(ge=0, le=1023)]


def _parse_version(text: object) -> int:
    if not str(text).isdecimal():
        raise ValueError("is not a version of QEMU", "write its first number, such as 10")
    return int(str(text))


Version = Annotated[int, PlainValidator(_parse_version)]


class DeviceKeys(Table):
    kind: Annotated[str | None, Field(alias="class")] = None
    driver: str | None = None
    address: Address | None = None
    bytes: Bytes = 1  # of registers
    read_only: bool = False  # where another driver writes the same registers
    irq: Irq | None = None
    further_irqs: list[Irq] = []  # on the channels that follow its own
    timer: bool = False  # whether its driver calls the timer
    settings: dict[str, Any] = {}  # go into the driver's configuration
    qemu: list[str] = []
    qemu_name: str | None = None  # of its bus, its slot or itself


class Device(DeviceKeys):
    """An instance of a class; or, with no class and no driver, registers that another PD maps."""

    name: str
    source: Path | None = None  # of its driver
    is_own: bool = False  # whether that is the user's
    extras: dict[str, Any] = {}  # the values of the keys that classes add

    @property
    def irqs(self) -> list[int]:
        return [] if self.irq is None else [self.irq, *self.further_irqs]

    @property
    def span(self) -> range:
        """The addresses of its registers."""
        return range(0) if self.address is None else range(self.address, self.address + self.bytes)


class Memory(Table):
    address: Address
    bytes: Bytes
    dma_address: Address
    dma_end: Address
    kernel_address: Address  # seL4 has the memory from here on
    loader_address: Address  # what the loader unpacks must end below it
    # Its start and end. An object there would erase it.
    firmware_block: Annotated[list[Address], Field(min_length=2, max_length=2)] | None = None
    firmware_name: str = "the firmware"  # for messages about that block
    coherent: bool = True  # whether devices see what is in the processor's caches

    @property
    def span(self) -> range:
        return range(self.address, self.address + self.bytes)


class Emulator(Table):
    program: str
    package: str
    arguments: list[str]
    arguments_since: dict[Version, list[str]] = {}  # which older versions would refuse
    boot: list[str]
    park: list[str] | None = None  # This and the next are for the hosted kernel.
    interrupt_controller: str | None = None
    first_irq: Irq = 32  # the number of that controller's first input
    version_min: int = 0
    memory_bytes: Bytes | None = None  # where seL4 uses more than the one block of [memory]


class Booting(Table):
    """How a board boots from a card."""

    u_boot_offset: Annotated[int, Field(ge=17 * 1024, le=2**20)] | None = None  # after the GPT
    qemu_u_boot: str | None = None  # the file that QEMU starts
    qemu_tree: str = ""  # the source of that U-Boot's device tree
    unsupported: str | None = None  # why it cannot


class Processor(NamedTuple):
    """Beside the kernel's library, all that a board's programs are compiled for."""

    arch: Architecture
    cpu: str
    counter_hz: int | None


@dataclass(frozen=True)
class Board:
    name: str
    microkit_board: str  # the SDK's name for it
    processor: Processor
    programs_of: "Board | None"  # one with the same processor, whose programs may serve it too
    memory: Memory
    qemu: Emulator | None
    devices: dict[str, Device]  # by name
    project: Path | None  # the user's folder, whose boards and drivers come before ours
    extras: dict[str, Any]  # the values of the keys that classes add
    card: Booting | None = None

    @property
    def arch(self) -> Architecture:
        return self.processor.arch

    @property
    def emulated_bytes(self) -> int:
        return (self.qemu and self.qemu.memory_bytes) or self.memory.bytes

    def instances(self, kind: str) -> list[Device]:
        return [device for device in self.devices.values() if device.kind == kind]

    @property
    def device_names(self) -> list[str]:
        """Those that have a driver, for a message about one that is missing."""
        return sorted(name for name, device in self.devices.items() if device.driver)

    @property
    def includes(self) -> tuple[Path, ...]:
        """Where the user's C finds the headers of their classes."""
        return (self.project.absolute(),) if self.project else ()


class _Extras(Table):
    @classmethod
    def of(cls, owner: Board | Device) -> Self:
        given = owner.extras
        return cls.model_construct(**{key: given[key] for key in cls.model_fields if key in given})


class DeviceExtras(_Extras):
    """For a class's declaration: its fields become keys of its devices in a board's file."""

    for_every_class: ClassVar[bool] = False  # Other classes' devices have the keys too.

    def check(self, device: Device, board: Board) -> Iterable[Problem]:
        """Places start from the device's table."""
        return ()


class BoardExtras(_Extras):
    """For a class's declaration: its fields become keys at the top of a board's file."""

    driverless_devices: ClassVar[tuple[str, ...]] = ()  # the names of registers that it maps

    def check(self, board: Board) -> Iterable[Problem]:
        return ()
