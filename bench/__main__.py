"""Request rate, transfer rate, idle load and start-up time, by the host's clock."""

import argparse
import contextlib
import os
import re
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from lionpy.places import ROOT, scratch

ROUNDS = 5
ROUND_S = 2
IDLE_S = 20
FILE_BYTES = 10_000_000


class Board(NamedTuple):
    pid: int
    port: int


@contextlib.contextmanager
def boot(*arguments: object) -> Iterator[Board]:
    command = [sys.executable, "-m", "lionpy", *map(str, arguments)]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=subprocess.PIPE) as tool:
        try:
            said = b""
            for line in tool.stderr or []:
                said += line
                if serving := re.search(rb"serving http://.*:(\d+)/", line):
                    yield Board(tool.pid, int(serving[1]))
                    return
            raise SystemExit(said.decode())
        finally:
            tool.terminate()


def get(board: Board, path: str, ending: bytes) -> None:
    with socket.create_connection(("127.0.0.1", board.port), timeout=30) as connection:
        connection.sendall(f"GET {path} HTTP/1.1\r\nHost: board\r\n\r\n".encode())
        reply = connection.makefile("rb").read()
    if b" 200 " not in reply[:16] or not reply.endswith(ending):
        raise SystemExit(f"wrong reply: {reply[:200]!r}")


def rate(action: Callable[[], None]) -> float:
    started, count = time.monotonic(), 0
    while (elapsed := time.monotonic() - started) < ROUND_S:
        action()
        count += 1
    return count / elapsed


def busy_s(pid: int) -> float:
    """The processor time of a process, its threads and its descendants."""
    threads = list(Path(f"/proc/{pid}/task").iterdir())
    own = sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9
    children = [child for thread in threads for child in (thread / "children").read_text().split()]
    return own + sum(busy_s(int(child)) for child in children)


def show(what: str, unit: str, measure: Callable[[], float]) -> None:
    figures = [measure() for _ in range(ROUNDS)]
    spread = f"{min(figures):.4g} to {max(figures):.4g}"
    print(f"{what}: {statistics.median(figures):.4g} {unit} ({spread})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernel", default="sel4")
    kernel = ("--kernel", parser.parse_args().kernel)
    demonstration = ("run", ROOT / "systems/webserver", "--forward", "0:80", *kernel)
    print(f"{kernel[1]}, {os.cpu_count()} host cores; median and range of {ROUNDS} rounds")

    with boot("run", ROOT / "apps/hello", "--forward", "0:80", *kernel) as board:
        show("Microdot route", "replies/s", lambda: rate(lambda: get(board, "/", b"lionpy\n")))

    with scratch() as folder:
        (folder / "file").write_bytes(data := os.urandom(FILE_BYTES))
        with boot("serve", folder, "--port", 0, *kernel) as board:
            megabytes = FILE_BYTES / 1e6
            show("Large file", "MB/s", lambda: rate(lambda: get(board, "/file", data)) * megabytes)

    with boot(*demonstration) as board:

        def idle_percent() -> float:
            before = busy_s(board.pid)
            time.sleep(IDLE_S / ROUNDS)
            return (busy_s(board.pid) - before) / (IDLE_S / ROUNDS) * 100

        show("Idle, with QEMU and the tool", "% of a core", idle_percent)

    def first_page_s() -> float:
        started = time.monotonic()
        with boot(*demonstration) as board:
            get(board, "/", b"</html>\n")
            return time.monotonic() - started

    show("Command to first page", "s", first_page_s)


main()
