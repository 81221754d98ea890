"""A project with [operator], a board that runs it, and the clients that an operator has."""

import contextlib
import json
import os
import socket
import ssl
import struct
from dataclasses import dataclass
from pathlib import Path

from lionpy.commands.operate.keys import make_operator_key, tls_context
from lionpy.system.key_files import public_text
from tests.support.harness import PATIENCE_S, Run, lionpy, write_files

PORT = 7101
TIMEOUT = ["--timeout", PATIENCE_S]
# As docs/reference/formats.md numbers them.
ASK_STATUS, ASK_LOGS, ASK_SHELL, INPUT, PING = range(1, 6)
HELLO, REFUSAL, PONG, BOARD, DOMAIN, RECORD, CAUGHT_UP, OPENED, OUTPUT, LOST, FOLLOWING = range(
    64, 75
)


@dataclass
class Desk:
    """An operator's own folder of settings, with a key in it."""

    folder: Path
    key: object

    @classmethod
    def make(cls, folder):
        return cls(folder, make_operator_key(folder / "lionpy/operator.key"))

    @property
    def public(self):
        return public_text(self.key)

    @property
    def env(self):
        return {"XDG_CONFIG_HOME": str(self.folder)}

    def lionpy(self, *arguments, **options):
        timeout = TIMEOUT if arguments[0] in ("status", "logs", "shell") else []
        return lionpy(*arguments, *timeout, env=self.env, **options)

    def start(self, *arguments, **options):
        return Run(*arguments, *TIMEOUT, env=os.environ | self.env, **options)

    def status(self, board):
        return json.loads(self.lionpy("status", "--json", board.host).stdout)[0]

    def app(self, board, name):
        report = self.status(board)
        return next(each for each in report["apps"] + report["services"] if each["name"] == name)

    def connect(self, board):
        return Client(board.address, tls_context(self.key))


def make_project(folder, desk, apps, table, files):
    operator = f'\n[operator]\nkeys.alice = "{desk.public}"\n{table}\n'
    return write_files(folder, {"system.toml": apps + operator} | files)


class Board(Run):
    def __init__(self, folder, *options, port=0):
        super().__init__("run", folder, "--forward", f"{port}:{PORT}", *options)

    @property
    def address(self):
        return "127.0.0.1", self.port(PORT)

    @property
    def host(self):
        return f"127.0.0.1:{self.port(PORT)}"

    @property
    def fingerprint(self):
        return self.messages.find(r"the board's key is (SHA256:\S+)\n")[1].decode()


def frame(kind, payload=b""):
    return struct.pack("<HH", kind, len(payload)) + payload


class Client:
    """Speaks the protocol from its description, with none of the command's code."""

    def __init__(self, address, context):
        self.peer = context.wrap_socket(socket.create_connection(address, PATIENCE_S))
        self._stream = self.peer.makefile("rb")

    def send(self, kind, payload=b""):
        self.peer.sendall(frame(kind, payload))

    def receive(self):
        """None at the end of the connection."""
        with contextlib.suppress(ConnectionError, ssl.SSLEOFError):
            if len(header := self._stream.read(4)) == 4:
                kind, size = struct.unpack("<HH", header)
                return kind, self._stream.read(size)
        return None

    def until(self, kind):
        while (found := self.receive())[0] != kind:
            pass
        return found[1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stream.close()
        self.peer.close()
