"""Work that the guest does by itself, asked for on its console."""

import runpy
import time
import types
from pathlib import Path
from typing import Any

from bench import programs
from bench.guest import BenchError, Guest
from bench.loads import Load, Work
from bench.workloads import LARGE_FILE_BYTES, SMALL_FILES, FatDisk
from lionpy.system.values import KIB, MIB

READ_BYTES = 64 * KIB


class Evaluated(Load):
    def __init__(self, guest: Guest) -> None:
        super().__init__(guest)
        if not guest.has_been_typed_to:
            guest.expect(b"=waiting")

    def evaluate(self, expression: str) -> str:
        self.guest.type(expression)
        return self.guest.expect(rb"=(.*?)\r*\n")[1].decode()

    def expect_value(self, expression: str, expected: object) -> None:
        if (value := self.evaluate(expression)) != str(expected):
            raise BenchError(f"{expression} gave {value[:80]}, not {str(expected)[:80]}")


def _digest(pieces: list[bytes]) -> int:
    """As the guest makes it. A sum over every byte would cost more than the reading."""
    return sum(len(piece) + piece[0] + piece[-1] for piece in pieces)


class SmallFiles(Evaluated):
    rounds = 3

    def __init__(self, guest: Guest) -> None:
        super().__init__(guest)
        self._digest = _digest(list(FatDisk().small_files().values()))

    def run(self) -> Work:
        self.expect_value("read_small()", self._digest)
        return Work(SMALL_FILES)


class LargeFile(Evaluated):
    """An operation is a MiB, read from the device."""

    rounds = 3

    def __init__(self, guest: Guest) -> None:
        super().__init__(guest)
        data = FatDisk().large_file()
        starts = range(0, len(data), READ_BYTES)
        self._digest = _digest([data[start : start + READ_BYTES] for start in starts])

    def prepare(self) -> None:
        self.evaluate("empty_cache()")

    def run(self) -> Work:
        self.expect_value("read_large()", self._digest)
        return Work(LARGE_FILE_BYTES / MIB)


def _right_result(benchmark: Path) -> str:
    """As MicroPython's own runner finds it: in a file, or from CPython."""
    if (recorded := benchmark.with_suffix(".py.exp")).exists():
        return recorded.read_text().strip()
    scope: dict[str, Any] = {}
    exec(programs.PERF_BENCH_SET_UP, scope)
    work, result = scope["set_up"](types.SimpleNamespace(**runpy.run_path(str(benchmark))))
    work()
    return str(result()[1])


class PerfBenchmark(Evaluated):
    """The guest times itself: while it is busy, its clock gains 1 ns an instruction."""

    rounds = 1
    warm_up_rounds = 0

    def __init__(self, guest: Guest, benchmark: Path) -> None:
        super().__init__(guest)
        self._benchmark = benchmark

    def prepare(self) -> None:
        self.evaluate(f"load({self._benchmark.stem!r})")

    def run(self) -> Work:
        return Work(1, instructions=int(self.evaluate("run_us()")) * 1000)

    def check(self) -> None:
        self.expect_value("result()[1]", _right_result(self._benchmark))


class Idle(Load):
    """An operation is a second, with a server listening and nobody asking."""

    rounds = 3
    ROUND_S = 1

    def __init__(self, first_visit: Load) -> None:
        super().__init__(first_visit.guest)
        first_visit.opened.close()

    def run(self) -> Work:
        before_s = self.guest.host_time_s()
        time.sleep(self.ROUND_S)
        share = (self.guest.host_time_s() - before_s) / self.ROUND_S
        return Work(self.ROUND_S, note=f"{share:.1%} of a host core")
