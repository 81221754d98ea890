"""Where things are: our sources, the cache, and the programs that we run."""

import contextlib
import fcntl
import functools
import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from lionpy.messages import UserError, say
from lionpy.packages import install_command, missing_packages

PACKAGE = Path(__file__).resolve().parent
IS_INSTALLED = (PACKAGE / "carried").is_dir()
ROOT = PACKAGE / "carried" if IS_INSTALLED else PACKAGE.parents[1]
SYSTEM_FILE = "lionpy.system"  # in a folder of output

# Variables that the programs which we run read too.
PATH_VARIABLES = ("LIONPY_CACHE", "MICROKIT_SDK", "XDG_CACHE_HOME", "HOME", "TMPDIR")
PATH_LIST_VARIABLES = ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH")


def anchor_environment() -> None:
    """Make its paths absolute, since many programs that we run start in another folder."""

    def anchored(path: str) -> str:
        return path if os.path.isabs(path) else os.path.realpath(path)

    for name in (*PATH_VARIABLES, *PATH_LIST_VARIABLES):
        if value := os.environ.get(name):
            paths = value.split(os.pathsep) if name in PATH_LIST_VARIABLES else [value]
            os.environ[name] = os.pathsep.join(map(anchored, paths))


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


def _sweep_scratch() -> None:
    """Remove the folders of runs that were killed outright.

    A run holds a lock beside each of its folders. Its process id would prove nothing, since the run
    may be in another container. Only older releases, which take no lock, are judged by that.
    """
    for path in cache("scratch").iterdir():
        maker = Path("/proc", path.name.partition("-")[0])
        if path.suffix == ".lock":
            # It may be held, or another user's, or just gone.
            with contextlib.suppress(OSError), path.open("r+") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                for folder in path.parent.glob(f"{path.stem}.*/"):
                    shutil.rmtree(folder, ignore_errors=True)
                path.unlink()
        elif not path.with_suffix(".lock").exists() and not maker.exists():
            shutil.rmtree(path, ignore_errors=True)


@contextlib.contextmanager
def _scratch_lock() -> Iterator[Path]:
    while True:
        number, name = tempfile.mkstemp(".lock", f"{os.getpid()}-", cache("scratch"))
        with open(number) as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not os.path.exists(name):  # Another run swept it away before it was locked.
                continue
            try:
                yield Path(name)
            finally:
                Path(name).unlink(missing_ok=True)
            return


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """A folder to work in, which is removed afterwards."""
    _sweep_scratch()
    with (
        _scratch_lock() as lock,
        tempfile.TemporaryDirectory(prefix=f"{lock.stem}.", dir=lock.parent) as folder,
    ):
        yield Path(folder)


def made_once(name: str, key: object, make: Callable[[Path], None]) -> Path:
    """A folder of the cache that `make` fills, and that depends on nothing but `key`."""
    folder = cache("made") / f"{name}-{hashlib.sha256(repr(key).encode()).hexdigest()[:12]}"
    if not folder.is_dir():
        with locked(cache("made", f"{name}.lock")), scratch() as work:
            if not folder.is_dir():
                (work / name).mkdir()
                make(work / name)
                (work / name).rename(folder)
    return folder


@functools.cache
def _package_copy() -> Path:
    """The installed package, in a folder of the cache that is named for its contents."""
    paths = sorted(path for path in PACKAGE.rglob("*") if "__pycache__" not in path.parts)
    files = {path.relative_to(PACKAGE): path.read_bytes() for path in paths if path.is_file()}
    digest = hashlib.sha256()
    for name, data in files.items():
        digest.update(f"{name}\0{len(data)}\0".encode() + data)
    copy = cache("packages") / digest.hexdigest()[:16]
    with locked(cache("packages")):
        if not copy.is_dir():
            with scratch() as work:
                for name, data in files.items():
                    (work / "copy" / name).parent.mkdir(parents=True, exist_ok=True)
                    (work / "copy" / name).write_bytes(data)
                (work / "copy").rename(copy)
    return copy


def as_compiled(word: str | Path) -> str:
    """Return a path or a flag as a build must give it. In a checkout, that is as it is.

    Ninja goes by paths and dates, and an installer may give a file any of either. So installed
    sources are compiled from a copy: equal ones share their objects, and changed ones never do.
    """
    if word == sys.executable:
        return os.path.realpath(word)  # the same by either of its names, in every environment
    if not IS_INSTALLED:
        return str(word)
    return str(word).replace(str(PACKAGE), str(_package_copy()))


def program(*names: str, package: str) -> str:
    """Return the path of the first of `names` that is installed."""
    for name in names:
        if path := shutil.which(name):
            return path
    command = install_command([package, *missing_packages()])
    raise UserError(f"{names[0]} is not installed; on Debian, run: {command}")
