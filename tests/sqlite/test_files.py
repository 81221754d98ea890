"""Databases on every kind of file system, and their passage to and from the host's sqlite3."""

import contextlib
import sqlite3
import tempfile
from pathlib import Path

import pytest

from tests.support.harness import Run, lionpy, write_files
from tests.support.images import MIB, check_and_read, make_image
from tests.support.nfs_server import Server

pytestmark = pytest.mark.long

HELPERS = """
import os, sqlite3
from lions import block

def outcome(db, sql):
    try:
        return db.execute(sql).fetchall()
    except sqlite3.Error as error:
        return error.sqlite_errorname

def numbers(count):
    return f"with n(i) as (select 1 union all select i + 1 from n limit {count}) "

def checked(db):
    return outcome(db, "select count(*), sum(a), (select * from pragma_integrity_check) from t")

def exercise(path):
    for mode in ("delete", "truncate", "persist", "wal"):
        db, other = (sqlite3.connect(path, 0, isolation_level=None) for _ in "ab")
        db.executescript(f"pragma journal_mode = {mode}; pragma cache_size = 4")
        db.execute("create table if not exists t(a, b)")
        db.execute(numbers(100) + "insert into t select i, randomblob(200) from n")
        before = checked(other)
        db.execute("begin immediate")
        assert outcome(other, "delete from t") == "SQLITE_BUSY"
        assert checked(other) == before
        db.execute("update t set a = -a, b = randomblob(300)")  # This spills from the cache.
        assert checked(other) == (before if mode == "wal" else "SQLITE_BUSY")
        db.execute("rollback")
        db.executescript("create index i on t(b); drop index i; vacuum")
        assert checked(other) == before
        other.close()
        db.close()
"""
EXERCISED = [(401, 4 * 5050 + 7, "ok")]  # with the row of `from_the_host`


def from_the_host(folder, mode="delete"):
    with contextlib.closing(sqlite3.connect(folder / "host.db")) as db:
        db.executescript(f"pragma journal_mode = {mode}; create table t as select 7 a, 'é' b")
    return (folder / "host.db").read_bytes()


def on_the_host(path):
    query = "select count(*), sum(a), (select * from pragma_integrity_check) from t"
    with contextlib.closing(sqlite3.connect(path)) as db:
        return db.execute(query).fetchall()


@pytest.mark.parametrize("kind", ["fat16", "exfat", "littlefs"])
def test_a_disk(repl, tmp_path, kind):
    image = make_image(tmp_path / "disk.img", kind)
    with repl("--disk", image) as run:
        run.enter_raw_repl().execute(HELPERS)
        data = from_the_host(tmp_path)
        run.execute(f"with open('/disk/größe.db', 'wb') as file: file.write({data})")
        run.execute("exercise('/disk/größe.db')")
        run.execute("import vfs; vfs.umount('/disk')")
    files = check_and_read(image, kind)
    assert list(files) == ["größe.db"]
    assert on_the_host(write_files(tmp_path, files) / "größe.db") == EXERCISED


def test_the_ram_disk(board):
    board.execute(HELPERS + "exercise('/a.db')")
    assert board.value("checked(sqlite3.connect('/a.db'))") == [(400, 4 * 5050, "ok")]


def test_nfs(kernel, tmp_path):
    system = '[apps.a]\nsource = "."\nconsole = true\nnetwork = true\nnfs = true\nsqlite = true'
    folder = write_files(tmp_path / "app", {"system.toml": system})
    with tempfile.TemporaryDirectory() as work, contextlib.closing(Server(Path(work))) as server:
        from_the_host(server.export)
        (server.export / "host.db").chmod(0o666)
        with Run("run", folder, *kernel, prefix=server.prefix) as run:
            run.enter_raw_repl().execute(HELPERS)
            run.execute("from lions import fs; fs.mount_nfs('nfs://10.0.2.2/export', '/nfs')")
            run.execute("exercise('/nfs/host.db')")
        assert on_the_host(server.export / "host.db") == EXERCISED


