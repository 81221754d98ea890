"""Makes the app that runs one subject's tests."""

import re
import shutil
import subprocess
from pathlib import Path

from conformance.cpython.reasons import Subject
from lionpy.build.micropython import mpy_cross
from lionpy.build.third_party import source

SYSTEM = '[apps.board]\nsource = "."\nconsole = true\nheap = "128MiB"\n'
# The host's Python may be too old to parse these files, so a method ends where the next begins.
TEST_METHOD = re.compile(
    r"^    (?:async )?def (test\w*)\(.*?"
    r"(?=^(?:    )?(?:def |async def |@\w|class )|^if __name__|\Z)",
    re.MULTILINE | re.DOTALL,
)


def _compiles(text: str) -> bool:
    command: list[str | Path] = [mpy_cross(), "-X", "heapsize=64M", "-"]
    done = subprocess.run(command, input=text.encode(), capture_output=True, check=False)
    return done.returncode == 0


def _failing_if_uncompilable(method: re.Match[str]) -> str:
    if _compiles(f"class Case:\n{method[0]}"):
        return method[0]
    failing = f"    def {method[1]}(self): raise SyntaxError('it does not compile')"
    return failing + "\n" * method[0].count("\n")


def _prepare(paths: list[Path], subject: Subject) -> None:
    texts = {path: path.read_text(encoding="utf-8") for path in paths}
    for old, new in subject.edits:
        if not any(old in text for text in texts.values()):
            raise SystemExit(f"{subject.name} has no {old!r} to edit")
        texts = {path: text.replace(old, new) for path, text in texts.items()}
    for path, text in texts.items():
        usable = text if _compiles(text) else TEST_METHOD.sub(_failing_if_uncompilable, text)
        path.write_text(usable, encoding="utf-8")


def stage(subject: Subject, app: Path) -> list[str]:
    """Return the names of the modules that hold the tests."""
    top = source("cpython") / "Lib/test"
    tests = sorted([*top.glob(f"{subject.name}.py"), *top.glob(f"{subject.name}/test_*.py")])
    if not tests:
        raise SystemExit(f"CPython has no {subject.name}")
    for path in (*tests, *(path for pattern in subject.files for path in top.glob(pattern))):
        copy = app / path.relative_to(top.parent)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    _prepare(list(app.rglob("*.py")), subject)
    shutil.copytree(Path(__file__).parent / "board", app, dirs_exist_ok=True)
    (app / "system.toml").write_text(SYSTEM + subject.settings)
    return [".".join(path.relative_to(top.parent).with_suffix("").parts) for path in tests]
