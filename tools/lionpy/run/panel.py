"""`lionpy set`, `get` and `screenshot`: how they reach a board that another lionpy is running.

That one listens on an abstract socket, which leaves no file behind, and serves only its own user.
"""

import contextlib
import json
import os
import re
import socket
import struct
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from lionpy.classes import blaming_own_classes
from lionpy.messages import UserError

MESSAGE_BYTES_MAX = 8192
PATIENCE_S = 30


class Panel(NamedTuple):
    """What a socket's name says. Containers may share a network, and each have the same pid."""

    pid: int
    pid_namespace: int
    has_peripherals: int

    @property
    def address(self) -> str:
        return "\0" + _name(*self)


def _name(*fields: object) -> str:
    return "-".join(map(str, ["lionpy-panel", os.getuid(), *fields]))


def _pid_namespace() -> int:
    return os.stat("/proc/self/ns/pid").st_ino


def _is_ours(peer: socket.socket) -> bool:
    _, user, _ = struct.unpack("3i", peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    return bool(user == os.getuid())


def _answer(peer: socket.socket, actions: dict[str, Callable[..., object]]) -> None:
    peer.settimeout(PATIENCE_S)
    request = peer.recv(MESSAGE_BYTES_MAX)
    try:
        action, *arguments = json.loads(request)
        if action not in actions:
            raise UserError(f'this board has nothing that answers "{action}"')
        with blaming_own_classes():
            reply = json.dumps({"result": actions[action](*arguments)})
    except UserError as error:
        reply = json.dumps({"error": str(error)[:1000]})
    except (Exception, SystemExit) as error:  # The caller must hear of it, and the next be served.
        cause = f"the request failed with {type(error).__name__}: {error}"
        reply = json.dumps({"error": cause[:1000]})
    peer.send(reply.encode())


@contextlib.contextmanager
def serve_panel(
    actions: dict[str, Callable[..., object]], *, has_peripherals: bool
) -> Iterator[None]:
    def serve() -> None:
        with contextlib.suppress(OSError):  # which is how it is told to end
            while peer := listener.accept()[0]:
                with peer, contextlib.suppress(OSError):  # The caller has gone.
                    if _is_ours(peer):
                        _answer(peer, actions)

    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(Panel(os.getpid(), _pid_namespace(), int(has_peripherals)).address)
        listener.listen()
        threading.Thread(target=serve, daemon=True).start()
        try:
            yield
        finally:
            listener.shutdown(socket.SHUT_RDWR)


def _choose_panel(pid: int | None) -> Panel:
    """One in this container comes before others, and one with peripherals before one without."""
    sockets = Path("/proc/net/unix").read_text(errors="replace")
    names = re.findall(f"@{_name(*['([0-9]+)'] * len(Panel._fields))}$", sockets, re.MULTILINE)
    panels = sorted({Panel(*map(int, name)) for name in names})
    panels = [each for each in panels if not pid or each.pid == pid]
    panels = [each for each in panels if each.pid_namespace == _pid_namespace()] or panels
    panels = [each for each in panels if each.has_peripherals] or panels
    if not panels:
        raise UserError(f"process {pid} is not running a board" if pid else "no board is running")
    if len(panels) > 1:
        pids = ", ".join(str(each.pid) for each in panels)
        raise UserError(f"several boards are running; add --pid and one of: {pids}")
    return panels[0]


def ask_board(pid: int | None, action: str, *arguments: str) -> Any:
    panel = _choose_panel(pid)
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as peer:
        peer.settimeout(PATIENCE_S)
        if peer.connect_ex(panel.address) != 0 or not _is_ours(peer):
            raise UserError(f"process {panel.pid} is not running a board")
        peer.send(json.dumps([action, *arguments]).encode())
        reply = json.loads(peer.recv(MESSAGE_BYTES_MAX) or '{"error": "the board did not answer"}')
    if "error" in reply:
        raise UserError(reply["error"])
    return reply["result"]


def set_inputs(pid: int | None, assignments: list[str]) -> None:
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise UserError(f'"{assignment}" sets nothing; write NAME=VALUE, such as tmp105=25.5')
        ask_board(pid, "set", name, value)
