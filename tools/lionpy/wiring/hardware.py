"""Shares out what a board has: registers, interrupts, and memory that devices can reach."""

from lionpy.headers import Structure
from lionpy.messages import UserError
from lionpy.system.board import CONTROL, Board
from lionpy.system.program import Program, Role
from lionpy.system.values import KIB
from lionpy.wiring.parts import PAGE_BYTES, Config, Domain, InterruptLine, Region, round_up

WORTH_MOVING_BYTES = 256 * KIB


class Hardware:
    def __init__(self, board: Board, regions: list[Region]) -> None:
        """What it makes is added to `regions`."""
        self.owners: dict[str, Domain] = {}  # of the devices in use, by name
        self.qemu_arguments: list[str] = []  # beyond those of the board's file
        self.report_ring: Region | None = None  # on a board with no control device
        self._board = board
        self._regions = regions
        self._next_dma_address = board.memory.dma_address
        self._next_above_firmware = max(board.memory.firmware_block or [0])

    def driver_program(self, name: str, config: Structure) -> Program:
        if not (device := self._board.devices.get(name)):
            raise UserError(
                f'a class adds a driver for "{name}", but {self._board.name} has no such device\n'
                f"  fix: give add_driver one of these names: {', '.join(self._board.devices)}"
            )
        assert device.source
        includes = self._board.includes if device.is_own else ()
        return Program(
            f"drivers/{device.kind}/{device.driver}",
            Role.DRIVER,
            config,
            (device.source,),
            includes,
        )

    def driver_config(self, driver: Domain, name: str) -> Config:
        settings = self._board.devices[name].settings
        return {"device": self.take(driver, name), **settings}

    def control_config(self, supervisor: Domain) -> Config:
        if not (device := self._board.devices.get(CONTROL)):
            return {}
        return {"control_register": self.take(supervisor, CONTROL)["registers"], **device.settings}

    def take(self, owner: Domain, name: str) -> Config:
        device = self._board.devices[name]
        self.owners[name] = owner
        config = {}
        if device.address is not None:
            config["registers"] = self.map_registers(owner, name)
        if device.irqs:
            config["irq"] = owner.channel_count
            for irq in device.irqs:
                owner.add_interrupt(InterruptLine(irq))
        return config

    def map_registers(self, domain: Domain, name: str) -> int:
        device = self._board.devices[name]
        start, offset = divmod(device.address or 0, PAGE_BYTES)
        pages = self._registers(name, start * PAGE_BYTES, offset + device.bytes)
        return domain.map(pages, writable=not device.read_only) + offset

    def map_span(self, domain: Domain, name: str, pages: range) -> int:
        """For registers whose place a class chooses, as PCI does for a card's."""
        return int(domain.map(self._registers(name, pages.start, len(pages)), writable=True))

    def _registers(self, name: str, address: int, size: int) -> Region:
        """Devices may share their pages, but only if one region serves both."""
        for region in self._regions:
            start = region.physical_address
            if start == address and size <= region.size:
                return region
            if start is not None and start < address + size and address < start + region.size:
                raise UserError(f"the registers of {name} overlap {region.name}")
        self._regions.append(Region(f"{name}.registers", size, address, cached=False))
        return self._regions[-1]

    def add_dma_region(self, name: str, size: int) -> Region:
        """Only a region with a fixed physical address is sure to be contiguous."""
        region = Region(name, size)
        region.physical_address = round_up(self._next_dma_address, region.page_bytes)
        if region.physical_address + region.size <= self._board.memory.dma_end:
            self._next_dma_address = region.physical_address + region.size
        elif self._board.memory.firmware_block:
            self._place_above_firmware(region)
        else:
            raise UserError(f"{self._board.name} has too little memory for these disk caches")
        self._regions.append(region)
        return region

    def _place_above_firmware(self, region: Region) -> None:
        region.physical_address = round_up(self._next_above_firmware, region.page_bytes)
        self._next_above_firmware = region.physical_address + region.size

    def keep_clear_of_firmware(self) -> None:
        """seL4 fills memory from the bottom, and passes over a block only if nothing is left.

        So a large system's regions get addresses of their own. Half of the memory below the
        firmware is kept for what is not a region: the programs and the kernel's objects.
        """
        memory = self._board.memory
        if not memory.firmware_block:
            return
        room = memory.firmware_block[0] - memory.kernel_address
        if sum(region.size for region in self._regions) > room // 2:
            for region in self._regions:
                if region.physical_address is None and region.size >= WORTH_MOVING_BYTES:
                    self._place_above_firmware(region)

    def add_descriptor_region(self, name: str, size: int) -> Region:
        """For the rings that a driver shares with its device.

        Each writes entries that lie in one cache line, so cleaning the cache could not keep them
        in step: where the device does not see the cache, the ring is not cached.
        """
        region = self.add_dma_region(name, size)
        region.cached = self._board.memory.coherent
        return region
