"""A project with updates turned on, and a board that runs it."""

import contextlib
import itertools
import socket
import time
from dataclasses import dataclass, replace
from pathlib import Path

from lionpy.commands.deploy.answers import Outcome
from lionpy.commands.deploy.keys import make_key, point_of
from lionpy.commands.deploy.sending import Address, send_update
from lionpy.commands.deploy.update_file import Label, pack_key, pack_update
from lionpy.system.bundle import pack_bundle
from lionpy.system.key_files import public_text
from lionpy.system.system_file import read_system_file
from lionpy.wiring.fixed import Fixed, fixed_digests
from tests.support.harness import PATIENCE_S, Run, write_files

FORWARDS = ["--forward", "0:7100", "--forward", "0:80"]
_versions = itertools.count(1000)


def server(word, before="", after=""):
    """A program that tells each client its word."""
    return f"""
import socket
print("starting {word}")
{before}
listener = socket.socket()
listener.bind(("0.0.0.0", 80))
listener.listen(5)
{after}
while True:
    try:
        peer = listener.accept()[0]
        peer.send(b"{word}")
        peer.close()
    except OSError:
        pass
"""


@dataclass
class Project:
    folder: Path
    key: object
    key_path: Path
    fixed: bytes = b""

    @classmethod
    def make(cls, top, apps, updates="", files=None):
        key, key_path = make_key(top / "private")
        table = f'\n[updates]\nsystem = "shop"\nkey = "{public_text(key)}"\n{updates}\n'
        files = {"system.toml": apps + table, "web/main.py": server("image")} | (files or {})
        project = cls(write_files(top / "shop", files), key, key_path)
        return replace(project, fixed=fixed_digests(project.system()))

    def system(self):
        return read_system_file(self.folder / "system.toml", None)

    def update(self, main, *, key=None, files=None, **changes):
        label = Label("shop", "web", next(_versions), self.fixed, Fixed(0))._replace(**changes)
        bundle = pack_bundle({"main.py": main.encode()} | (files or {}))
        return pack_update(label, bundle, key or self.key)

    def key_update(self, new_key, *, key=None, version=None):
        return pack_key("shop", version or next(_versions), point_of(new_key), key or self.key)


class Board(Run):
    def __init__(self, project, *options):
        super().__init__("run", project.folder, *FORWARDS, *options)
        self.project = project

    @property
    def address(self):
        return Address("127.0.0.1", self.port(7100))

    def send(self, update, on_trial=lambda: None):
        return send_update(self.address, update, on_trial)

    def deploy(self, main, **changes):
        return self.send(self.project.update(main, **changes))

    def word(self):
        """Of the version that answers next."""
        address = ("127.0.0.1", self.port(80))
        # QEMU would wait 6 s to repeat a SYN that came while the app was starting.
        started = time.monotonic()
        while (waited_s := time.monotonic() - started) < PATIENCE_S:
            with contextlib.suppress(OSError), socket.create_connection(address) as peer:
                peer.settimeout(0.05 + waited_s / 2)
                if word := peer.recv(100):
                    return word.decode()
        raise AssertionError("no version answers")


_OBEYS = """
import errno, machine, socket, sys
from lions import update
listener = socket.socket()
listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
listener.bind(("0.0.0.0", 80))
listener.listen(5)
print("starting", WORD)
while True:
    peer = listener.accept()[0]
    try:
        peer.send(WORD.encode())
        line = peer.readline()
    except OSError:
        line = ""
    peer.close()
    exec(line)
"""


def obedient(word):
    """A program that tells each client its word, and runs the line that the client sends."""
    return f"WORD = {word!r}{_OBEYS}"


class Shop(Board):
    """A board whose app `web` is obedient."""

    def install(self, word, **changes):
        update = self.project.update(obedient(word), **changes)
        assert self.send(update).outcome == Outcome.KEPT
        self.starts(word)
        return update

    def starts(self, word):
        assert self.console.expect(r"\bstarting (\w+)\s")[1].decode() == word

    def order(self, line):
        self.word()
        with socket.create_connection(("127.0.0.1", self.port(80)), PATIENCE_S) as peer:
            peer.sendall(f"{line}\n".encode())
            peer.recv(100)
