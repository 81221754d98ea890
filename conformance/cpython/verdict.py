"""Compares what CPython's tests did with what the .toml files allow, and prints the table."""

import collections
import fnmatch
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from conformance.cpython.reasons import FAILED, NOT_APPLICABLE, Subject, matches, subjects
from conformance.cpython.running import FAULT, outcomes_of

BOARDS_AT_ONCE = 2
HEADING = "| file | passed | failed | not applicable | of those that apply | of all but internals |"


def chosen(kernel: str, pattern: str) -> list[Subject]:
    files = pattern.partition(":")[0]
    found = [each for each in subjects(kernel) if fnmatch.fnmatch(f"cpython/{each.name}", files)]
    return [each for each in found if not each.on_request or files == f"cpython/{each.name}"]


def _kind(subject: Subject, case: str, outcome: str) -> str | None:
    if outcome == "pass":
        return outcome
    if outcome == FAULT:
        return None
    return subject.kind_of(case) or (outcome if outcome in NOT_APPLICABLE else None)


def _by_kind(counts: collections.Counter[str | None], kinds: tuple[str | None, ...]) -> str:
    parts = [f"{counts[kind]} {kind or 'unexplained'}" for kind in kinds if counts[kind]]
    return ", ".join(parts) or "0"


def judge(subject: Subject, outcomes: dict[str, str], *, is_whole: bool) -> tuple[str, list[str]]:
    """Return the subject's row of the table, and all that is wrong."""
    kinds = {case: _kind(subject, case, outcome) for case, outcome in outcomes.items()}
    counts = collections.Counter(kinds.values())
    percent, percent_of_all = (
        100 * counts["pass"] // max(1, len(kinds) - sum(counts[kind] for kind in left_out))
        for left_out in (NOT_APPLICABLE, ["internals"])
    )
    wrong = [f"{case}  {outcomes[case]}" for case, kind in kinds.items() if kind is None]
    if not counts["pass"]:
        wrong.append("no case passed")
    if is_whole:
        wrong += [
            f'"{pattern}" has a reason, but matches no case that does not pass'
            for reason in subject.reasons
            for pattern in reason.tests
            if not any(matches(case, pattern) and kinds[case] != "pass" for case in kinds)
        ]
        if percent < subject.percent_min:
            wrong.append(f"{percent} % passed, and {subject.percent_min} % must")
    cells = [counts["pass"], _by_kind(counts, (*FAILED, None)), _by_kind(counts, NOT_APPLICABLE)]
    row = f"| `{subject.name}` | {' | '.join(map(str, cells))} | {percent} % | {percent_of_all} % |"
    return row, [f"cpython/{subject.name}:{each}" for each in wrong]


def run(kernel: str, pattern: str, logs: Path) -> bool:
    cases = pattern.partition(":")[2] or "*"

    def run_one(subject: Subject) -> tuple[str, list[str]]:
        outcomes = outcomes_of(subject, kernel, cases, logs / f"{subject.name}.txt")
        return judge(subject, outcomes, is_whole=cases == "*")

    with ThreadPoolExecutor(BOARDS_AT_ONCE) as pool:
        results = list(pool.map(run_one, chosen(kernel, pattern)))
    wrong = [line for _, lines in results for line in lines]
    print(*wrong, f"CPython on {kernel}:", HEADING, *(row for row, _ in results), sep="\n")
    if wrong:
        print(f"What CPython's tests printed is in {logs}")
    return not wrong
