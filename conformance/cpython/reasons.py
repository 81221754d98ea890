"""Reads the .toml files beside it: which of CPython's tests run, and why a case may not pass."""

import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

NOT_APPLICABLE = ("internals", "platform", "module")
FAILED = ("kept", "missing", "differs")


def matches(case: str, pattern: str) -> bool:
    return bool(re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), case))


@dataclass(frozen=True)
class Reason:
    kind: str
    reason: str
    tests: list[str]
    run: bool = True
    kernel: str | None = None  # if it holds on only one

    def __post_init__(self) -> None:
        if self.kind not in NOT_APPLICABLE + FAILED:
            raise SystemExit(
                f'"{self.kind}" is no kind of reason; see conformance/cpython/README.md'
            )


@dataclass(frozen=True)
class Subject:
    name: str
    reasons: list[Reason]
    files: list[str] = field(default_factory=list)
    edits: list[list[str]] = field(default_factory=list)
    settings: str = ""  # further keys of the app in system.toml
    percent_min: int = 0
    on_request: bool = False  # It runs only if --only names it.

    def kind_of(self, case: str) -> str | None:
        listed = (each for each in self.reasons if any(matches(case, p) for p in each.tests))
        return next((each.kind for each in listed), None)


def subjects(kernel: str) -> list[Subject]:
    found = []
    for path in sorted(Path(__file__).parent.glob("*.toml")):
        for name, keys in tomllib.loads(path.read_text(encoding="utf-8")).items():
            reasons = [Reason(**each) for each in keys.pop("reasons", [])]
            found.append(
                Subject(name, [each for each in reasons if each.kernel in (None, kernel)], **keys)
            )
    return sorted(found, key=lambda subject: subject.name)
