"""One PD's process: what it is granted, and what it asks of the kernel."""

import contextlib
import socket
import struct
import subprocess
from collections.abc import Callable

from hosted.launcher.bus import Bus, Interrupt
from hosted.launcher.description import Domain

READ, WRITE, IRQ_ACK, STOP, FAULT = range(5)  # request_t in hosted/runtime/launcher_link.h
USER_EXCEPTION = 3
VM_FAULT = 6

_REQUEST = struct.Struct("4Q")
_WORD = struct.Struct("Q")


def message_pair() -> tuple[socket.socket, socket.socket]:
    return socket.socketpair(type=socket.SOCK_SEQPACKET)


class Process:
    def __init__(self, domain: Domain, bus: Bus) -> None:
        self.domain = domain
        self.link, self._far_link = message_pair()
        self.registers: list[tuple[range, int]] = []  # addresses in the PD, and where they start
        self.interrupts: dict[int, Interrupt] = {}
        self.children: dict[int, Process] = {}
        self.on_fault: Callable[[int, int, int], object] | None = None
        self._bus = bus
        self._grants: list[str] = []
        self._files: set[int] = set()
        self._running: subprocess.Popen[bytes] | None = None

    def grant(self, kind: str, file: int, *numbers: int) -> None:
        self._grants.append(",".join([kind, *(f"{number:x}" for number in (file, *numbers))]))
        self._files.add(file)

    def start(self, reset_time_ns: int) -> None:
        self.grant("launcher", self._far_link.fileno(), reset_time_ns)
        self._running = subprocess.Popen(
            [self.domain.name, *self._grants],
            executable=self.domain.program,
            stdin=subprocess.DEVNULL,
            pass_fds=self._files,
        )
        self._far_link.close()
        self.link.setblocking(False)

    def stop(self) -> None:
        if self._running:
            self._running.kill()
            self._running.wait()
            self._running = None

    def serve(self) -> bool:
        """Answer what the PD has asked. Return False once it has gone."""
        try:
            while request := self.link.recv(_REQUEST.size):
                if self._running:
                    self._answer(*_REQUEST.unpack(request))
                if request[0] == READ:  # Nothing can follow it, so save a call.
                    return True
        except BlockingIOError:
            return True
        except ConnectionResetError:
            pass
        self._fault(USER_EXCEPTION, 0, 0)  # Killed from outside, or ended by a sanitizer.
        return False

    def _answer(self, request: int, first: int, second: int, third: int) -> None:
        if request in (READ, WRITE):
            self._access(first, second if request == WRITE else None)
        elif request == IRQ_ACK and first in self.interrupts:
            self._bus.after_writes(self.interrupts[first].acknowledge)
        elif request == STOP:
            self.children[first].stop()
            self._reply(0)
        elif request == FAULT:
            self._fault(first, second, third)

    def _access(self, address: int, value: int | None) -> None:
        for window, physical_start in self.registers:
            if address in window:
                physical = physical_start + address - window.start
                if value is None:
                    self._bus.read(physical, self._reply)
                else:
                    self._bus.write(physical, value)
                return
        self._fault(VM_FAULT, 0, address)

    def _reply(self, value: int) -> None:
        with contextlib.suppress(ConnectionError):  # serve() will notice.
            self.link.send(_WORD.pack(value))

    def _fault(self, label: int, instruction: int, address: int) -> None:
        if not self._running:
            return
        self.stop()
        if not self.on_fault:
            raise SystemExit(f"{self.domain.name} faulted, and has no parent to report it")
        self.on_fault(label, instruction, address)
