"""Where things are: our sources, the cache, and the programs that we run."""

import contextlib
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from lionpy.messages import UserError, say

ROOT = Path(__file__).resolve().parents[2]
SYSTEM_FILE = "lionpy.system"  # in a folder of output


def cache(*parts: str) -> Path:
    """Return a folder of the cache, made if need be."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = Path(os.environ.get("LIONPY_CACHE") or home / "lionpy").resolve().joinpath(*parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    with (folder / ".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say("waiting for another lionpy to finish with the cache")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """A folder to work in. Those of runs that were killed outright are swept away here."""
    for stale in cache("scratch").iterdir():
        if not Path("/proc", stale.name.partition("-")[0]).exists():
            shutil.rmtree(stale, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=f"{os.getpid()}-", dir=cache("scratch")) as folder:
        yield Path(folder)


def program(*names: str, package: str) -> str:
    """Return the path of the first of `names` that is installed."""
    for name in names:
        if path := shutil.which(name):
            return path
    raise UserError(f"{names[0]} is not installed; on Debian, run: sudo apt-get install {package}")
