"""A running guest of either side: its addresses, its console and its count of instructions."""

import json
import os
import re
import select
import socket
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

PATIENCE_S = 120

Address = tuple[str, int]
T = TypeVar("T")


class BenchError(Exception):
    """A guest gave a wrong reply, or none. The row shows this in place of a figure."""


@dataclass(frozen=True)
class Machine:
    """What is the same for both sides."""

    on_tap: bool = False
    offloads: bool = False
    cores: int = 1
    counted: bool = True  # Counting runs all of a guest's cores on one thread of the host.

    def netdev(self, side: str) -> str:
        header = "on" if self.offloads else "off"  # Every offload needs virtio's header.
        return f"tap,ifname={side},script=no,downscript=no,vnet_hdr={header}"

    def qemu_arguments(self, folder: Path) -> list[str]:
        counting = ["-icount", "shift=0,sleep=on"] if self.counted else []
        return [*counting, "-qmp", f"unix:{folder}/qmp,server=on,wait=off"]


class Guest:
    """The process's standard output is the console, and its standard error is `folder`/log."""

    def __init__(
        self,
        process: subprocess.Popen[bytes],
        folder: Path,
        address: Callable[[int, int], Address],
    ) -> None:
        assert process.stdin and process.stdout
        self.process = process
        self.folder = folder
        self.started = time.monotonic()
        self.has_been_typed_to = False
        self._address = address
        self._input, self._output = process.stdin.fileno(), process.stdout.fileno()
        self._unread = b""
        self._monitor: socket.socket | None = None

    def address(self, port: int, app: int = 0) -> Address:
        return self._address(port, app)

    def log(self) -> str:
        return (self.folder / "log").read_text(errors="replace")

    def _take_output(self, wait_s: float) -> None:
        if select.select([self._output], [], [], wait_s)[0]:
            self._unread += os.read(self._output, 65536)
        if b"Traceback" in self._unread or self.process.poll() is not None:
            time.sleep(0.5)  # for the rest of what it has to say
            if select.select([self._output], [], [], 0)[0]:
                self._unread += os.read(self._output, 65536)
            said = (self.log() + self._unread.decode(errors="replace")).strip()
            # Linux panics when its program ends, and stamps each of those lines with a time.
            lines = [line for line in said.splitlines() if line.strip() and line[0] != "["]
            raise BenchError(f"stopped: {lines[-1] if lines else said[-200:]}")

    def retry(self, attempt: Callable[[], T]) -> T:
        """Until it raises no OSError, as while the guest boots."""
        deadline = time.monotonic() + PATIENCE_S
        while True:
            try:
                return attempt()
            except OSError as error:
                self._take_output(0.01)
                if "compiling" in self.log()[-100:]:
                    deadline = time.monotonic() + PATIENCE_S
                elif time.monotonic() > deadline:
                    raise BenchError(f"no answer in {PATIENCE_S} s: {error}") from None

    def expect(self, pattern: bytes) -> re.Match[bytes]:
        def find() -> re.Match[bytes]:
            if not (match := re.search(pattern, self._unread)):
                raise TimeoutError(f"the console ends with {self._unread[-100:]!r}")
            self._unread = self._unread[match.end() :]
            return match

        return self.retry(find)

    def type(self, line: str) -> None:
        self.has_been_typed_to = True
        os.write(self._input, f"{line}\n".encode())

    def _ask(self, command: str) -> Any:
        if not self._monitor:
            self._monitor = monitor = socket.socket(socket.AF_UNIX)
            self.retry(lambda: monitor.connect(str(self.folder / "qmp")))
            self._replies = monitor.makefile("rb")
            self._ask("qmp_capabilities")
        self._monitor.sendall(json.dumps({"execute": command}).encode())
        for reply in map(json.loads, self._replies):
            if "return" in reply:
                return reply["return"]
        raise BenchError("QEMU stopped")

    def instructions(self) -> int:
        """Since reset, on all cores."""
        return int(self._ask("query-replay")["icount"])

    def host_time_s(self) -> float:
        return _busy_s(self.process.pid)


def _busy_s(pid: int) -> float:
    """The processor time of a process, its threads and its descendants."""
    threads = list(Path(f"/proc/{pid}/task").iterdir())
    own = sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9
    children = [child for thread in threads for child in (thread / "children").read_text().split()]
    return own + sum(_busy_s(int(child)) for child in children)
