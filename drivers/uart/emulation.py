"""Leads each serial port in use to the host. The board's file gives it the chardev `uartN`."""

import codecs
import contextlib
import queue
import re
import socket
import warnings
from argparse import Namespace
from collections.abc import Callable, Mapping
from functools import partial

from lionpy.messages import UserError, emit
from lionpy.run.emulation import Emulation
from lionpy.run.launch import Launch
from lionpy.run.qemu import emulator
from lionpy.system.model import System
from lionpy.wiring.graph import Graph

from .adapter import Adapter
from .cable import Cable
from .destinations import Destination
from .device_class import ports_in_use
from .ends import End, Loopback, Pty, TcpClient, TcpServer
from .port_view import PortView

GET_BYTES_MAX = 1024  # so that the escaped text fits one of the panel's messages


def _open_end(destination: Destination, running: contextlib.ExitStack) -> End:
    match destination.kind:
        case "pty":
            return Pty(running)
        case "loopback":
            return Loopback()
        case "listen":
            return TcpServer(destination.place, destination.tcp_port)
        case "connect":
            return TcpClient(destination.place, destination.tcp_port)
        case "adapter":
            return Adapter(destination.place)


def _unescape(text: str) -> bytes:
    try:
        with warnings.catch_warnings(action="error"):
            escaped = text.encode(errors="surrogateescape")
            return codecs.decode(escaped, "unicode_escape").encode("latin-1")
    except (UnicodeError, DeprecationWarning):
        raise UserError(rf'"{text}" has a bad escape; use \r, \n, \t, \\ or \xNN') from None


class Ports(Emulation):
    def __init__(self, system: System, options: Namespace, launch: Launch) -> None:
        super().__init__(system, options, launch)
        self._ends: dict[str, End] = {}
        self._cables: dict[str, Cable] = {}
        self._for_qemu: list[socket.socket] = []
        for port, destination in system.attached.get("uart", {}).items():
            try:
                if destination:
                    self._ends[f"uart{port}"] = _open_end(destination, launch.running)
            except UserError as error:
                raise UserError(f"--uart {port}: {error}") from None

    def _has_chardev(self, name: str) -> bool:
        board = self.system.board
        return f"null,id={name}" in (*emulator(board).arguments, *board.devices[name].qemu)

    def attach(self, graph: Graph) -> None:
        for name in (f"uart{port}" for port in ports_in_use(self.system)):
            if not self._has_chardev(name):
                raise UserError(
                    f"the board's file gives {name} no line under QEMU\n"
                    f'  fix: add "-chardev", "null,id={name}" to its qemu, and lead the UART there'
                )
            near, far = socket.socketpair()
            self._for_qemu.append(far)
            self.launch.files.append(far.fileno())
            for setting in ("backend=socket", f"fd={far.fileno()}"):
                self.launch.arguments += ["-set", f"chardev.{name}.{setting}"]
            view = PortView(graph, name, self.launch.share_memory())
            self._cables[name] = Cable(view, near, partial(self._send_break, name))
        self.has_controls = bool(self._cables)
        # The ptys of `actions` come later, but must outlast QEMU and the cables' last words too.
        self._late_ptys = self.launch.running.enter_context(contextlib.ExitStack())
        for cable in self._cables.values():
            self.launch.running.callback(cable.finish)

    def start(self) -> None:
        for each in self._for_qemu:
            each.close()
        for name, end in self._ends.items():
            self._plug(name, end)

    def _plug(self, name: str, end: End) -> None:
        self._cables[name].plug(end)
        emit(f"{name}: {end.name}")

    def _send_break(self, name: str) -> None:
        with contextlib.suppress(UserError):  # QEMU has gone, which the session reports.
            self.qemu.ask("chardev-send-break", id=name)

    def after_reset(self) -> None:
        for cable in self._cables.values():
            cable.view.clear()

    def inputs(self) -> list[str]:
        return [name + part for name in self._cables for part in ("", ".line")]

    def _cable(self, name: str) -> Cable:
        if name not in self._cables:
            raise UserError(f"no app of this system is granted {name}")
        return self._cables[name]

    def set(self, name: str, value: str) -> bool:
        if not (found := re.fullmatch(r"(uart[0-9]+)(\.line)?", name)):
            return False
        cable = self._cable(found[1])
        if found[2] and value != "break":
            raise UserError(f'{name} can be set only to "break"; the app chooses its settings')
        if not value:
            raise UserError(f"there is nothing to send; write {name}=TEXT")
        try:
            cable.inject(b"" if found[2] else _unescape(value))
        except queue.Full:
            raise UserError(f"{found[1]} has too much input waiting already") from None
        return True

    def get(self, name: str) -> str | None:
        if not (found := re.fullmatch(r"(uart[0-9]+)(\.line|\.errors)?", name)):
            return None
        cable = self._cable(found[1])
        if found[2] == ".line":
            return str(cable.view.line() or "closed")
        if found[2] == ".errors":
            return " ".join(f"{kind}={count}" for kind, count in cable.view.errors().items())
        if cable.end:
            raise UserError(f"what {name} sends goes to {cable.end.name}")
        return cable.take_output(GET_BYTES_MAX).decode("latin-1").encode("unicode_escape").decode()

    def _pty_of(self, port: str) -> str:
        """Return its path. A port that leads nowhere is given one."""
        cable = self._cable(name := f"uart{port}")
        if not cable.end:
            self._plug(name, Pty(self._late_ptys))
        assert cable.end
        if not isinstance(cable.end, Pty):
            raise UserError(f"{name} already leads to {cable.end.name}")
        return cable.end.name

    def actions(self) -> Mapping[str, Callable[..., object]]:
        return {"uart": self._pty_of}
