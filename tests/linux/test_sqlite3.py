"""Debian's sqlite3. The host's SQLite is the oracle."""

import contextlib
import sqlite3

import pytest

from tests.support.harness import lionpy
from tests.support.images import check_and_read, make_image
from tests.support.linux_boards import boot, project
from tests.support.linux_images import linux_table

pytestmark = [pytest.mark.long, pytest.mark.only_kernel("sel4")]

SCRIPT = """
create table readings(number integer primary key, sensor text, value integer);
with recursive counted(n) as (select 1 union all select n + 1 from counted where n < 3000)
    insert into readings select n, 'sensor-' || (n % 7), n * n % 1009 from counted;
create index by_value on readings(value);
begin; delete from readings; rollback;
delete from readings where number % 3 = 0;
update readings set value = -value where sensor = 'sensor-2';
vacuum;
"""
QUERY = "select sensor, count(*), sum(value) from readings group by sensor;"


def sqlite_project(folder, *arguments, **keys):
    table = linux_table(packages=["sqlite3"], command=["sqlite3", *arguments], **keys)
    return project(folder, table)


@pytest.mark.parametrize(("kind", "journal"), [("fat16", "wal"), ("littlefs", "delete")])
def test_a_database_on_a_disk_is_what_the_host_would_have_made(kernel, tmp_path, kind, journal):
    steps = [f"pragma journal_mode = {journal}", SCRIPT, QUERY]
    folder = sqlite_project(tmp_path / "project", "/data/plant.db", *steps, disk={"mount": "/data"})
    disk = make_image(tmp_path / "disk.img", kind)
    done = lionpy("run", folder, *kernel, "--disk", disk)
    files = check_and_read(disk, kind)
    assert (done.returncode, list(files)) == (0, ["plant.db"])
    (tmp_path / "plant.db").write_bytes(files["plant.db"])
    with (
        contextlib.closing(sqlite3.connect(":memory:")) as expected,
        contextlib.closing(sqlite3.connect(tmp_path / "plant.db")) as made,
    ):
        expected.executescript(SCRIPT)
        rows = ["|".join(map(str, row)) for row in expected.execute(QUERY)]
        assert done.stdout.decode().splitlines() == [journal, *rows]
        assert made.execute("pragma integrity_check").fetchall() == [("ok",)]
        assert list(made.iterdump()) == list(expected.iterdump())


def test_its_prompt_edits_lines_and_ctrl_c_ends_a_query(kernel, tmp_path):
    endless = "with recursive c(n) as (select 1 union all select n + 1 from c) select n from c;"
    with boot(sqlite_project(tmp_path, console=True), kernel, "--console", "pty") as run:
        run.attach().type("\r")
        run.console.expect("sqlite> ")
        run.type("select 6 * 8\x7f7;\r")
        run.console.expect(r"42\r\n.*sqlite> ")
        run.type("\x1b[A\r")  # The up arrow brings the last line back.
        run.console.expect(r"42\r\n.*sqlite> ")
        run.type(endless + "\r")
        run.console.expect(r"\n100\r")
        run.type("\x03")
        run.console.expect("interrupted.*sqlite> ")
        run.type(".exit 3\r")
        assert run.wait() == 3
