"""The tool's view of an emulated port: the two pages of lib/uart.h, in QEMU's memory."""

import os
from typing import NamedTuple

from lionpy.wiring.graph import Graph
from lionpy.wiring.parts import PAGE_BYTES

from .device_class import PROTOCOL

STATUS = PROTOCOL.structure("struct uart_status")
REQUESTS = PROTOCOL.structure("struct uart_requests")
FLOW_RTS = PROTOCOL.number("UART_FLOW_RTS")


class Line(NamedTuple):
    """As uart_line_t."""

    baud: int
    input_bytes: int
    idle_us: int
    bits: int
    parity: int
    stop_bits: int
    flow: int
    invert: int
    rs485: int

    @property
    def parity_letter(self) -> str:
        return "NEO"[self.parity]

    @property
    def character_s(self) -> float:
        return (1 + self.bits + bool(self.parity) + self.stop_bits) / self.baud

    def __str__(self) -> str:
        return f"{self.baud} {self.bits}{self.parity_letter}{self.stop_bits}"


class PortView:
    """It reads the file and does not map it, since a reset of the hosted kernel truncates it."""

    def __init__(self, graph: Graph, name: str, ram: int) -> None:
        addresses = {region.name: region.physical_address or 0 for region in graph.regions}
        self._ram = ram
        self._status = addresses[f"{name}.status"] - graph.board.memory.address
        self._requests = addresses[f"{name}.requests"] - graph.board.memory.address

    def _read(self, place: int, size: int) -> bytes:
        return os.pread(self._ram, size, place).ljust(size, b"\0")

    def number(self, field: str, size: int = 4) -> int:
        return int.from_bytes(self._read(self._status + STATUS.offset(field), size), "little")

    def flag(self, field: str) -> bool:
        return bool(self.number(field, 1))

    def line(self) -> Line | None:
        """None while the port is closed."""
        status = STATUS.unpack(self._read(self._status, STATUS.size))
        return Line(**status["line"]) if status["is_open"] and status["line"]["baud"] else None

    def errors(self) -> dict[str, int]:
        return dict(STATUS.unpack(self._read(self._status, STATUS.size))["errors"])

    def unread_bytes(self) -> int:
        head = self._read(self._requests + REQUESTS.offset("input_head"), 4)
        return (self.number("input_stored") - int.from_bytes(head, "little")) % 2**32

    def announce(self, count: int) -> None:
        place = self._status + STATUS.offset("bytes_due")
        os.pwrite(self._ram, count.to_bytes(4, "little"), place)

    def clear(self) -> None:
        os.pwrite(self._ram, bytes(PAGE_BYTES), self._status)
