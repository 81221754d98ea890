"""Fails if a test fails, or is skipped with no reason given in skips.toml."""

import argparse
import collections
import fnmatch
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from conformance import suites
from conformance.cpython import verdict as cpython
from conformance.reasons import is_listed, micropython_tests, unmatched_names
from lionpy.build.sdk import find_sdk
from lionpy.places import anchor_environment, cache

BOARDS_AT_ONCE = 4  # Upstream's runner spends most of its time asleep.


def run(kernel: str, pattern: str, failures: Path) -> bool:
    names = fnmatch.filter(micropython_tests(), pattern)
    outcomes = {name: "not run" for name in names if is_listed(name, "not_run")}
    paired = [name for name in names if name not in outcomes and name.startswith("multi_net/")]
    single = [name for name in names if name not in outcomes and name not in paired]
    jobs = [(suites.two_boards, paired), (suites.microdot, fnmatch.filter(["microdot"], pattern))]
    jobs += [
        (suites.single_board, single[first::BOARDS_AT_ONCE]) for first in range(BOARDS_AT_ONCE)
    ]
    with ThreadPoolExecutor(len(jobs)) as pool:
        for job in [pool.submit(suite, kernel, tests, failures) for suite, tests in jobs if tests]:
            outcomes |= job.result()

    # A timed test can lose when the boards compete for the host's cores. Any other has one chance.
    for suite, tests in [(suites.single_board, single), (suites.two_boards, paired)] * 2:
        timed = [name for name in tests if is_listed(name, "timed")]
        if failed := [name for name in timed if outcomes[name] == "FAIL"]:
            print(f"Running again, alone: {' '.join(failed)}", flush=True)
            outcomes |= suite(kernel, failed, failures)

    wrong = [
        f"{outcome}  {name}"
        for name, outcome in sorted(outcomes.items())
        if outcome == "FAIL" or (outcome == "skip" and not is_listed(name, "skipped"))
    ]
    print(*wrong, sep="\n")
    for project in ("MicroPython", "Microdot"):
        counts = collections.Counter(
            outcome
            for name, outcome in outcomes.items()
            if name.startswith("microdot") == (project == "Microdot")
        )
        figures = ", ".join(
            f"{counts[each]} {each}" for each in ("pass", "FAIL", "skip", "not run")
        )
        print(f"{project} on {kernel}: {figures}", flush=True)
    if wrong:
        print(f"What the failing tests printed is in {failures}")
    return not wrong


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--kernel", choices=["sel4", "hosted"], help="default: sel4 if there is an SDK"
    )
    parser.add_argument("--only", default="*", metavar="PATTERN", help="such as 'basics/int_*'")
    parser.add_argument("--quick", action="store_true", help="leave out CPython's tests")
    options = parser.parse_args()
    anchor_environment()
    if unmatched := unmatched_names():
        raise SystemExit("\n".join(unmatched))
    kernel = options.kernel or ("sel4" if find_sdk() else "hosted")
    runners: list[Callable[[str, str, Path], bool]] = []
    if fnmatch.filter([*micropython_tests(), "microdot"], options.only):
        runners.append(run)
    if not options.quick and cpython.chosen(kernel, options.only):
        runners.append(cpython.run)
    if not runners:
        parser.error(f"no test matches {options.only}")
    failures = cache("conformance", kernel)
    shutil.rmtree(failures)
    failures.mkdir()
    return sum(not runner(kernel, options.only, failures) for runner in runners)


if __name__ == "__main__":
    raise SystemExit(main())