def test_read_only_folders_and_relative_names(kernel, tmp_path):
    data = from_the_host(tmp_path, "wal")
    system = """
        [apps.a]
        source = "app"
        restart = "never"
        shared = { tables = "/tables" }
        [shared.tables]
        source = "tables"
    """
    program = """
for name in ("/rom/a.db", "/tables/a.db", "file:a.db?mode=ro", "a.db", "a.db"):
    db = sqlite3.connect(name, uri=True, isolation_level=None)
    print(checked(db), outcome(db, "insert into t values (1, 1)"))
"""
    files = {"system.toml": system, "app/main.py": HELPERS + program}
    folder = write_files(tmp_path / "system", files | {"app/a.db": data, "tables/a.db": data})
    assert lionpy("run", folder, *kernel).stdout.decode().splitlines() == [
        *["[(1, 7, 'ok')] SQLITE_READONLY"] * 3,
        "[(1, 7, 'ok')] []",
        "[(2, 8, 'ok')] []",
    ]


@pytest.fixture(scope="module")
def two_disks(repl, tmp_path_factory):
    """FAT is at /disk, and littlefs at /disk2."""
    folder = tmp_path_factory.mktemp("disks")
    fat = make_image(folder / "fat.img", "fat12", size=2 * MIB)
    little = make_image(folder / "little.img", "littlefs", size=2 * MIB)
    with repl("--disk", fat, "--disk", little) as run:
        yield run.enter_raw_repl()


@pytest.fixture
def disks(two_disks):
    two_disks.enter_raw_repl().soft_reset()
    two_disks.execute(HELPERS)
    two_disks.execute("[os.remove(f'{d}/{n}') for d in ('/disk', '/disk2') for n in os.listdir(d)]")
    return two_disks


@pytest.mark.parametrize("mode", ["delete", "wal"])
@pytest.mark.parametrize("folder", ["/disk", "/disk2"])
def test_a_full_disk_loses_nothing_and_can_still_be_read(disks, folder, mode):
    code = f"""
        def connect(): return sqlite3.connect("{folder}/a.db", isolation_level=None)
        db, reader, count = connect(), connect(), 0
        db.executescript("pragma journal_mode = {mode}; pragma wal_autocheckpoint = 50")
        db.execute("create table t(a, b)")
        while (result := outcome(db, "insert into t values (1, randomblob(70000))")) == []:
            count += 1
        whole = [(count, count, "ok")]
        print(result, count > 10, checked(db) == whole, checked(reader) == whole)
        db.close()
        reader.close()
        print(checked(connect()) == whole)
    """
    assert disks.execute(code).split() == ["SQLITE_FULL", "True", "True", "True", "True"]


def test_a_large_sort_uses_a_temporary_file_and_removes_it(disks):
    code = """
        db = sqlite3.connect("/disk2/a.db")
        db.executescript("pragma cache_size = 10; create table t(a)")
        cursor = db.execute(numbers(1400) + "select i, randomblob(1000) from n order by -i")
        print(next(cursor)[0], os.listdir("/disk"), len(list(cursor)), os.listdir("/disk"))
    """
    assert disks.execute(code) == "1400 ['.sqlite-temp-1'] 1399 []\n"


def test_what_a_commit_writes_on_littlefs(disks):
    """One copy of the database however many pages change, and with a log only those pages."""
    code = """
        db, disk = sqlite3.connect("/disk2/a.db", isolation_level=None), block.Device(1)
        db.execute("create table t(a, b)")
        db.execute(numbers(128) + "insert into t select i, randomblob(3500) from n")
        def written(sql):
            before = disk.counters()["written_bytes"]
            db.execute(sql)
            return (disk.counters()["written_bytes"] - before) // 1024
        costs = [written("update t set a = a + 1 where rowid % 16 = 0")]
        db.executescript("pragma journal_mode = wal; update t set a = a + 1 where rowid < 100")
        db.execute("pragma wal_checkpoint")
        costs += [written(f"update t set a = 0 where rowid = {n}") for n in (1, 2)]
    """
    disks.execute(code)
    with_journal, *with_log = disks.value("costs")
    assert 512 < with_journal < 700
    assert all(4 <= each <= 32 for each in with_log)
    assert disks.value("checked(db)")[0][::2] == (128, "ok")
