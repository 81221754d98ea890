"""Measures lionpy and Linux side by side. docs/internals/benchmark.md gives the method."""

import argparse
import contextlib
import dataclasses
import fnmatch
import itertools
import resource
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bench import footprint, report
from bench.guest import BenchError, Guest
from bench.linux.packages import debian_tree, locked_packages
from bench.measure import Figure, measure
from bench.network import enter_namespace, is_in_namespace
from bench.rows import Row, all_rows
from bench.servers import SERVERS
from bench.sides import LINUX, LIONPY, PROFILE_FILE, SIDES, boot
from lionpy.build.programs import build_programs
from lionpy.build.sqlite import amalgamation
from lionpy.build.third_party import source
from lionpy.build.variant import choose_variant
from lionpy.messages import UserError, say
from lionpy.places import cache, scratch
from lionpy.profile.report import as_text, read_profile
from lionpy.system.board_file import load_board
from lionpy.system.program import Library
from lionpy.system.schema import DEFAULT_BOARD
from lionpy.wiring.apps import INTERPRETER

FUNCTIONS_SHOWN = 45


def _parse(rows: list[Row]) -> argparse.Namespace:
    names = dict.fromkeys([*(row.group or row.name for row in rows), footprint.NAME])
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    add = parser.add_argument
    kinds = "or one point of a curve, such as files-1000, or a pattern"
    add("rows", nargs="*", metavar="ROW", help=f"{', '.join(names)}; {kinds}. Default: all")
    add("--only", choices=SIDES, help="measure one side")
    add("--profile", action="store_true", help="show lionpy's instructions by PD and function")
    add("--offloads", action="store_true", help="offer the tap device's offloads to both sides")
    add("--write", action="store_true", help="put these rows in the docs, as a whole run does")
    options = parser.parse_args()
    for pattern in options.rows:
        if not fnmatch.filter([*names, *(row.name for row in rows)], pattern):
            parser.error(f'there is no row "{pattern}"; there are {", ".join(names)}')
    if options.write and (options.only or options.profile or options.offloads):
        parser.error("the docs take only figures of both sides, measured in the usual way")
    return options


def _show_profile(guest: Guest, name: str, operations: float) -> None:
    guest.process.terminate()
    guest.process.wait()
    costs = read_profile(guest.folder / PROFILE_FILE)
    whole = cache("bench", "profiles") / f"{name}.txt"
    whole.write_text(as_text(costs, operations=round(operations)))
    print(f"\n{name}, for each operation; the whole of it is in {whole}")
    print(as_text(costs, operations=round(operations), functions_max=FUNCTIONS_SHOWN), flush=True)


def _measure_on_one_boot(
    rows: Sequence[Row], sides: Sequence[str], *, profile: bool
) -> Iterator[tuple[str, dict[str, Figure]]]:
    """After a failure, the rows that are left get a new boot."""
    machine = rows[0].machine
    guests, unbooted = {}, {}
    with contextlib.ExitStack() as running:
        for side in reversed(sides):  # lionpy first, as it boots without being waited for
            try:
                booted = boot(side, rows[0].workload, machine, profile=profile)
                guests[side] = running.enter_context(booted)
            except BenchError as error:
                unbooted[side] = Figure(failure=str(error))
        profiled = guests.get(LIONPY) if profile else None
        for row in rows:
            figures = measure(row.load, guests, counted=machine.counted, profiled=profiled)
            yield row.name, figures | unbooted
            if any(figure.failure for figure in figures.values()):
                return
            if profiled:
                _show_profile(profiled, row.name, figures[LIONPY].operations)
                return


def _measure_rows(
    rows: list[Row], sides: Sequence[str], *, profile: bool
) -> Iterator[tuple[str, dict[str, Figure]]]:
    for _, sharing in itertools.groupby(rows, lambda row: (row.workload, row.machine, row.sides)):
        left = list(sharing)
        booted = [side for side in sides if side in left[0].sides]
        while left and booted:
            for result in _measure_on_one_boot(tuple(left), booted, profile=profile):
                del left[0]
                yield result


def _measure_footprint(sides: Sequence[str]) -> report.Results:
    results: report.Results = {name: {} for name in (footprint.NAME, *footprint.SIZES)}
    for side in sides:
        try:
            figures = footprint.measure_footprint(side)
        except BenchError as error:
            figures = dict.fromkeys(results, Figure(failure=str(error)))
        for name, figure in figures.items():
            results[name][side] = figure
    return results


def main() -> int:
    rows = all_rows()
    options = _parse(rows)
    sides = [options.only] if options.only else list(SIDES)
    if not is_in_namespace():  # These download whatever the cache lacks.
        if LINUX in sides:
            debian_tree()
        for server in SERVERS:
            locked_packages(server.package)
        source("musl")
        variant = choose_variant(load_board(DEFAULT_BOARD), "sel4", sanitize=False)
        with scratch() as folder:
            build_programs(variant, [replace(INTERPRETER, libraries=(Library.NFS,))], folder)
        amalgamation()
    enter_namespace()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)

    def is_chosen(*names: str) -> bool:
        return any(fnmatch.filter(names, pattern) for pattern in options.rows or ["*"])

    chosen = [
        dataclasses.replace(
            row, machine=dataclasses.replace(row.machine, offloads=options.offloads)
        )
        for row in rows
        if is_chosen(row.name, row.group)
    ]
    started = time.monotonic()
    results: report.Results = {}
    for name, figures in _measure_rows(chosen, sides, profile=options.profile):
        results[name] = figures
        print(report.as_line(name, figures), flush=True)
    if is_chosen(footprint.NAME):
        for name, figures in _measure_footprint(sides).items():
            results[name] = figures
            print(report.as_line(name, figures), flush=True)
    if mean := report.perf_bench_mean(rows, results):
        print(f"perf_bench, geometric mean: {mean:.2f}")
    say(f"the benchmark took {time.monotonic() - started:.0f} s")
    is_whole = not (options.rows or options.only or options.profile or options.offloads)
    if is_whole or options.write:
        say(f"rewrote the figures in {report.write_docs(rows, results)}")
    return any(figure.failure for figures in results.values() for figure in figures.values())


try:
    sys.exit(main())
except UserError as error:
    sys.exit(f"bench: {error}")
