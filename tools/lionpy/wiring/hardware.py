"""Shares out what a board has: registers, interrupts, and memory that devices can reach."""

import string

from lionpy.messages import UserError
from lionpy.system.board import Board
from lionpy.wiring.parts import PAGE_BYTES, Config, Domain, Region, round_up


class Hardware:
    def __init__(self, board: Board, regions: list[Region]) -> None:
        """What it makes is added to `regions`."""
        self.device_classes: list[str] = []  # those in use
        self.qemu_arguments: list[str] = []  # beyond those of the board's file
        self._board = board
        self._regions = regions
        self._next_dma_address = board.memory.dma_address

    def driver_program(self, device_class: str) -> str:
        driver = self._board.devices[device_class].driver
        return f"drivers/{device_class.rstrip(string.digits)}/{driver}"

    def driver_config(self, driver: Domain, device_class: str) -> Config:
        settings = self._board.devices[device_class].settings
        return {"device": self.take(driver, device_class), **settings}

    def take(self, owner: Domain, device_class: str) -> Config:
        device = self._board.devices[device_class]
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
        for region in self._regions:
            if region.physical_address == address:
                return region
        self._regions.append(Region(f"{device_class}.registers", PAGE_BYTES, address, cached=False))
        return self._regions[-1]

    def add_dma_region(self, name: str, size: int) -> Region:
        """Only a region with a fixed physical address is sure to be contiguous."""
        region = Region(name, size)
        region.physical_address = round_up(self._next_dma_address, region.page_bytes)
        self._next_dma_address = region.physical_address + region.size
        if self._next_dma_address > self._board.memory.dma_end:
            raise UserError(f"{self._board.name} has too little memory for these disk caches")
        self._regions.append(region)
        return region

    def add_descriptor_region(self, name: str, size: int) -> Region:
        """For the rings that a driver shares with its device."""
        return self.add_dma_region(name, size)
