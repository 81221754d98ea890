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
from typing import Any

from lionpy.messages import UserError

MESSAGE_BYTES_MAX = 8192
PATIENCE_S = 30


def _name(pid: int | str) -> str:
    return f"lionpy-panel-{os.getuid()}-{pid}"


def _is_ours(peer: socket.socket) -> bool:
    _, user, _ = struct.unpack("3i", peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    return bool(user == os.getuid())


def _answer(peer: socket.socket, actions: dict[str, Callable[..., object]]) -> None:
    peer.settimeout(PATIENCE_S)
    action, *arguments = json.loads(peer.recv(MESSAGE_BYTES_MAX))
    try:
        reply = {"result": actions[action](*arguments)}
    except UserError as error:
        reply = {"error": str(error)[:1000]}
    peer.send(json.dumps(reply).encode())


@contextlib.contextmanager
def serve_panel(**actions: Callable[..., object]) -> Iterator[None]:
    def serve() -> None:
        with contextlib.suppress(OSError):  # which is how it is told to end
            while peer := listener.accept()[0]:
                with peer, contextlib.suppress(OSError, ValueError, LookupError, TypeError):
                    if _is_ours(peer):
                        _answer(peer, actions)

    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(f"\0{_name(os.getpid())}")
        listener.listen()
        threading.Thread(target=serve, daemon=True).start()
        try:
            yield
        finally:
            listener.shutdown(socket.SHUT_RDWR)


def _only_board() -> int:
    sockets = Path("/proc/net/unix").read_text(errors="replace")
    pids = sorted({int(pid) for pid in re.findall(f"@{_name('([0-9]+)')}$", sockets, re.MULTILINE)})
    if not pids:
        raise UserError("no board with chips, pins or a display is running")
    if len(pids) > 1:
        raise UserError(f"several boards are running; add --pid and one of: {str(pids)[1:-1]}")
    return pids[0]


def ask_board(pid: int | None, action: str, *arguments: str) -> Any:
    pid = pid or _only_board()
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as peer:
        peer.settimeout(PATIENCE_S)
        if peer.connect_ex(f"\0{_name(pid)}") != 0 or not _is_ours(peer):
            raise UserError(f"process {pid} is not running a board with chips, pins or a display")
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
