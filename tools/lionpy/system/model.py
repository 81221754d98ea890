"""A checked system: all that the later stages need to know."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lionpy.messages import UserError
from lionpy.system import schema
from lionpy.system.board import Board
from lionpy.system.card import CardLayout
from lionpy.system.placed import PlacedFile
from lionpy.system.problems import Problem
from lionpy.system.supervision import Placement, Policy

# A path in the bundle, with no slash at either end, and the file or folder that goes there.
Files = dict[str, Path]


@dataclass(frozen=True)
class App:
    name: str
    settings: schema.App
    files: Mapping[str, Path | bytes] = field(default_factory=dict)  # bytes: made by the tool
    script: str = ""  # run in place of boot.py and main.py
    reads_console: bool = False
    shared_files: dict[str, Files] = field(default_factory=dict)  # by the shared folder's name
    roots: bytes = b""  # the certificates that TLS trusts, as DER
    c_folder: Path | None = None  # of its sources, if it is in C
    is_traced: bool = False  # by --trace, whatever its settings say
    # Of a program for Linux, once build/linux/ has seen to it.
    placed: tuple[PlacedFile, ...] = ()
    package_hashes: tuple[str, ...] = ()

    @property
    def is_python(self) -> bool:
        return self.settings.language == "python"

    @property
    def is_linux(self) -> bool:
        return self.settings.language == "linux"

    @property
    def source_files(self) -> Mapping[str, Path | bytes]:
        """What it has at /rom, with each placed file as it was before."""
        origins = {each.path: each.origin for each in self.placed}
        files = self.files.items()
        return {name: origins.get(f"/rom/{name}", f) for name, f in files if name[:2] != "//"}

    @property
    def mac(self) -> bytes:
        """Unless the file sets one: locally administered, and the same on every boot."""
        network = self.settings.network
        if network and network.mac:
            return network.mac
        return b"\x02" + hashlib.sha256(self.name.encode()).digest()[:5]


@dataclass(frozen=True)
class System:
    board: Board
    apps: list[App]
    channels: dict[str, schema.Channel] = field(default_factory=dict)
    services: dict[str, Placement] = field(default_factory=dict)
    transmit_policy: Policy = "round-robin"
    # For what only the wiring can find wrong. It adds the line, if there is a file.
    refusal: Callable[[Problem], UserError] = lambda problem: UserError(problem.what)
    updates: schema.Updates | None = None
    image_version: int = 0  # that `lionpy deploy --image` gives it
    file: schema.SystemFile | None = None  # None for a script or a site
    is_script: bool = False  # or the bare prompt: nothing says what its one app may touch
    attached: Mapping[str, Any] = field(default_factory=dict)  # by class: what its options add
    card: CardLayout | None = None  # if it is built to boot from one
    lock_file: Path | None = None  # where its apps' packages are recorded, if it has a file

    @property
    def own_apps(self) -> list[App]:
        """The user's, without those that a table such as [updates] has added."""
        return [app for app in self.apps if not self.file or app.name in self.file.apps]

    @property
    def is_multicore(self) -> bool:
        placements = [*(app.settings for app in self.apps), *self.services.values()]
        return any(placement.core != 0 for placement in placements)
