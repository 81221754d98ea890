"""mbpoll asks a Modbus slave on the board, over --uart, while wrk loads the same app's web server.

Every value is checked. With --kills, the board also restarts its UART's driver at random moments,
and each restart may cost one request.
"""

import argparse
import contextlib
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lionpy.messages import UserError
from lionpy.places import program
from lionpy.testing.board import Board, BoardError

SLAVE = Path(__file__).with_name("modbus_slave")
REGISTERS = 8
REQUESTS_MAX = 60_000  # so that a register can count them, and one argument can list them
REQUESTS_PER_KILL_MIN = 20
TIMEOUT_S = 5  # mbpoll's; it is long, so that a busy host is not taken for a lost request


class Result(NamedTuple):
    requests: int
    right: int
    wrong: int
    lost: int
    lost_unexcused: int  # before the first kill, or after another loss since the last kill
    kills: int
    pages: int
    page_errors: int
    seconds: float

    def passes(self, kills: int) -> bool:
        is_whole = self.right + self.lost == self.requests and self.kills == kills
        is_loaded = self.pages > 0 and self.page_errors == 0
        return is_whole and is_loaded and self.lost_unexcused == 0


def registers_for(count: int) -> list[int]:
    """What the slave answers to its request of that number. See modbus_slave/main.py."""
    return [count, *((count * 40503 + index * 257) % 65536 for index in range(1, REGISTERS))]


def _poll(device: str, requests: int) -> list[list[int]]:
    """mbpoll waits between polls, but not between the slaves of one poll. So ours is repeated."""
    command = [program("mbpoll", package="mbpoll"), "-m", "rtu", "-b", "115200", "-P", "none"]
    command += ["-1", "-0", "-r", "0", "-c", str(REGISTERS), "-t", "4:hex", "-o", str(TIMEOUT_S)]
    command += ["-a", ",".join(["1"] * requests), device]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout
    return [
        [int(value, 16) for value in re.findall(r"^\[\d+\]:\s+0x(\w+)", reply, re.MULTILINE)]
        for reply in output.split("-- Polling slave")[1:]
    ]


def judge(replies: list[list[int]], requests_per_kill: int) -> tuple[int, int, Counter[int]]:
    """Return how many are right and wrong, and how many were lost after each kill."""
    right = wrong = last = unanswered = 0
    lost: Counter[int] = Counter()
    for reply in replies:
        if not reply:
            unanswered += 1  # The slave may or may not have counted it.
            lost[(last + 1) // requests_per_kill] += 1
            continue
        is_right = reply == registers_for(reply[0]) and 1 <= reply[0] - last <= 1 + unanswered
        right, wrong, last, unanswered = right + is_right, wrong + (not is_right), reply[0], 0
    return right, wrong, lost


@contextlib.contextmanager
def _load(url: str, report: list[str]) -> Iterator[None]:
    command = [program("wrk", package="wrk"), "-t1", "-c8", "-d24h", "--timeout", "60s", url]
    with tempfile.TemporaryFile("w+") as output, subprocess.Popen(command, stdout=output) as wrk:
        try:
            yield
        finally:
            wrk.send_signal(signal.SIGINT)
            wrk.wait()
            output.seek(0)
            report.append(output.read())


def exchange(requests: int, kills: int, *options: str, timeout: float = 120) -> Result:
    """`options` are those of `lionpy run`."""
    requests_per_kill = 2 * requests // (2 * kills + 1)  # Half as many follow the last kill.
    report: list[str] = []
    with Board(SLAVE, "--uart", "1=pty", *options, timeout=timeout) as board:
        board.post(f"/kills/{kills}/every/{requests_per_kill}")
        device = re.findall(r"uart1: (\S+)", board.messages)[0]
        with _load(f"{board.url}/page", report):
            board.expect("under load")
            started = time.monotonic()
            replies = _poll(device, requests)
            seconds = time.monotonic() - started
        killed = board.get("/kills").json()["restarts"]
    right, wrong, lost = judge(replies, requests_per_kill)
    pages = sum(map(int, re.findall(r"(\d+) requests in", report[0])))
    complaints = re.findall(r"(?:Socket errors|Non-2xx or 3xx responses):(.*)", report[0])
    errors = sum(map(int, re.findall(r"\d+", "".join(complaints))))
    unexcused = sum(count - (1 <= kill <= killed) for kill, count in lost.items())
    return Result(requests, right, wrong, lost.total(), unexcused, killed, pages, errors, seconds)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.modbus", description=__doc__)
    parser.add_argument("--kernel", default="sel4")
    parser.add_argument("--board", default="qemu_virt_aarch64")
    parser.add_argument("--requests", type=int, default=10_000)
    parser.add_argument("--kills", type=int, default=0)
    options = parser.parse_args()
    if not 1 <= options.requests <= REQUESTS_MAX:
        parser.error(f"ask for 1 to {REQUESTS_MAX:,} requests")
    if not 0 <= options.kills <= options.requests // REQUESTS_PER_KILL_MIN:
        parser.error(f"ask for at most one kill in {REQUESTS_PER_KILL_MIN} requests")
    try:
        target = ["--kernel", options.kernel, "--board", options.board]
        result = exchange(options.requests, options.kills, *target)
    except (BoardError, UserError) as error:
        sys.exit(str(error))
    print(
        f"{result.requests:,} requests in {result.seconds:.0f} s: {result.right:,} right,"
        f" {result.wrong:,} wrong, {result.lost:,} lost\n"
        f"{result.kills:,} kills of the driver;"
        f" {result.lost_unexcused:,} losses beyond one a kill\n"
        f"{result.pages:,} web pages meanwhile, with {result.page_errors:,} errors"
    )
    return 0 if result.passes(options.kills) else 1


if __name__ == "__main__":
    sys.exit(main())
