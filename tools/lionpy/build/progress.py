"""Shows how far a build has come: by a bar on a terminal, and elsewhere by a line now and then."""

import itertools
import re
import sys
import time
from collections.abc import Iterable, Iterator

from lionpy.messages import say

LINE_INTERVAL_S = 2
BAR_FORMAT = "lionpy: {desc} {percentage:3.0f}%|{bar}| {n}/{total} {elapsed}"

Steps = Iterable[tuple[int, int]]  # how many are done, and of how many


def _show_lines(steps: Steps, title: str) -> None:
    last_shown = -LINE_INTERVAL_S * 2.0
    for done, total in steps:
        if time.monotonic() - last_shown > LINE_INTERVAL_S:
            say(f"{title}: step {done} of {total}")
            last_shown = time.monotonic()


def _show_bar(steps: Steps, title: str) -> None:
    from tqdm import tqdm  # slow to import

    tqdm.monitor_interval = 0  # Its thread would outlive the bar.
    with tqdm(desc=title, total=1, bar_format=BAR_FORMAT, miniters=1) as bar:
        for done, bar.total in steps:
            bar.update(done - bar.n)


def show_progress(lines: Iterable[str], what: str) -> list[str]:
    """`lines` is ninja's output. Return those that are not steps."""
    others = []

    def read_steps() -> Iterator[tuple[int, int]]:
        for line in lines:
            if step := re.fullmatch(r"\[(\d+)/(\d+)\] \w+\n", line):
                yield int(step[1]), int(step[2])
            else:
                others.append(line.rstrip()[:400])

    steps = read_steps()
    if first := next(steps, None):
        show = _show_bar if sys.stderr.isatty() else _show_lines
        show(itertools.chain([first], steps), f"compiling {what}")
    return others
