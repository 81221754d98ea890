"""How long a TLS handshake takes, and the longest that it keeps another task waiting.

Run it as `python -m bench.tls`. Times are by the board's clock, which on seL4 gains 1 ns an
instruction while the board is busy, whatever the host's speed.
"""

import argparse
import socket
import ssl
import statistics
import subprocess
import sys
import threading
from pathlib import Path

from lionpy.places import scratch

HANDSHAKES = 20
KEYS = {
    "P-256": ["ec", "-pkeyopt", "ec_paramgen_curve:P-256"],
    "P-384": ["ec", "-pkeyopt", "ec_paramgen_curve:P-384"],
    "RSA-2048": ["rsa:2048"],
}
# The board always dials, even where it is TLS's server, so that no port need be forwarded.
PROGRAM = """
import asyncio, socket, ssl, time

longest_us = 0

async def watch():
    global longest_us
    while True:
        before = time.ticks_us()
        await asyncio.sleep_ms(0)
        longest_us = max(longest_us, time.ticks_diff(time.ticks_us(), before))

async def main():
    global longest_us
    time.sleep(1)  # The board's clock may be half a second behind the new certificate's start.
    if IS_SERVER:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain("leaf.pem", "leaf.key")
    else:
        context = ssl.create_default_context(cafile="root.pem")
    asyncio.create_task(watch())
    for _ in range(HANDSHAKES):
        plain = socket.socket()
        plain.connect(("10.0.2.2", PORT))
        await asyncio.sleep_ms(0)
        longest_us, started = 0, time.ticks_us()
        secure = context.wrap_socket(plain, IS_SERVER, False, None if IS_SERVER else "bench")
        secure.setblocking(False)
        assert await asyncio.StreamReader(secure).read(2) == b"ok"
        await asyncio.sleep_ms(0)
        print(time.ticks_diff(time.ticks_us(), started), longest_us)
        secure.close()

asyncio.run(main())
"""


def make_certificates(folder: Path, key: list[str]) -> None:
    signed = ["-CA", "root.pem", "-CAkey", "root.key", "-addext", "subjectAltName=DNS:bench"]
    for name, options in (("root", []), ("leaf", signed)):
        command = ["openssl", "req", "-x509", "-nodes", "-newkey", *key, "-subj", f"/CN={name}"]
        command += ["-keyout", f"{name}.key", "-out", f"{name}.pem", *options]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)


def answer(listener: socket.socket, folder: Path, board_is_server: bool) -> None:
    if board_is_server:
        context, name = ssl.create_default_context(cafile=folder / "root.pem"), "bench"
    else:
        context, name = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), None
        context.load_cert_chain(folder / "leaf.pem", folder / "leaf.key")
    context.set_ecdh_curve("X25519")  # as browsers do, whatever the host's openssl.cnf
    for _ in range(HANDSHAKES):
        plain = listener.accept()[0]
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with context.wrap_socket(plain, not board_is_server, server_hostname=name) as secure:
            secure.sendall(b"ok")
            secure.recv(1)


def measure(folder: Path, kernel: str, board_is_server: bool) -> str:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        peer = (listener, folder, board_is_server)
        threading.Thread(target=answer, args=peer, daemon=True).start()
        settings = (listener.getsockname()[1], board_is_server, HANDSHAKES)
        (folder / "board.py").write_text(f"PORT, IS_SERVER, HANDSHAKES = {settings}{PROGRAM}")
        command = [sys.executable, "-m", "lionpy", "run", f"{folder}/board.py", "--kernel", kernel]
        command += ["--qemu", "-icount shift=0,sleep=on"] if kernel == "sel4" else []
        done = subprocess.run(command, input="", capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(done.stdout + done.stderr)
    times_ms = [int(word) / 1000 for word in done.stdout.split()]
    wholes, stalls = times_ms[::2], times_ms[1::2]
    return (
        f"handshake {statistics.median(wholes):.0f} ms, "
        f"longest stall {statistics.median(stalls):.1f} ms (worst {max(stalls):.1f} ms)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernel", default="sel4")
    kernel = parser.parse_args().kernel
    print(f"{kernel}, TLS 1.3; medians of {HANDSHAKES} handshakes")
    for name, key in KEYS.items():
        with scratch() as folder:
            make_certificates(folder, key)
            for side in ("client", "server"):
                print(f"{name} {side}: {measure(folder, kernel, side == 'server')}", flush=True)


if __name__ == "__main__":
    main()
