"""Finds a package with pip, and finds the modules in a source archive without running it."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.parse import unquote

from lionpy.system.dependencies.tree import DependencyError

# Wheels alone, since pip runs a source archive's code; and the same wheel on every host.
_PIP_DOWNLOAD = """
    -m pip download --no-deps --only-binary=:all: --platform=any --abi=none --implementation=py
    --python-version=3.13 --ignore-requires-python --no-input --disable-pip-version-check
""".split()
_NOT_MODULES = {"setup", "sdist_upip", "conftest", "test", "tests", "doc", "docs", "examples"}


def _source_archive_in(log: str, requirement: str) -> str | None:
    """pip's log names each file that it passed over, wherever the user's settings led it.

    A release with wheels for particular machines needs a compiler, so its source is of no use.
    """
    name, _, version = requirement.partition("==")
    release = re.sub(r"[-_.]+", "[-_.]+", name) + "-" + re.escape(version)
    urls = re.findall(r"\b(?:https?|file)://[^\s#]+", log)
    files = {unquote(url.rpartition("/")[2]).lower(): url for url in urls}
    if any(re.fullmatch(rf"(?i){release}-.*\.whl", file) for file in files):
        return None
    found = [file for file in files if re.fullmatch(rf"(?i){release}\.(tar\.gz|zip)", file)]
    return files[min(found)] if found else None


def find(requirement: str, work: Path) -> Path | str:
    """Return the downloaded wheel or, if the release has no wheel, its source archive's address."""
    log = work / "pip.log"
    places = ["--dest", str(work), "--log", str(log)]
    command = [sys.executable, "-P", *_PIP_DOWNLOAD, *places, requirement]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode == 0:
        return next(work.glob("*.whl"))
    if log.exists() and (url := _source_archive_in(log.read_text(errors="replace"), requirement)):
        return url
    offered = re.search(r"\(from versions: (.*)\)", done.stderr)
    why = f"versions: {offered[1][-200:]}" if offered else done.stderr.strip().split("\n")[-1]
    if "Retrying" in done.stderr:
        why = "the index did not answer"
    what = f"pip found no wheel of it in pure Python, nor a release in source alone ({why})"
    raise DependencyError(what, "check the name, version and network")


def needs_of_wheel(wheel: Path) -> list[str]:
    """Those with a condition are for extras or other platforms."""
    with zipfile.ZipFile(wheel) as zipped:
        name = next(name for name in zipped.namelist() if name.endswith(".dist-info/METADATA"))
        text = zipped.read(name).decode(errors="replace")
    return re.findall(r"^Requires-Dist: *([\w.-]+)[^;\n]*$", text, re.MULTILINE)


def _record_of_setuptools(source: Path, name: str) -> Path | None:
    patterns = (f"*.egg-info/{name}", f"*/*.egg-info/{name}")
    found = (path for pattern in patterns for path in sorted(source.glob(pattern)))
    return next(filter(Path.is_file, found), None)


def needs_of_source(source: Path) -> list[str]:
    """What follows the first [heading] is for extras or other platforms."""
    record = _record_of_setuptools(source, "requires.txt")
    text = record.read_text(errors="replace") if record else ""
    return re.findall(r"^[\w.-]+", re.split(r"(?m)^\[", text)[0], re.MULTILINE)


def _is_importable(path: Path) -> bool:
    if path.is_dir():
        return path.name.isidentifier() and any(path.rglob("*.py"))
    return path.suffix == ".py" and path.stem.isidentifier()


def modules_of_source(source: Path) -> list[Path]:
    """Those that setuptools recorded, or else all that lie where a project keeps its modules."""
    if record := _record_of_setuptools(source, "top_level.txt"):
        names = record.read_text(errors="replace").split()
        found = [path for path in record.parents[1].iterdir() if path.stem in names]
    else:
        home = source / "src" if os.path.isdir(source / "src") else source
        found = [path for path in home.iterdir() if path.stem not in _NOT_MODULES]
    if modules := sorted(filter(_is_importable, found)):
        return modules
    choices = ", ".join(sorted(path.name for path in source.iterdir())[:20])
    fix = f'name the file or folder with part = "PATH", from: {choices}'
    raise DependencyError("its source archive does not show which files are its modules", fix)
