"""The lists of skips.toml: which tests may be skipped, left out or run again."""

import fnmatch
import re
import tomllib
from collections.abc import Iterator

from lionpy.build.third_party import source
from lionpy.places import ROOT

FOLDERS = "basics micropython float import misc unicode stress thread io extmod multi_net".split()
REASONS = tomllib.loads((ROOT / "conformance/skips.toml").read_text())


def micropython_tests() -> list[str]:
    top = source("micropython") / "tests"
    paths = [path for folder in FOLDERS for path in sorted(top.glob(f"{folder}/*.py"))]
    return [path.relative_to(top).as_posix() for path in paths]


def _microdot_tests() -> Iterator[str]:
    """Each file, and each test in it."""
    for path in source("microdot-tests").glob("test_*.py"):
        yield (file := f"microdot/{path.name}")
        yield from (f"{file}:{name}" for name in re.findall(r"def (test\w+)", path.read_text()))


def _patterns(table: str) -> list[str]:
    return [pattern for entry in REASONS[table] for pattern in entry["tests"]]


def is_listed(test: str, table: str) -> bool:
    return any(fnmatch.fnmatch(test, pattern) for pattern in _patterns(table))


def unmatched_names() -> list[str]:
    """Only MicroPython's tests can be in any table but `skipped`."""
    upstream = micropython_tests()
    known = {"skipped": [*upstream, *_microdot_tests()]}
    return [
        f'skips.toml: "{pattern}", under [[{table}]], matches no test'
        for table in REASONS
        for pattern in _patterns(table)
        if not fnmatch.filter(known.get(table, upstream), pattern)
    ]
