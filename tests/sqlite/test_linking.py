"""Only the apps that use SQLite have it, and an update cannot bring the need for it."""

import pytest

from lionpy.build.micropython import mpy_cross
from lionpy.system.program import Library
from lionpy.system.sqlite import has_sqlite, needs_sqlite
from lionpy.system.system_file import read_system_file
from lionpy.wiring import wire_system
from lionpy.wiring.fixed import fixed_digests
from tests.support.harness import lionpy, write_files
from tests.support.images import tool
from tests.support.updates import Board, Project, server

APP = '[apps.web]\nsource = "web"\nnetwork = true\n'
OPTIONAL = "try:\n    import sqlite3\nexcept ImportError:\n    sqlite3 = None\n"


def links_it(system):
    return Library.SQLITE in wire_system(system, "sel4", crlf=False).named("web").program.libraries


@pytest.mark.parametrize(
    ("files", "key", "is_linked", "is_needed"),
    [
        ({"main.py": "import os"}, "", False, False),
        ({"main.py": "# import sqlite3\nprint('sqlite3')"}, "", False, False),
        ({"main.py": "import os, sqlite3 as db"}, "", True, True),
        ({"main.py": "\ufefffrom sqlite3.dbapi2 import connect\r\n"}, "", True, True),
        ({"main.py": "def f():\n    import aiosqlite"}, "", True, True),
        ({"main.py": "from a import (\nb)", "lib/a/b.py": "import sqlite3"}, "", True, True),
        ({"main.py": "", "tool_for_the_host.py": "import sqlite3"}, "", False, False),
        ({"main.py": "import sqlite3", "lib/sqlite3.py": ""}, "", False, False),
        ({"main.py": OPTIONAL}, "", True, False),
        ({"main.py": "try:\n    import sqlite3\nexcept KeyboardInterrupt: pass"}, "", True, True),
        ({"main.py": ""}, "sqlite = true", True, True),
        ({"main.py": "import sqlite3"}, "sqlite = false", False, False),
    ],
)
def test_which_apps_have_it(tmp_path, files, key, is_linked, is_needed):
    write_files(write_files(tmp_path, {"system.toml": APP + key}) / "web", files)
    [app] = read_system_file(tmp_path / "system.toml", None).apps
    assert (has_sqlite(app), needs_sqlite(app)) == (is_linked, is_needed)


def test_a_system_that_does_not_need_it_keeps_its_digests(tmp_path):
    project = Project.make(tmp_path, APP)
    assert not links_it(project.system())
    write_files(project.folder, {"web/main.py": OPTIONAL})
    assert fixed_digests(project.system()) == project.fixed


def test_an_import_in_bytecode_counts(tmp_path):
    files = {"system.toml": APP, "web/main.py": "import store", "store.py": "import sqlite3"}
    folder = write_files(tmp_path, files)
    tool(mpy_cross(), folder / "store.py", "-o", folder / "web/store.mpy")
    assert links_it(read_system_file(folder / "system.toml", None))


def test_an_image_with_the_key_suits_an_update_that_imports_it(tmp_path):
    project = Project.make(tmp_path, APP + "sqlite = true\n")
    file = write_files(project.folder, {"web/main.py": "import sqlite3"}) / "system.toml"
    file.write_text(file.read_text().replace("sqlite = true\n", ""))
    assert fixed_digests(project.system()) == project.fixed


@pytest.mark.long
def test_an_app_without_it_is_told_what_to_do(script):
    done = script("__import__('sql' + 'ite3')")
    assert b"ImportError: this app was built without SQLite" in done.stdout
    assert b"sqlite = true" in done.stdout


@pytest.mark.long
def test_deploy_refuses_an_update_that_needs_it(kernel, tmp_path):
    project = Project.make(tmp_path, APP)
    with Board(project, *kernel) as board:
        assert board.word() == "image"
        write_files(project.folder, {"web/main.py": server("new", "import sqlite3")})
        address = f"127.0.0.1:{board.port(7100)}"
        done = lionpy("deploy", project.folder, address, "--key", project.key_path)
        assert done.returncode == 1
        assert b"refused" in done.stdout and b"which apps use sqlite3" in done.stdout
        assert board.word() == "image"
