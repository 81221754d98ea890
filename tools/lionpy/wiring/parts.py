"""Protection domains, and what they hold: mappings, interrupts, I/O ports and virtual machines."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

from lionpy.headers import Header, Pointer
from lionpy.messages import UserError
from lionpy.system.program import Program, Role
from lionpy.system.values import KIB, MIB

PAGE_BYTES = 4 * KIB
LARGE_PAGE_BYTES = 2 * MIB
ADDRESS_END = 0x7FF0_0000  # AddressSanitizer's shadow memory starts just above

PD_HEADER = Header("lib/config.h")
CONFIG_ADDRESS = PD_HEADER.number("PD_CONFIG_VADDR")
STEP_ADDRESS = PD_HEADER.number("PD_STEP_VADDR")
CHANNELS_MAX = PD_HEADER.number("PD_CHANNELS_MAX")

Config = dict[str, Any]


class Priority(IntEnum):
    """They are for latency alone, except that a callee must outrank its callers."""

    SUPERVISOR = 254
    TIMER = 250
    DRIVER = 240
    VIRTUALISER = 230
    COPIER = 220
    IDLE = 0


def round_up(value: int, unit: int) -> int:
    return -(-value // unit) * unit


@dataclass(eq=False)
class Region:
    name: str
    size: int
    physical_address: int | None = None
    prefill: bytes | None = None
    cached: bool = True
    reveals: str = ""  # what `lionpy graph` says of each PD that maps it
    small_pages: bool = False  # whatever its size, for one whose address is not ours to choose

    def __post_init__(self) -> None:
        self.size = round_up(self.size, self.page_bytes)

    @property
    def page_bytes(self) -> int:
        is_large = self.size >= LARGE_PAGE_BYTES and not self.small_pages
        return LARGE_PAGE_BYTES if is_large else PAGE_BYTES


class Mapping(NamedTuple):
    region: Region
    address: int
    writable: bool
    executable: bool = False


@dataclass(frozen=True)
class Interrupt:
    """Each kind is a subclass, whose fields are attributes of Microkit's `irq` element."""


@dataclass(frozen=True)
class InterruptLine(Interrupt):
    """A numbered input of the interrupt controller, as on Arm and RISC-V."""

    irq: int

    def __str__(self) -> str:
        return f"interrupt {self.irq}"


@dataclass(frozen=True)
class EdgeLine(InterruptLine):
    """One that interrupts when it rises, and not for as long as it is high."""

    trigger: str = "edge"


@dataclass(frozen=True)
class MessageInterrupt(Interrupt):
    """The MSI of a PCI device, on x86."""

    pcidev: str  # BUS:DEVICE.FUNCTION
    handle: int
    vector: int

    def __str__(self) -> str:
        return f"interrupt {self.handle} of PCI device {self.pcidev}"


@dataclass(eq=False)
class AddressSpace:
    mappings: list[Mapping] = field(default_factory=list, kw_only=True)

    def mapping_of(self, region: Region) -> Mapping | None:
        return next((each for each in self.mappings if each.region is region), None)

    def add_mapping(self, mapping: Mapping) -> None:
        """An address in a configuration must stay true, so none can replace or cover another."""
        region, end = mapping.region, mapping.address + mapping.region.size
        for other, address, *_ in self.mappings:
            if other is region:
                raise ValueError(f"{region.name} is mapped twice in one PD")
            if address < end and mapping.address < address + other.size:
                raise ValueError(f"{region.name} is mapped over {other.name}")
        self.mappings.append(mapping)


@dataclass(eq=False)
class VirtualMachine(AddressSpace):
    """Its addresses are the guest's physical ones. The domain that holds it gets its faults."""

    name: str
    priority: int
    cpu_count: int = 1


@dataclass(eq=False)
class Domain(AddressSpace):
    name: str
    program: Program
    priority: int
    parent: "Domain | None" = field(default=None, repr=False)  # It is told of this one's faults.
    config: Config = field(default_factory=dict)  # the fields of its program's configuration
    interrupts: dict[int, Interrupt] = field(default_factory=dict)  # by channel
    io_ports: list[range] = field(default_factory=list)  # on x86; its C names each by its index
    virtual_machine: VirtualMachine | None = None
    time_slice_us: int = 10_000  # among PDs of one priority
    period_us: int | None = None  # in which it has just one slice; None for no limit
    core: int = 0
    choices: list[Program] = field(default_factory=list)  # that it may be restarted as
    may_call_firmware: bool = False
    channel_count: int = 0
    _next_address: int = CONFIG_ADDRESS + LARGE_PAGE_BYTES

    @property
    def role(self) -> Role:
        return self.program.role

    @property
    def programs(self) -> list[Program]:
        """The first, and then the choices. The supervisor numbers them in this order."""
        return [self.program, *self.choices]

    def new_channel(self) -> int:
        if self.channel_count == CHANNELS_MAX:
            raise UserError(f"the system is too large: {self.name} has run out of channels")
        self.channel_count += 1
        return self.channel_count - 1

    def add_interrupt(self, interrupt: Interrupt) -> int:
        """Return the channel on which it comes."""
        channel = self.new_channel()
        self.interrupts[channel] = interrupt
        return channel

    def map(self, region: Region, *, writable: bool) -> Pointer:
        """An unmapped page lies between any two regions, to catch overruns.

        To ask again with the same rights gives the same address. With other rights it is an error.
        """
        earlier = self.mapping_of(region)
        if earlier and earlier == Mapping(region, earlier.address, writable):
            return Pointer(earlier.address)
        address = round_up(self._next_address, region.page_bytes)
        self._next_address = address + region.size + PAGE_BYTES
        if self._next_address > ADDRESS_END:
            raise UserError(f"{self.name} needs more than {ADDRESS_END // MIB} MiB of memory")
        self.add_mapping(Mapping(region, address, writable))
        return Pointer(address)

    def region(self, region: Region, *, writable: bool) -> Config:
        return {"start": self.map(region, writable=writable), "bytes": region.size}

    def dma_region(self, region: Region, *, writable: bool) -> Config:
        return self.region(region, writable=writable) | {"io_address": region.physical_address}
