"""One PD's process: what it is granted, and what it asks of the kernel."""

import contextlib
import functools
import select
import socket
import struct
import subprocess
from collections.abc import Callable
from pathlib import Path

from hosted.launcher.bus import Bus, Interrupt
from hosted.launcher.description import Domain
from lionpy.headers import Header

_LINK, _KERNEL = Header("hosted/runtime/launcher_link.h"), Header("hosted/include/microkit.h")
READ = _LINK.number("REQUEST_READ")
WRITE = _LINK.number("REQUEST_WRITE")
IRQ_ACK = _LINK.number("REQUEST_IRQ_ACK")
STOP = _LINK.number("REQUEST_STOP")
RESTART = _LINK.number("REQUEST_RESTART")
USAGE = _LINK.number("REQUEST_USAGE")
FAULT = _LINK.number("REQUEST_FAULT")
ALL_CHANNELS = _LINK.number("CHANNEL_COUNT")
USER_EXCEPTION = _KERNEL.number("seL4_Fault_UserException")
VM_FAULT = _KERNEL.number("seL4_Fault_VMFault")

_REQUEST = struct.Struct("4Q")
_WORD = struct.Struct("Q")


def message_pair() -> tuple[socket.socket, socket.socket]:
    return socket.socketpair(type=socket.SOCK_SEQPACKET)


def _reply(link: socket.socket, value: int) -> None:
    with contextlib.suppress(OSError):  # The process has gone, and serve() will notice.
        link.send(_WORD.pack(value))


class Links:
    """The launcher's ends of the running processes' sockets."""

    def __init__(self) -> None:
        self.poller = select.epoll()
        self.processes: dict[int, Process] = {}


class Process:
    def __init__(self, domain: Domain, bus: Bus, links: Links, reset_time_ns: int) -> None:
        self.domain = domain
        self.registers: list[tuple[range, int]] = []  # addresses in the PD, and where they start
        self.interrupts: dict[int, Interrupt] = {}
        self.children: dict[int, Process] = {}
        self.on_fault: Callable[[int, int, int], object] | None = None
        self._bus = bus
        self._grants: list[str] = []
        self._files: set[int] = set()
        self._links = links
        self._reset_time_ns = reset_time_ns
        self._running: tuple[subprocess.Popen[bytes], socket.socket] | None = None
        self._reported_ns = 0  # of the running process's time; less what earlier ones left over
        # They are open from now on, because the description's folder is about to go.
        self._programs = {entry: path.open("rb") for entry, path in domain.programs.items()}

    def grant(self, kind: str, file: int, *numbers: int) -> None:
        self._grants.append(",".join([kind, *(f"{number:x}" for number in (file, *numbers))]))
        self._files.add(file)

    def start(self, entry: int | None = None) -> None:
        """`entry` chooses among its programs; the first is its own."""
        self.stop(finish_writes=True)
        program = self._programs.get(entry or 0) or next(iter(self._programs.values()))
        link, far_link = message_pair()
        with far_link:
            own = f"launcher,{far_link.fileno():x},{self._reset_time_ns:x}"
            process = subprocess.Popen(
                [self.domain.name, *self._grants, own],
                executable=f"/proc/self/fd/{program.fileno()}",
                stdin=subprocess.DEVNULL,
                pass_fds={*self._files, far_link.fileno(), program.fileno()},
            )
        link.setblocking(False)
        self._running = process, link
        self._links.processes[link.fileno()] = self
        self._links.poller.register(link, select.EPOLLIN)

    def stop(self, *, finish_writes: bool = False) -> None:
        if self._running:
            process, link = self._running
            self._reported_ns -= self._used_ns()
            process.kill()
            process.wait()
            self._links.poller.unregister(link)
            del self._links.processes[link.fileno()]
            self._running = None
            with link:
                if finish_writes:
                    self._finish_writes(link)

    def _finish_writes(self, link: socket.socket) -> None:
        """On a real bus, a posted write reaches its device even if the writer is then stopped."""
        with contextlib.suppress(BlockingIOError, ConnectionResetError):
            while request := link.recv(_REQUEST.size):
                kind, address, value, size = _REQUEST.unpack(request)
                if kind == WRITE:
                    self._access(link, address, value, size)

    def _used_ns(self) -> int:
        if not self._running:
            return 0
        return int(Path(f"/proc/{self._running[0].pid}/schedstat").read_text().split()[0])

    def take_usage_us(self) -> int:
        fresh_us = (self._used_ns() - self._reported_ns) // 1000
        self._reported_ns += 1000 * fresh_us
        return fresh_us

    def serve(self) -> None:
        """Answer what the PD has asked."""
        try:
            while self._running and (request := self._running[1].recv(_REQUEST.size)):
                self._answer(self._running[1], *_REQUEST.unpack(request))
                if request[0] == READ:  # Nothing can follow it, so save a call.
                    return
        except BlockingIOError:
            return
        except ConnectionResetError:
            pass
        self._fault(USER_EXCEPTION, 0, 0)  # Killed from outside, or ended by a sanitizer.

    def _answer(
        self, link: socket.socket, request: int, first: int, second: int, third: int
    ) -> None:
        if request in (READ, WRITE):
            self._access(link, first, second if request == WRITE else None, third)
        elif request == IRQ_ACK:
            for channel, interrupt in self.interrupts.items():
                if first in (channel, ALL_CHANNELS):
                    self._bus.after_writes(interrupt.acknowledge)
        elif request == STOP:
            self.children[first].stop(finish_writes=True)
            _reply(link, 0)
        elif request == RESTART:
            self.children[first].start(second)
            _reply(link, 0)
        elif request == USAGE:
            _reply(link, self.children[first].take_usage_us())
        elif request == FAULT:
            self._fault(first, second, third)

    def _access(self, link: socket.socket, address: int, value: int | None, size: int) -> None:
        for window, physical_start in self.registers:
            if address in window:
                physical = physical_start + address - window.start
                if value is None:
                    self._bus.read(physical, functools.partial(_reply, link), size)
                else:
                    self._bus.write(physical, value, size)
                return
        self._fault(VM_FAULT, 0, address)

    def _fault(self, label: int, instruction: int, address: int) -> None:
        if not self._running:
            return
        self.stop()
        if not self.on_fault:
            raise SystemExit(f"{self.domain.name} faulted, and has no parent to report it")
        self.on_fault(label, instruction, address)
