"""Tells when a system's files have been saved.

It looks at their times, which also works on folders shared with a virtual machine, and asks
nothing of the folders that an app leaves out, however large.
"""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from lionpy.messages import UserError, emit, say
from lionpy.system.model import System
from lionpy.system.problems import SystemFileError

LOOK_INTERVAL_S = 0.05
RETRY_INTERVAL_S = 0.5
REST_PER_SCAN = 4  # so that a large site costs at most a fifth of a core

Stamp = tuple[int, int, int] | None


def stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns


def _paths(system: System) -> Iterator[Path]:
    """Folders too: theirs are the times that show a new file."""
    for app in system.apps:
        folders: list[Mapping[str, Path | bytes]] = [app.source_files, *app.shared_files.values()]
        for files in folders:
            yield from (path for path in files.values() if isinstance(path, Path))


def _stamps(paths: Iterable[Path]) -> dict[Path, Stamp]:
    return {path: stamp(path) for path in paths}


def saved_systems(
    system: System, target: Path, load: Callable[[], System], stop: threading.Event
) -> Iterator[System]:
    """`load`'s system, at first and whenever its files may have changed. Says what it refuses."""
    own = [target, target / "system.toml"]
    loaded: dict[Path, Stamp] = {}
    last = _stamps([*own, *_paths(system)])
    complaint, rest_s = "", LOOK_INTERVAL_S
    while not stop.wait(rest_s):
        started = time.monotonic()
        before, last = last, _stamps([*own, *_paths(system)])
        rest_s = max(LOOK_INTERVAL_S, REST_PER_SCAN * (time.monotonic() - started))
        # An editor may empty a file before it writes it, so two looks must agree.
        if last != before or (last == loaded and not complaint):
            continue
        try:
            system = load()
        except (UserError, OSError) as error:
            if str(error) != complaint:
                emit(
                    str(error) if isinstance(error, SystemFileError) else f"lionpy: error: {error}"
                )
                say("the old version keeps running")
            complaint, rest_s = str(error), max(rest_s, RETRY_INTERVAL_S)
            continue
        loaded, complaint = last, ""
        yield system
