"""The real iperf3 client. It counts the bytes that arrive, and does not compare them."""

import json
import subprocess
import time

from bench.guest import PATIENCE_S, BenchError, Guest
from bench.loads import Load, Work
from lionpy.places import program
from lionpy.system.values import MIB

PORT = 5201
# The start of a test must hardly count. docs/internals/benchmark.md says why one is a time.
INWARD_ROUND, OUTWARD_ROUND = "--bytes=256M", "--time=5"
REST_S = 0.5


class Transfer(Load):
    """An operation is a MiB received."""

    rounds = 3

    def __init__(self, guest: Guest, *, from_guest: bool) -> None:
        super().__init__(guest)
        host, port = guest.address(PORT)
        self._command = [program("iperf3", package="iperf3"), "--json", "--connect-timeout", "1000"]
        self._command += ["--client", host, "--port", str(port)]
        self._command += ["--reverse", OUTWARD_ROUND] if from_guest else [INWARD_ROUND]

    def prepare(self) -> None:
        time.sleep(REST_S)  # After a test, the server closes its listener and makes another.

    def run(self) -> Work:
        return self.guest.retry(self._transfer)

    def _transfer(self) -> Work:
        try:
            done = subprocess.run(self._command, capture_output=True, timeout=PATIENCE_S)
        except subprocess.TimeoutExpired:
            raise BenchError("iperf3 did not end") from None
        if error := (report := json.loads(done.stdout)).get("error"):
            is_early = error.startswith(("unable to connect", "the server is busy"))
            raise (ConnectionError if is_early else BenchError)(f"iperf3: {error}")
        return Work(report["end"]["sum_received"]["bytes"] / MIB)
