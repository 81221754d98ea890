"""Redis's GET and SET, over a set of keys in turn. No command is pipelined."""

from collections.abc import Sequence
from typing import NamedTuple

from bench.guest import BenchError, Guest
from bench.loads import Work
from bench.loads.streams import Streams
from bench.workloads import content

PORT = 6379
KEYS = 500
VALUE_BYTES = 64


def _bulk(data: bytes) -> bytes:
    return b"$%d\r\n%b\r\n" % (len(data), data)


class Command(NamedTuple):
    words: Sequence[bytes]
    expected: bytes

    @property
    def request(self) -> bytes:
        return b"*%d\r\n" % len(self.words) + b"".join(map(_bulk, self.words))

    def is_answered(self, reply: bytearray) -> bool:
        if not self.expected.startswith(reply):
            raise BenchError(f"wrong reply: {bytes(reply[:200])!r}")
        return len(reply) == len(self.expected)

    def ends_connection(self, reply: bytearray) -> bool:
        return False


def _commands(seed: str) -> tuple[list[Command], list[Command]]:
    """A SET and a GET of each key. Rows share a server, so each has values of its own."""
    keys = [f"key:{number:012}" for number in range(KEYS)]
    values = {key.encode(): content(seed + key, VALUE_BYTES) for key in keys}
    sets = [Command((b"SET", key, value), b"+OK\r\n") for key, value in values.items()]
    return sets, [Command((b"GET", key), _bulk(value)) for key, value in values.items()]


def _send_each(guest: Guest, commands: Sequence[Command]) -> None:
    load = Streams(guest, PORT, commands, len(commands), connections=10)
    with load.opened:
        left = float(len(commands))
        while left > 0:  # A round ends early on a slow host.
            left -= load.run().operations


class Gets(Streams):
    def __init__(self, guest: Guest, count: int, connections: int) -> None:
        sets, gets = _commands(f"get {connections}")
        _send_each(guest, sets)
        super().__init__(guest, PORT, gets, count, connections=connections)


class Sets(Streams):
    def __init__(self, guest: Guest, count: int, connections: int) -> None:
        sets, self._gets = _commands(f"set {connections}")
        self._sent = 0.0
        super().__init__(guest, PORT, sets, count, connections=connections)

    def run(self) -> Work:
        work = super().run()
        self._sent += work.operations
        return work

    def check(self) -> None:
        _send_each(self.guest, self._gets[: int(self._sent)])
