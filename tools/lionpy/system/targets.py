"""The system behind each command: a script, a folder, the bare prompt, or a site."""

from pathlib import Path

from lionpy.messages import UserError
from lionpy.places import ROOT
from lionpy.system import schema
from lionpy.system.board import load_board
from lionpy.system.files import files_beside_script, files_of_folder, is_public
from lionpy.system.model import App, Files, System
from lionpy.system.roots import host_roots
from lionpy.system.system_file import read_system_file

WEBSERVER = ROOT / "webserver"


def _single_app(
    name: str, board: str | None, files: Files, *, script: str = "", repl: bool = False
) -> System:
    settings = schema.App(source=".", console=repl, network=schema.Network())
    app = App(name, settings, files, script, reads_console=True, roots=host_roots())
    return System(load_board(board or schema.DEFAULT_BOARD), [app])


def system_for_target(target: Path, board: str | None) -> System:
    if (target / "system.toml").is_file():
        return read_system_file(target / "system.toml", board)
    if (target / "main.py").is_file():
        return _single_app("main", board, files_of_folder(target))
    if target.is_dir():
        raise UserError(f"{target} has neither a system.toml nor a main.py")
    if not target.is_file():
        raise UserError(f"there is no script or folder {target}")
    if target.suffix == ".toml":
        return read_system_file(target, board)
    return _single_app("main", board, files_beside_script(target), script=target.name)


def system_for_repl(board: str | None) -> System:
    return _single_app("main", board, {}, repl=True)


def system_for_site(folder: Path, board: str | None) -> System:
    if not folder.is_dir():
        raise UserError(f"there is no folder {folder} to serve")
    site = files_of_folder(folder, is_public)
    files = {f"site/{name}".rstrip("/"): path for name, path in site.items()}
    files |= {"main.py": WEBSERVER / "serve_folder.py"}
    files |= {"static_site.py": WEBSERVER / "static_site.py"}
    return _single_app("web", board, files, repl=True)
