"""Decides what a save means for each app, and has the apps that it changes start again."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from lionpy.build.bytecode import HIDDEN, syntax_error
from lionpy.build.own_code import own_sources
from lionpy.messages import UserError, emit, say
from lionpy.system.bundle import Stamped, pack_bundle
from lionpy.system.model import App, System
from lionpy.system.targets import code_of
from lionpy.system.values import format_size
from lionpy.watch.changes import Stamp, saved_systems, stamp
from lionpy.watch.slots import Slots
from lionpy.wiring.graph import Graph

HAND_OVER_INTERVAL_S = 0.02
PATIENCE_S = 3
NAMES_SHOWN_MAX = 3
LOOP_INTERVAL_S, LOOP_REPEATS = 2, 8

Version = dict[str, Stamp | bytes]


def _version(files: Mapping[str, Path | bytes]) -> Version:
    """Without folders' times, which an editor's droppings change."""
    return {
        name: each if isinstance(each, bytes) else None if each.is_dir() else stamp(each)
        for name, each in files.items()
    }


def _fixed_at_boot(system: System) -> dict[str, object]:
    """By the words for it in a message, all that a new bundle cannot change."""
    fixed: dict[str, object] = {
        "system.toml": (
            {
                app.name: app.settings.model_dump(
                    exclude={"dependencies", "env", "exclude", "timezones"}
                )
                for app in system.apps
            },
            (system.board.name, system.channels, system.services, system.transmit_policy),
        )
    }
    for app in system.apps:
        if app.is_linux:
            fixed[f"a file of {app.name}"] = _version({**app.files, **app.source_files})
        in_c = {n: f for n, f in app.files.items() if app.c_folder or n.endswith((".c", ".h"))}
        in_c |= {str(path): path for path in own_sources(map(Path, app.settings.native))}
        fixed[f"a file of {app.name}'s C"] = _version(in_c)
        fixed |= {f'shared folder "{n}"': _version(f) for n, f in app.shared_files.items()}
    return fixed


class LiveApp:
    def __init__(self, app: App, slots: Slots) -> None:
        self._name, self._slots = app.name, slots
        self._accepted = self._seen = _version(app.files)
        self._latest: tuple[bytes, str] | None = None  # a bundle, and what changed in it
        self._offered: tuple[bytes, str] | None = None
        self._waiting_since: float | None = None
        self._announcement = ""
        self._last_names: list[str] = []
        self._last_change, self._repeats = 0.0, 0

    def _new_syntax_errors(self, app: App, changed: list[str]) -> list[str]:
        """A file that did not compile before may not be for the board: it holds nothing up."""
        problems, code = [], code_of(app)
        for name in changed:
            path = code.get(name)
            if name.endswith(".py") and isinstance(path, Path) and (error := syntax_error(path)):
                if name in self._accepted and HIDDEN + name not in self._accepted:
                    emit(error)
                else:
                    problems.append(error)
        return problems

    def _warn_of_a_loop(self, names: list[str]) -> None:
        now = time.monotonic()
        is_repeat = names == self._last_names and now - self._last_change < LOOP_INTERVAL_S
        self._repeats = self._repeats + 1 if is_repeat else 0
        self._last_names, self._last_change = names, now
        if self._repeats == LOOP_REPEATS:
            say(f"{names[0]} keeps changing; if a program writes it, keep it elsewhere")

    def consider(self, app: App) -> None:
        version, before = _version(app.files), self._seen
        self._seen = version
        if version in (before, self._accepted):
            return
        changed = sorted({name for name, _ in version.items() ^ self._accepted.items()})
        problems = self._new_syntax_errors(app, changed)
        # Two saves within a second must not share an ETag.
        bundle = b"" if problems else pack_bundle(Stamped(app.files, None))
        if len(bundle) > self._slots.bytes:
            room = format_size(self._slots.bytes)
            problems += [f"lionpy: {app.name} has outgrown its {room}; start lionpy again"]
        if problems:
            emit("\n".join(problems))
            say(f"the old version of {app.name} keeps running")
            return
        # Compiled and compressed files only follow their sources.
        made = {n for n in changed if isinstance(version.get(n, self._accepted.get(n)), bytes)}
        names = [name for name in changed if name not in made] or ["its dependencies"]
        more = f" and {len(names) - NAMES_SHOWN_MAX} more" * (len(names) > NAMES_SHOWN_MAX)
        self._warn_of_a_loop(names)
        self._accepted = version
        self._latest = bundle, ", ".join(names[:NAMES_SHOWN_MAX]) + more

    def hand_over(self, ram: int) -> None:
        """Call it again and again."""
        if (running := self._slots.running(ram)) is None:
            if self._waiting_since and time.monotonic() - self._waiting_since > PATIENCE_S:
                say(f"{self._name} is busy in one long call, or stopped; it reloads when it can")
                self._waiting_since = None
            return
        if self._announcement:
            say(self._announcement)
            self._announcement = ""
        # After a reset of the whole board, the app runs the image's bundle again.
        if (latest := self._latest) and (latest is not self._offered or running == 0):
            self._slots.offer(ram, running, latest[0])
            self._offered, self._waiting_since = latest, time.monotonic()
            self._announcement = f"reloaded {self._name}: {latest[1]}"


class Reloader:
    def __init__(self, graph: Graph, target: Path, load: Callable[[], System]) -> None:
        """Make it before the graph is assembled: it adds to the apps' memory."""
        self._system, self._target, self._load = graph.system, target, load
        self._fixed = _fixed_at_boot(graph.system)
        self._apps = {
            app.name: LiveApp(app, Slots(graph, graph.named(app.name)))
            for app in graph.system.apps
            if app.is_python
        }
        if not self._apps:
            raise UserError("--watch reloads apps in Python, and this system has none")
        self._stop = threading.Event()

    def _follow_files(self) -> None:
        for system in saved_systems(self._system, self._target, self._load, self._stop):
            before, self._fixed = self._fixed, _fixed_at_boot(system)
            for what in before.keys() & self._fixed.keys():
                if before[what] != self._fixed[what]:
                    say(f"{what} has changed; that takes effect when you start lionpy again")
            for app in system.apps:
                if app.name in self._apps:
                    try:
                        self._apps[app.name].consider(app)
                    except (UserError, OSError) as error:
                        say(f"the old version of {app.name} keeps running: {error}")

    def _follow_board(self, ram: int) -> None:
        while not self._stop.wait(HAND_OVER_INTERVAL_S):
            for app in self._apps.values():
                app.hand_over(ram)

    @contextlib.contextmanager
    def running(self, ram: int) -> Iterator[None]:
        """`ram` is the board's memory, as a file."""
        threading.Thread(target=self._follow_files, daemon=True).start()
        threading.Thread(target=self._follow_board, args=(ram,), daemon=True).start()
        try:
            yield
        finally:
            self._stop.set()
