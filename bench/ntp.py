"""How closely NTP sets the clock and keeps it, on seL4.

Run it as `python -m bench.ntp`. The board answers each datagram with its time, which the host
compares with the server's at the middle of the quickest of 30 round trips.
"""

import socket
import statistics
import time
from collections.abc import Callable
from pathlib import Path

from bench.time_servers import Chrony, ScriptedServer
from lionpy.places import scratch
from lionpy.testing.board import Board

PROBES = 30
READINGS = 20
SETTLING_S = 35
DRIFT_PPM = 200
SYSTEM = """
[apps.clock]
source = "clock"
set_time = true
network = { forward = ["0:7001/udp"] }
"""
PROGRAM = """
import asyncio, machine, ntptime, socket, time
from lions import ntp
from lions._wait import readable

async def main():
    ntptime.host, ntptime.port = "10.0.2.2", PORT
    clock = ntp.Keeper(f"10.0.2.2:{PORT}", interval_s=16)
    probe = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    probe.bind(("0.0.0.0", 7001))
    while True:
        await readable(probe)
        order, host = probe.recvfrom(8)
        if order == b"set":
            machine.RTC().datetime((2001, 1, 1, 0, 0, 0, 0, 0))
            ntptime.settime()
        elif order == b"keep":
            asyncio.create_task(clock.run())
        probe.sendto(b"%d %f" % (time.time_ns(), clock.drift_ppm), host)

asyncio.run(main())
"""


def _ask(probe: socket.socket, order: bytes) -> list[bytes]:
    probe.send(order)
    return probe.recv(99).split()


def _error_ms(probe: socket.socket, true_ns: Callable[[], int]) -> tuple[float, float]:
    """With half the round trip, which bounds the measurement's own error."""
    trips = []
    for _ in range(PROBES):
        before_ns, board_ns, after_ns = true_ns(), int(_ask(probe, b"now")[0]), true_ns()
        trips.append((after_ns - before_ns, board_ns - (before_ns + after_ns) // 2))
    trip_ns, error_ns = min(trips)
    return abs(error_ns) / 1e6, trip_ns / 2e6


def _show(what: str, readings: list[tuple[float, float]]) -> None:
    errors, doubts = zip(*readings, strict=True)
    figures = f"median {statistics.median(errors):.2f} ms, worst {max(errors):.2f} ms"
    print(f"{what}: {figures}, measured to within {statistics.median(doubts):.2f} ms", flush=True)


def _measure(folder: Path, name: str, port: int, true_ns: Callable[[], int]) -> None:
    (folder / "clock").mkdir(exist_ok=True)
    (folder / "clock/main.py").write_text(f"PORT = {port}{PROGRAM}")
    (folder / "system.toml").write_text(SYSTEM)
    with (
        Board(folder, "--kernel", "sel4", timeout=900) as board,
        socket.socket(type=socket.SOCK_DGRAM) as probe,
    ):
        probe.connect(("127.0.0.1", board.port(7001, "udp")))
        probe.settimeout(30)
        readings = []
        for _ in range(READINGS):
            _ask(probe, b"set")
            readings.append(_error_ms(probe, true_ns))
        _show(f"settime(), {name}", readings)
        _ask(probe, b"keep")
        time.sleep(SETTLING_S)
        readings = []
        for _ in range(READINGS):
            time.sleep(2)
            readings.append(_error_ms(probe, true_ns))
        _show(f"Keeper, {name}", readings)
        print(f"  It found a drift of {float(_ask(probe, b'now')[1]):.1f} ppm.")


def main() -> None:
    with scratch() as folder:
        with Chrony(folder) as chrony:
            _measure(folder, "chronyd", chrony.port, time.time_ns)
        with ScriptedServer(ppm=DRIFT_PPM) as fast:
            _measure(folder, f"a server {DRIFT_PPM} ppm fast", fast.port, fast.time_ns)


if __name__ == "__main__":
    main()
