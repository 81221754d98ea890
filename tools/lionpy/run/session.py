"""Watches a running system: passes its console on, and acts on the supervisor's reports."""

import contextlib
import ipaddress
import os
import select
import signal
import socket
import string

from lionpy.messages import UserError, emit, say
from lionpy.run.console import Console
from lionpy.run.faults import Symbols
from lionpy.run.forwards import Forwards
from lionpy.run.kernels import Machine
from lionpy.streams import BROKEN_PIPE_STATUS
from lionpy.system.journal import KEEPER, SYSLOG
from lionpy.system.model import System

FAULT_STATUS = 70  # EX_SOFTWARE
HOPELESS_LIVES = 4  # After this many short ones in a row, a service is taken to be broken.
LAST_WORDS_S = 0.2  # After a fault, output may still be on its way through the queues.
LAST_WORK_S = 1.0  # And the board may yet have to write the fault to its disk or its console.


def _text(words: list[int]) -> str:
    packed = b"".join(word.to_bytes(8, "little") for word in words)
    return "".join(filter(str.isprintable, packed.decode(errors="replace")))


class Session:
    def __init__(
        self,
        system: System,
        machine: Machine,
        console: Console,
        forwards: Forwards,
        symbols: Symbols | None = None,
        *,
        board_tells_faults: bool = False,
    ) -> None:
        self._board_tells_faults = board_tells_faults  # on its console, as a built image does
        self._machine = machine
        self._qemu = machine.qemu
        self._console = console
        self._forwards = forwards
        self._board_reads = any(app.reads_console for app in system.apps)
        self._running_apps = {app.name for app in system.apps}
        self._apps = set(self._running_apps)
        self._symbols = symbols
        self._choices: dict[str, int] = {}  # which of its programs a PD runs, if not its first
        self._endings: dict[str, int | str] = {}  # each PD's last status, or its fault
        self._status = 0
        self._fault: str | None = None
        self._partial_report = b""

    def run(self) -> int:
        """Return the tool's exit status."""
        os.set_blocking(self._qemu.control, False)
        files = [self._qemu.control, self._qemu.console_output, self._console.left]
        files += self._machine.errors.values()
        # A signal that came just before select() would otherwise not end it.
        signalled, on_signal = os.pipe2(os.O_NONBLOCK)
        signal.set_wakeup_fd(on_signal)
        files.append(signalled)
        while self._running_apps and not self._fault:
            ready = select.select(files, [], [])[0]
            if self._console.left in ready:
                return self._status_of_output()
            self._pass_output(ready)
        # An app exits only when its output has left the UART, so that is all here by now.
        files = [self._qemu.console_output, *self._machine.errors.values()]
        wait_s = LAST_WORK_S if self._board_tells_faults or KEEPER in self._apps else LAST_WORDS_S
        for _ in range(1000):
            if not (ready := select.select(files, [], [], wait_s if self._fault else 0)[0]):
                break
            self._pass_output(ready)
        self._console.flush()
        if self._fault:
            if not self._board_tells_faults:
                say(self._fault)
            return FAULT_STATUS
        return self._status or self._status_of_output()

    def _status_of_output(self) -> int:
        if (failure := self._console.failure) and not isinstance(failure, BrokenPipeError):
            raise UserError(f"the app's output could not be written: {failure.strerror}")
        return BROKEN_PIPE_STATUS if failure else 0

    def _pass_output(self, ready: list[int]) -> None:
        has_output = self._qemu.console_output in ready
        output = os.read(self._qemu.console_output, 65536) if has_output else b""
        # Reports first: an app that prints "ready" after it listens must then be reachable.
        self._take_reports()
        self._console.show(output)
        for name, file in self._machine.errors.items():
            if file in ready:
                if not (text := os.read(file, 65536)):
                    self._console.flush()
                    raise UserError(f"{name} stopped while the system was running")
                emit(text.decode(errors="replace").rstrip("\n"))

    def _take_reports(self) -> None:
        with contextlib.suppress(BlockingIOError):
            self._partial_report += os.read(self._qemu.control, 65536)
        *lines, self._partial_report = self._partial_report.split(b"\n")
        for line in lines:
            name, kind, *hexadecimal = [*line.decode().split(), "0", "0"]
            handle = getattr(self, f"_on_{kind.replace('-', '_')}", None)
            if not handle or "".join(hexadecimal).strip(string.hexdigits):
                continue  # A reset has cut a report short, or a card's image is of another release.
            # An app can send any words under its own name, so none may be too few or too large.
            handle(name, [int(word, 16) for word in hexadecimal])

    def _on_ready(self, name: str, _: list[int]) -> None:
        """Setting a UART up empties it, so input must wait until that is done."""
        if name == "serial_driver":
            self._console.start_typing(self._qemu.console_input if self._board_reads else None)

    def _at(self, name: str, address: int) -> str:
        choice = self._choices.get(name, 0)
        return f"{address:#x}" + (
            self._symbols.describe(name, choice, address) if self._symbols else ""
        )

    def _note_fault(self, name: str, cause: str) -> None:
        self._endings[name] = f'protection domain "{name}" faulted: {cause}'

    def _on_exit(self, name: str, words: list[int]) -> None:
        self._endings[name] = words[0] & 0xFF

    def _on_panic(self, name: str, words: list[int]) -> None:
        self._note_fault(name, _text(words))

    def _on_memory_fault(self, name: str, words: list[int]) -> None:
        culprit = f"by the instruction at {self._at(name, words[0])}"
        self._note_fault(name, f"bad memory access at {words[1]:#x}, {culprit}")

    def _on_fault(self, name: str, words: list[int]) -> None:
        cause = f"trap at {self._at(name, words[0])}" if words[0] else "its process ended"
        self._note_fault(name, cause)

    def _on_watchdog(self, name: str, words: list[int]) -> None:
        place = f", at {self._at(name, words[0])}" if words[0] else ""
        self._note_fault(name, f"it missed its watchdog{place}")

    def _tell_of_end(self, name: str, sequel: str = "") -> None:
        ending = self._endings[name]
        if ending == 0 or not self._board_tells_faults:
            what = ending if isinstance(ending, str) else f"{name} ended with status {ending}"
            say(what + sequel)

    def _on_halted(self, name: str, _: list[int]) -> None:
        """This, or `restarting`, follows each report of an end."""
        if isinstance(ending := self._endings[name], str):
            self._fault = self._fault or ending
            return
        self._running_apps.discard(name)
        self._status = self._status or ending
        if self._running_apps and (ending or name not in (KEEPER, SYSLOG)):
            self._tell_of_end(name)

    def _on_restarting(self, name: str, words: list[int]) -> None:
        if name not in self._apps and words[1] >= HOPELESS_LIVES:
            self._on_halted(name, words)
            return
        delay = f" in {words[0] / 1e9:g} s" if words[0] else ""
        self._tell_of_end(name, f"; restarting it{delay}")

    def _on_ordered(self, name: str, words: list[int]) -> None:
        is_swap = self._symbols and words[1] != self._choices.get(name, 0)
        new = f" as {self._symbols.programs[name][words[1]]}" if self._symbols and is_swap else ""
        say(f"restarting {name}{new}, on request" + (f", from {words[0]:#x}" if words[0] else ""))
        self._choices[name] = words[1]
        if name in self._apps:
            self._running_apps.add(name)

    def _on_notice(self, name: str, words: list[int]) -> None:
        say(f"{name}: {_text(words)}")

    def _on_address(self, name: str, words: list[int]) -> None:
        if address := words[0] & 0xFFFFFFFF:
            self._forwards.note_address(self._qemu, name, str(ipaddress.IPv4Address(address)))

    def _on_no_address(self, name: str, words: list[int]) -> None:
        cause = "no DHCP server has answered" if words[0] else "the link is down"
        say(f"{name} has no network address yet: {cause}")

    def _on_listen(self, name: str, words: list[int]) -> None:
        protocol = "tcp" if words[0] == socket.IPPROTO_TCP else "udp"
        self._forwards.note_listener(self._qemu, name, protocol, words[1])
