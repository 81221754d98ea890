"""Protection domains, the regions that they map, and the channels between them."""

import string
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

from lionpy.messages import UserError
from lionpy.system.board import Board
from lionpy.system.values import KIB, MIB

PAGE_BYTES = 4 * KIB
LARGE_PAGE_BYTES = 2 * MIB
CONFIG_ADDRESS = 0x1000_0000  # PD_CONFIG_VADDR in lib/config.h
ADDRESS_END = 0x7FF0_0000  # AddressSanitizer's shadow memory starts just above
CHANNELS_MAX = 62

Config = dict[str, Any]


class Priority(IntEnum):
    """They are for latency alone, except that a callee must outrank its callers."""

    SUPERVISOR = 254
    TIMER = 250
    DRIVER = 240
    VIRTUALISER = 230
    COPIER = 220
    APP = 100
    IDLE = 0


class Pointer(int):
    """An address in a PD. It goes into a configuration as a C pointer."""


def round_up(value: int, unit: int) -> int:
    return -(-value // unit) * unit


@dataclass(eq=False)
class Region:
    name: str
    size: int
    physical_address: int | None = None
    prefill: bytes | None = None
    is_device: bool = False

    def __post_init__(self) -> None:
        self.size = round_up(self.size, self.page_bytes)

    @property
    def page_bytes(self) -> int:
        return LARGE_PAGE_BYTES if self.size >= LARGE_PAGE_BYTES else PAGE_BYTES


class Mapping(NamedTuple):
    address: int
    writable: bool


@dataclass(eq=False)
class Domain:
    name: str
    program: str  # its source, from the root and without ".c"; config.h is beside it
    config_type: str
    priority: int
    config: Config = field(default_factory=dict)
    mappings: dict[Region, Mapping] = field(default_factory=dict)
    irqs: dict[int, int] = field(default_factory=dict)  # by channel
    time_slice_us: int = 10_000  # among PDs of one priority
    may_call_firmware: bool = False
    channel_count: int = 0
    _next_address: int = CONFIG_ADDRESS + LARGE_PAGE_BYTES

    def new_channel(self) -> int:
        if self.channel_count == CHANNELS_MAX:
            raise UserError(f"the system is too large: {self.name} has run out of channels")
        self.channel_count += 1
        return self.channel_count - 1

    def map(self, region: Region, *, writable: bool) -> Pointer:
        """An unmapped page lies between any two regions, to catch overruns."""
        address = round_up(self._next_address, region.page_bytes)
        self._next_address = address + region.size + PAGE_BYTES
        if self._next_address > ADDRESS_END:
            raise UserError(f"{self.name} needs more than {ADDRESS_END // MIB} MiB of memory")
        self.mappings[region] = Mapping(address, writable)
        return Pointer(address)

    def region(self, region: Region, *, writable: bool) -> Config:
        return {"start": self.map(region, writable=writable), "bytes": region.size}

    def dma_region(self, region: Region, *, writable: bool) -> Config:
        return self.region(region, writable=writable) | {"io_address": region.physical_address}


class End(NamedTuple):
    domain: Domain
    channel: int
    may_notify: bool
    may_call: bool


class Graph:
    def __init__(self, board: Board) -> None:
        self.board = board
        self.regions: list[Region] = []
        self.channels: list[tuple[End, End]] = []
        self.children: list[Domain] = []  # in the order of their ids
        self.device_classes: list[str] = []  # those in use
        self._next_dma_address = board.memory.dma_address
        self._child_names: list[bytes] = []
        self.supervisor = Domain(
            "supervisor",
            "services/supervisor/supervisor",
            "supervisor_config_t",
            Priority.SUPERVISOR,
        )
        self.supervisor.config = {
            "control_register": self._take_device(self.supervisor, "control")["registers"],
            "child_names": self._child_names,
        }

    @property
    def domains(self) -> list[Domain]:
        return [self.supervisor, *self.children]

    def add_domain(self, name: str, program: str, config_type: str, priority: int) -> Domain:
        if any(name == other.name for other in self.domains):
            raise UserError(f'"{name}" is the name of a part of the system; rename the app')
        child = Domain(name, program, config_type, priority)
        self.children.append(child)
        self._child_names.append(name.encode())
        # The first channel of each: so the child's is 0, and the supervisor's is the child's id.
        self.connect_caller(child, self.supervisor, may_notify_back=False)
        return child

    def add_driver(self, device_class: str, config_type: str, priority: int) -> Domain:
        device = self.board.devices[device_class]
        program = f"drivers/{device_class.rstrip(string.digits)}/{device.driver}"
        driver = self.add_domain(f"{device_class}_driver", program, config_type, priority)
        driver.config = {"device": self._take_device(driver, device_class), **device.settings}
        return driver

    def _take_device(self, owner: Domain, device_class: str) -> Config:
        device = self.board.devices[device_class]
        self.device_classes.append(device_class)
        config = {}
        if device.address is not None:
            offset = device.address % PAGE_BYTES
            page = self._register_page(device_class, device.address - offset)
            config["registers"] = owner.map(page, writable=True) + offset
        if device.irq is not None:
            config["irq"] = owner.new_channel()
            owner.irqs[config["irq"]] = device.irq
        return config

    def _register_page(self, device_class: str, address: int) -> Region:
        for region in self.regions:
            if region.physical_address == address:
                return region
        self.regions.append(
            Region(f"{device_class}.registers", PAGE_BYTES, address, is_device=True)
        )
        return self.regions[-1]

    def add_region(self, name: str, size: int, prefill: bytes | None = None) -> Region:
        self.regions.append(Region(name, size, prefill=prefill))
        return self.regions[-1]

    def add_dma_region(self, name: str, size: int) -> Region:
        """Only a region with a fixed physical address is sure to be contiguous."""
        region = self.add_region(name, size)
        region.physical_address = round_up(self._next_dma_address, region.page_bytes)
        self._next_dma_address = region.physical_address + region.size
        if self._next_dma_address > self.board.memory.dma_end:
            raise UserError(f"{self.board.name} has too little memory for these disk caches")
        return region

    def private(self, owner: Domain, purpose: str, size: int = PAGE_BYTES) -> Config:
        """Memory that no other PD maps, and that a restart of its owner leaves as it is."""
        return owner.region(self.add_region(f"{owner.name}.{purpose}", size), writable=True)

    def _add_channel(self, first: End, second: End) -> tuple[int, int]:
        self.channels.append((first, second))
        return first.channel, second.channel

    def connect(self, first: Domain, second: Domain) -> tuple[int, int]:
        """Let each notify the other. Return their ids for the channel."""
        return self._add_channel(
            End(first, first.new_channel(), may_notify=True, may_call=False),
            End(second, second.new_channel(), may_notify=True, may_call=False),
        )

    def connect_caller(self, caller: Domain, callee: Domain, *, may_notify_back: bool) -> int:
        return self._add_channel(
            End(caller, caller.new_channel(), may_notify=False, may_call=True),
            End(callee, callee.new_channel(), may_notify=may_notify_back, may_call=False),
        )[0]
