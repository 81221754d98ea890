"""NTP servers on the host's loopback: the real chronyd, and one that does as it is told."""

import functools
import getpass
import socket
import struct
import subprocess
import threading
import time
from pathlib import Path
from typing import Self

from lionpy.messages import UserError
from lionpy.places import cache, locked, scratch

FROM_1900_TO_1970_S = 2_208_988_800
PATIENCE_S = 90


@functools.cache
def chronyd() -> Path:
    """Unpacked, since to install the package would remove the machine's own time daemon."""
    tree = cache("packages") / "chrony"
    with locked(tree.parent), scratch() as work:
        if not tree.is_dir():
            done = subprocess.run(["apt-get", "download", "chrony"], cwd=work, capture_output=True)
            if done.returncode != 0:
                raise UserError(f"apt cannot download chrony: {done.stderr.decode().strip()}")
            subprocess.run(["dpkg-deb", "-x", *work.glob("*.deb"), work / "tree"], check=True)
            (work / "tree").rename(tree)
    return tree / "usr/sbin/chronyd"


def _bound_socket() -> socket.socket:
    server = socket.socket(type=socket.SOCK_DGRAM)
    server.bind(("127.0.0.1", 0))
    return server


class Chrony:
    """It serves the host's time. With -x, it never touches the host's clock."""

    def __init__(self, folder: Path, settings: str = "local stratum 3") -> None:
        with _bound_socket() as unused:
            self.port = unused.getsockname()[1]
        self._file = folder / "chrony.conf"
        self._file.write_text(
            f"port {self.port}\nbindaddress 127.0.0.1\nallow 127.0.0.1\ncmdport 0\n"
            f"bindcmdaddress /\npidfile {folder}/chrony.pid\n{settings}\n"
        )

    def __enter__(self) -> Self:
        options = [
            "-x",
            "-d",
            "-L",
            "2",
            "-4",
            "-U",
            "-u",
            getpass.getuser(),
            "-f",
            str(self._file),
        ]
        self._process = subprocess.Popen([chronyd(), *options])
        try:
            self._wait_for_an_answer()
        except BaseException:
            self.__exit__()
            raise
        return self

    def _wait_for_an_answer(self) -> None:
        """It says nothing once it listens."""
        with _bound_socket() as client:
            client.settimeout(0.1)
            for _ in range(10 * PATIENCE_S):
                client.sendto(b"\x23" + bytes(46) + b"\1", ("127.0.0.1", self.port))
                try:
                    client.recv(48)
                    return
                except TimeoutError:
                    continue
        raise UserError("chronyd never answered")

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()


def stamp(unix_ns: int) -> bytes:
    return struct.pack("!Q", ((unix_ns << 32) // 10**9 + (FROM_1900_TO_1970_S << 32)) % 2**64)


def answer_to(request: bytes, received_ns: int, sent_ns: int, kiss: bytes = b"") -> bytes:
    head = bytes([0x24, 0 if kiss else 2]) + bytes(10) + (kiss or b"GPS\0") + bytes(8)
    return head + request[40:48] + stamp(received_ns) + stamp(sent_ns)


class ScriptedServer:
    """Its clock is the host's, plus `offset_ns`, and gains `ppm`. With `kiss`, it refuses."""

    def __init__(self, offset_ns: int = 0, ppm: int = 0, kiss: bytes = b"") -> None:
        self.offset_ns, self.kiss, self.requests = offset_ns, kiss, 0
        self._ppm = ppm
        self._start_ns, self._start_count_ns = time.time_ns(), time.monotonic_ns()
        self._socket = _bound_socket()
        self.port = self._socket.getsockname()[1]
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def time_ns(self) -> int:
        span_ns = time.monotonic_ns() - self._start_count_ns
        return self._start_ns + self.offset_ns + span_ns + span_ns * self._ppm // 10**6

    def _serve(self) -> None:
        while (asked := self._socket.recvfrom(100))[0]:
            now_ns = self.time_ns()
            self.requests += 1
            self._socket.sendto(answer_to(asked[0], now_ns, now_ns, self.kiss), asked[1])

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.sendto(b"", self._socket.getsockname())
        self._thread.join()
        self._socket.close()
