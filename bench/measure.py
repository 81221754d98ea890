"""Runs a load on the two sides in turn, and makes figures of the rounds."""

import contextlib
import signal
import statistics
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from bench.guest import BenchError, Guest
from bench.loads import Load, Work

LATENCIES_FOR_P99 = 100


@dataclass
class Figure:
    """One side's result for one row."""

    value: float | None = None  # the row's main measure; as a rule, instructions an operation
    spread: float | None = None  # the range of the rounds, as a share of the value
    per_s: float | None = None
    p99_ms: float | None = None
    operations: float = 0
    note: str = ""
    failure: str = ""


class Round(NamedTuple):
    work: Work
    instructions: int
    seconds: float


@dataclass
class _Attempt:
    load: Load | None = None
    rounds: list[Round] = field(default_factory=list)
    failure: str = ""

    @contextlib.contextmanager
    def noting_failure(self) -> Iterator[None]:
        try:
            yield
        except (BenchError, OSError) as error:
            self.failure = str(error)


def _run_round(load: Load, *, start_profile: bool = False) -> Round:
    load.prepare()
    if start_profile:
        _start_profile_afresh(load.guest)
    before, started = load.guest.instructions(), time.perf_counter()
    work = load.run()
    seconds = time.perf_counter() - started
    instructions = load.guest.instructions() - before
    load.check()
    return Round(work, work.instructions or instructions, seconds)


def summarise(rounds: list[Round], *, counted: bool = True) -> Figure:
    """Medians, so that a round in which the host was busy elsewhere does not count."""
    figure = Figure(operations=sum(each.work.operations for each in rounds))
    figure.note = rounds[-1].work.note
    figure.per_s = statistics.median(each.work.operations / each.seconds for each in rounds)
    costs = [each.instructions / each.work.operations for each in rounds if each.work.operations]
    if counted and costs:
        figure.value = statistics.median(costs)
        figure.spread = (max(costs) - min(costs)) / (figure.value or 1) if len(costs) > 1 else None
    latencies = sorted(latency for each in rounds for latency in each.work.latencies_s)
    if len(latencies) >= LATENCIES_FOR_P99:
        figure.p99_ms = latencies[len(latencies) * 99 // 100] * 1000
    return figure


def _start_profile_afresh(guest: Guest) -> None:
    def confirm() -> None:
        if "starts afresh" not in guest.log():
            raise TimeoutError("the profiler did not answer")

    guest.process.send_signal(signal.SIGUSR1)
    guest.retry(confirm)


def measure(
    make_load: Callable[[Guest], Load],
    guests: Mapping[str, Guest],
    *,
    counted: bool,
    profiled: Guest | None,
) -> dict[str, Figure]:
    attempts = {side: _Attempt() for side in guests}
    with contextlib.ExitStack() as opened:
        for side, attempt in attempts.items():
            with attempt.noting_failure():
                attempt.load = load = make_load(guests[side])
                opened.enter_context(load.opened)
                for _ in range(load.warm_up_rounds):
                    _run_round(load)
        while waiting := [
            (attempt, attempt.load)
            for attempt in attempts.values()
            if attempt.load and not attempt.failure and len(attempt.rounds) < attempt.load.rounds
        ]:
            for attempt, load in waiting:
                is_first_profiled = load.guest is profiled and not attempt.rounds
                with attempt.noting_failure():
                    attempt.rounds.append(_run_round(load, start_profile=is_first_profiled))
    return {
        side: Figure(failure=attempt.failure)
        if attempt.failure
        else summarise(attempt.rounds, counted=counted)
        for side, attempt in attempts.items()
    }
