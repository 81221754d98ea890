"""The system behind each command: a script, a folder, the bare prompt, or a site."""

import os
import re
from argparse import Namespace
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from lionpy.headers import Header
from lionpy.messages import UserError
from lionpy.places import ROOT
from lionpy.system import schema
from lionpy.system.board_file import load_board
from lionpy.system.equipment import equip
from lionpy.system.files import files_beside_script, files_for_image, is_public
from lionpy.system.grants import app_table
from lionpy.system.gzipped import with_gzipped
from lionpy.system.model import App, System
from lionpy.system.roots import host_roots
from lionpy.system.system_file import read_system_file
from lionpy.system.values import parse_nfs_url

WEBSERVER = ROOT / "webserver"
SITE_SERVER = WEBSERVER / "serve_folder.py"
DISKS_MAX = Header("runtime/config.h").number("APP_DISKS_MAX")

Contents = dict[str, Path | bytes]


class Request(NamedTuple):
    """What the command line says about a system."""

    board: str | None
    disk_count: int = 0
    release: bool = False  # for an image that is kept or sent, which must not depend on the day
    options: Namespace | None = None  # of a command that takes those of the classes of device


def _traced(system: System) -> System:
    names = {app.name for app in system.own_apps if not app.is_python}
    if not names:
        raise UserError("--trace is for apps in C and programs for Linux, and this system has none")
    return replace(system, apps=[replace(app, is_traced=app.name in names) for app in system.apps])


def _equipped(system: System, request: Request) -> System:
    if getattr(request.options, "trace", False):
        system = _traced(system)
    return equip(system, request.options) if request.options else system


def _disks(request: Request, *, for_site: bool = False) -> list[schema.Disk]:
    if request.disk_count > DISKS_MAX:
        raise UserError(f"a board takes at most {DISKS_MAX} disks")
    return [
        schema.Disk(
            device=number,
            mount=f"/disk{number}".removesuffix("1"),
            readonly=for_site,
            required=for_site,
        )
        for number in range(1, request.disk_count + 1)
    ]


def _single_app(
    request: Request,
    files: Mapping[str, Path | bytes],
    *,
    name: str = "main",
    script: str = "",
    project: Path | None = None,
    **grants: Any,
) -> System:
    grants.setdefault("disk", _disks(request))
    board = load_board(request.board or schema.DEFAULT_BOARD, project)
    if "network" in board.devices:
        grants["network"] = schema.Network()
    elif name != "main":
        raise UserError(f"{board.name} has no network device to serve a site on")
    app = App(
        name,
        app_table(project)(source=".", **grants),
        files,
        script,
        reads_console=True,
        roots=host_roots(),
    )
    return _equipped(System(board, [app], is_script=name == "main"), request)


def _check_script(script: Path) -> None:
    try:
        script.read_text(encoding="utf-8")
    except UnicodeDecodeError:
        raise UserError(f"{script} is not UTF-8 text; save it as UTF-8") from None


def read_target(target: Path, request: Request) -> System:
    """With nothing of the user's compiled."""
    if (target / "system.toml").is_file():
        return _equipped(read_system_file(target / "system.toml", request.board), request)
    if (target / "main.py").is_file():
        return _single_app(request, files_for_image(target), project=target)
    if (target / "index.html").is_file():
        return read_site(str(target), request, {})
    if target.is_dir():
        raise UserError(f"{target} has no system.toml, main.py or index.html")
    if not target.is_file():
        raise UserError(f"there is no script or folder {target}")
    if target.suffix.lower() == ".toml":
        return _equipped(read_system_file(target, request.board), request)
    _check_script(target)
    files = files_beside_script(target)
    return _single_app(request, files, script=target.name, project=target.parent)


def is_site(app: App) -> bool:
    return app.files.get("main.py") == SITE_SERVER


def code_of(app: App) -> Contents:
    """The files that it might import. What `serve` hands out is never among them."""
    return {
        n: file for n, file in app.files.items() if not (is_site(app) and n.startswith("site/"))
    }


def read_repl(request: Request) -> System:
    sqlite = os.environ.get("LIONPY_REPL_SQLITE") != "0"
    return _single_app(request, {}, project=Path(), console=True, sqlite=sqlite)


def _nfs_site(url: str) -> schema.Nfs:
    try:
        parse_nfs_url(url)
    except ValueError as error:
        raise UserError(f'"{url}" {"; ".join(error.args)}') from None
    # The user means this machine, which the board knows by another address.
    url = re.sub(r"^nfs://(127\.0\.0\.1|localhost)(?=[:/])", "nfs://10.0.2.2", url)
    return schema.Nfs(url=url, mount="/site", readonly=True, required=True, timeout=10)


def read_site(place: str | None, request: Request, settings: Contents) -> System:
    """`place` is a folder or an NFS address; with neither, the site is the disk."""
    if (place is not None) + request.disk_count != 1:
        raise UserError("give one thing to serve: a folder, an nfs:// address, or --disk IMAGE")
    files: Contents = {"main.py": SITE_SERVER, "options.json": b"{}", **settings}
    grants: dict[str, Any] = {"disk": _disks(request, for_site=True)}
    if place and place.startswith("nfs:"):
        grants["nfs"] = [_nfs_site(place)]
    elif place is not None:
        if not Path(place).is_dir():
            raise UserError(f"there is no folder {place} to serve")
        site = files_for_image(Path(place), is_public)
        files |= {f"site/{name}".rstrip("/"): path for name, path in site.items()}
        files = with_gzipped(files, ["site"])
    return _single_app(request, files, name="web", console=True, **grants)
