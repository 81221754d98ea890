"""QEMU's devices over its qtest protocol, and the interrupt controller that seL4 would drive."""

import os
import socket
from collections import deque
from collections.abc import Callable

_WIDTHS = {1: "b", 2: "w", 4: "l"}


class Interrupt:
    """One line. It is masked from when it is delivered until its PD acknowledges it."""

    def __init__(self, edge: bool) -> None:
        self.event = os.eventfd(0, os.EFD_NONBLOCK)
        self._edge = edge
        self._high = False
        self._latched = False
        self._masked = False

    def set_level(self, high: bool) -> None:
        self._latched |= self._edge and high and not self._high
        self._high = high
        self._deliver()

    def acknowledge(self) -> None:
        self._masked = False
        self._deliver()

    def _deliver(self) -> None:
        if not self._masked and (self._latched if self._edge else self._high):
            self._masked = True
            self._latched = False
            os.eventfd_write(self.event, 1)


class Bus:
    """Commands are sent in batches, and QEMU answers them in order."""

    def __init__(self, qtest: socket.socket, interrupt_controller: str, first_irq: int) -> None:
        self.socket = qtest
        self.first_irq = first_irq
        self.interrupts: dict[int, Interrupt] = {}
        self._unsent: list[str] = []
        self._awaited: deque[Callable[[int], object] | None] = deque()
        self._partial_line = b""
        self._command(f"irq_intercept_in {interrupt_controller}\n", None)

    def _command(self, line: str, on_answer: Callable[[int], object] | None) -> None:
        self._unsent.append(line)
        self._awaited.append(on_answer)

    def read(self, address: int, on_value: Callable[[int], object], size: int = 4) -> None:
        self._command(f"read{_WIDTHS[size]} {address}\n", on_value)

    def write(self, address: int, value: int, size: int = 4) -> None:
        self._command(f"write{_WIDTHS[size]} {address} {value}\n", None)

    def relay(self, tool: int) -> None:
        """QEMU has one qtest socket, so the tool's own commands come through here, one by one."""
        if not (line := os.read(tool, 4096)):
            raise ConnectionResetError
        self._command(line.decode(), lambda value: os.write(tool, b"OK %#x\n" % value))

    def after_writes(self, action: Callable[[], object]) -> None:
        """A write may lower a line, and that must be known before the line is unmasked."""
        if self._awaited and self._awaited[-1] is None:
            self._awaited[-1] = lambda _: action()
        else:
            action()

    def flush(self) -> None:
        if self._unsent:
            self.socket.sendall("".join(self._unsent).encode())
            self._unsent.clear()

    @property
    def backlog(self) -> int:
        return len(self._awaited)

    def receive(self) -> None:
        data = self.socket.recv(65536)
        if not data:
            raise ConnectionResetError
        *lines, self._partial_line = (self._partial_line + data).split(b"\n")
        for line in lines:
            words = line.split()
            if words[0] == b"IRQ":
                if interrupt := self.interrupts.get(int(words[2]) + self.first_irq):
                    interrupt.set_level(words[1] == b"raise")
            elif words[0] != b"OK":
                raise RuntimeError(f"QEMU refused a command: {line.decode()}")
            elif on_answer := self._awaited.popleft():
                on_answer(int(words[1], 16) if len(words) > 1 else 0)
