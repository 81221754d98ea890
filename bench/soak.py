"""A million requests and ten thousand aborted downloads must leave the server as it was."""

import argparse
import json
import re
import socket
import struct
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

PIPELINE = 50
PER_CONNECTION = 1000
PAGE = b"p" * 1024
SETTLING_S = 90
APP = """
import gc, lions.http, lions.net, microdot
app = microdot.Microdot()
app.get("/route")(lambda request: "p" * 1024)
@app.get("/figures")
def figures(request):
    gc.collect()
    return {"heap": gc.mem_alloc()} | app.server.counters() | lions.net.counters()
lions.http.serve(app, static="site")
"""
WATCHED = ("heap", "memory_bytes", "buffered_bytes", "sockets")


def _request(path: str) -> bytes:
    return f"GET {path} HTTP/1.1\r\nHost: board\r\n\r\n".encode()


def _ask(port: int, count: int) -> None:
    """One request in fifty goes to a route."""
    batch = _request("/route") + _request("/page") * (PIPELINE - 1)
    for _ in range(count // PER_CONNECTION):
        with socket.create_connection(("127.0.0.1", port), 60) as client:
            for _ in range(PER_CONNECTION // PIPELINE):
                client.sendall(batch)
                replies = b""
                while replies.count(b"\r\n\r\n" + PAGE) < PIPELINE:
                    if not (more := client.recv(1 << 20)):
                        sys.exit("the server closed a connection")
                    replies += more


def _abort(port: int, count: int) -> None:
    for _ in range(count):
        with socket.create_connection(("127.0.0.1", port), 60) as client:
            client.sendall(_request("/large"))
            if not client.recv(700).startswith(b"HTTP/1.1 200"):
                sys.exit("a download did not begin")
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


def _settled(port: int) -> dict[str, int]:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + SETTLING_S
    while True:
        figures: dict[str, int] = json.load(direct.open(f"http://127.0.0.1:{port}/figures"))
        if (figures["connections"] == 1 and figures["memory_bytes"] < 4096) or (
            time.monotonic() > deadline
        ):
            return figures


def _soak(port: int, requests: int, aborts: int) -> bool:
    _ask(port, PER_CONNECTION)
    _abort(port, 10)
    before = _settled(port)
    _ask(port, requests)
    _abort(port, aborts)
    after = _settled(port)
    print(f"{after['replies'] - before['replies']:,} replies")
    for name in WATCHED:
        print(f"{name}: {before[name]:,} before, {after[name]:,} after")
    # A stale pointer on the stack can keep a few of the last request's objects.
    return all(after[name] <= before[name] + 4096 * (name == "heap") for name in WATCHED)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernel", default="sel4")
    parser.add_argument("--requests", type=int, default=1_000_000)
    parser.add_argument("--aborts", type=int, default=10_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "site").mkdir()
        files = {"main.py": APP.encode(), "site/page": PAGE, "site/large": bytes(2 << 20)}
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        command = [sys.executable, "-m", "lionpy", "run", folder, "--kernel", options.kernel]
        with subprocess.Popen(
            [*command, "--forward", "0:80"], stdin=subprocess.DEVNULL, stderr=subprocess.PIPE
        ) as board:
            try:
                served = (re.search(rb"serving .*:(\d+)/", line) for line in board.stderr or [])
                port = int(next(filter(None, served))[1])
                return 0 if _soak(port, options.requests, options.aborts) else 1
            finally:
                board.terminate()


if __name__ == "__main__":
    sys.exit(main())
