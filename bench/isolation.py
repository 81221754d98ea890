"""What each choice of isolation costs, and how long a restart takes, in guest instructions.

The load is one UDP datagram at a time through apps/c-echo, so that no cost is shared by a batch.
"""

import contextlib
import re
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from bench.guest import PATIENCE_S, Guest, Machine
from lionpy.places import ROOT, scratch

DATAGRAM = bytes(1400)
ROUNDS, TRIPS = 5, 200
ALL = '["stack", "ubsan", "cfi"]'
ECHO = f"""
[apps.echo]
source = "{ROOT}/apps/c-echo"
language = "c"
network.forward = ["0:7/udp"]
"""
CHOICES = {
    "the defaults": "",
    "no copier": "network.copier = false",
    **{
        f"services: {each}": f'[services.all]\nharden = ["{each}"]'
        for each in re.findall(r"\w+", ALL)
    },
    "services: all three": f"[services.all]\nharden = {ALL}",
    "services and the app: all three": f"harden = {ALL}\n[services.all]\nharden = {ALL}",
    "priority policy": '[transmit]\npolicy = "priority"',
    "bandwidth policy": 'network.bandwidth = "1Gbit"\n[transmit]\npolicy = "bandwidth"',
}
ADMIN = """
[apps.admin]
source = "."
system = "control"
network = true
disk = { partition = "whole" }
"""
# The app ranks below them all, so it goes on only when the restarted PD waits for work again.
RESTARTS = """
from lions import system, timer
for each in system.domains():
    if each.priority > 200:
        started_ns = timer.time_ns()
        system.restart(each.name)
        print(each.name, timer.time_ns() - started_ns)
print("done")
"""


@contextlib.contextmanager
def _boot(folder: Path, system: str, *options: str) -> Iterator[Guest]:
    (folder / "system.toml").write_text(system)
    command = [sys.executable, "-m", "lionpy", "run", str(folder), "--kernel", "sel4", *options]
    command += ["--qemu", " ".join(Machine().qemu_arguments(folder))]

    def address(*_: int) -> tuple[str, int]:
        if not (found := re.search(r"udp ([\d.]+):(\d+)", (folder / "log").read_text())):
            raise ConnectionRefusedError
        return found[1], int(found[2])

    with (folder / "log").open("w") as log:
        process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log
        )
    try:
        yield Guest(process, folder, address)
    finally:
        process.terminate()
        process.wait()


def instructions_per_trip(lines: str) -> float:
    with (
        scratch() as folder,
        _boot(folder, ECHO + lines) as guest,
        socket.socket(type=socket.SOCK_DGRAM) as client,
    ):
        client.connect(guest.retry(lambda: guest.address(7)))
        client.settimeout(PATIENCE_S)
        counts = []
        for _ in range(ROUNDS):
            before = guest.instructions()
            for _ in range(TRIPS):
                client.send(DATAGRAM)
                assert client.recv(2000) == DATAGRAM
                time.sleep(0.002)  # Else one trip's last interrupt may also serve the next.
            counts.append((guest.instructions() - before) / TRIPS)
        return statistics.median(counts)


def show_restarts() -> None:
    with scratch() as folder, scratch() as elsewhere:
        (folder / "main.py").write_text(f"{RESTARTS}\nimport time; time.sleep(1000)")
        (elsewhere / "disk").write_bytes(bytes(2**20))
        with _boot(folder, ADMIN, "--disk", str(elsewhere / "disk")) as guest:
            for name, count in re.findall(rb"(\w+) (\d+)", guest.expect(rb"(?s).*done")[0]):
                print(f"{int(count):9,} instructions  to restart {name.decode()}")


def main() -> None:
    show_restarts()
    first = None
    for name, lines in CHOICES.items():
        count = instructions_per_trip(lines)
        first = first or count
        print(
            f"{count:9,.0f} instructions  {count / first - 1:+6.1%}  an echo, with {name}",
            flush=True,
        )


if __name__ == "__main__":
    main()
