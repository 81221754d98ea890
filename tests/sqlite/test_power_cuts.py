"""Power cuts during transactions, in every mode of journal.

A board's writes and flushes are logged once. A cut keeps all up to some flush, and a random part of
the sectors written before the next. The board and the host's sqlite3 each then recover the result.
"""

import contextlib
import itertools
import shutil
import sqlite3
import subprocess

import pytest

from tests.support.harness import write_files
from tests.support.images import FLUSH, MIB, blank, chain, check_and_read, patch, plain, read_log
from tests.support.power_cuts import applied, changes, formatted
from tests.support.seeds import seeded

pytestmark = [pytest.mark.long, pytest.mark.needs_virtio("an SD card has no flush to log")]

CUTS = 200
DISK_BYTES = 4 * MIB
STATE = """
import binascii, sqlite3

def state_of(db):
    try:
        verdict = db.execute("pragma integrity_check").fetchall()
        rows = db.execute("select * from readings order by id").fetchall()
    except sqlite3.DatabaseError as error:
        return str(error)
    return verdict, len(rows), binascii.crc32(repr(rows).encode())
"""
ON_THE_BOARD = """
import os, vfs
from lions import block, fs
disk = block.Device()

def record(steps):
    fs.mount(disk, "/disk")
    db = sqlite3.connect("/disk/a.db")
    flushes = []
    for step in steps:
        db.executescript(step)
        flushes.append(disk.counters()["flushes"])
    db.close()
    vfs.umount("/disk")
    return flushes

def recover():
    fs.mount(disk, "/disk")
    db = sqlite3.connect("/disk/a.db")
    state = state_of(db)
    db.close()
    vfs.umount("/disk")
    return state
"""
SET_UP = """
    pragma cache_size = 3; pragma wal_autocheckpoint = 20;
    create table readings(id integer primary key, sensor, note);
    create index by_sensor on readings(sensor);
"""
exec(STATE, _host := {})
state_of = _host["state_of"]


def transaction(generator):
    """It is larger than the cache, so some of it reaches the database before its commit."""
    rows = ", ".join(
        f"({generator.randrange(50)}, printf('%.{generator.randrange(1, 2500)}c', '{letter}'))"
        for letter in generator.choices("abcdefgh", k=generator.randint(2, 9))
    )
    return (
        f"begin; insert into readings(sensor, note) values {rows};"
        f" update readings set sensor = sensor + 1 where id % 4 = {generator.randrange(4)};"
        f" delete from readings where id % 11 = {generator.randrange(11)}; commit"
    )


def workload(generator):
    steps = [SET_UP]
    for mode, count in (("delete", 5), ("truncate", 2), ("persist", 2), ("wal", 8), ("delete", 1)):
        steps += [f"pragma journal_mode = {mode}"]
        steps += [transaction(generator) for _ in range(count)] + ["vacuum"]
    return steps


def states_after(steps):
    with contextlib.closing(sqlite3.connect(":memory:")) as db:
        return [state_of(db.executescript(step).connection) for step in steps]


class Rig:
    def __init__(self, run, disk, log):
        self.run, self.disk, self.log = run, disk, log

    def record(self, image, steps):
        """Return the writes between flushes, and how many flushes each step's end had seen."""
        patch(self.disk, 0, image)
        first = self.run.value("disk.counters()['flushes']")
        flushes = self.run.value(f"record({steps})")
        intervals = [[]]
        for entry in read_log(self.log):
            if entry == FLUSH:
                intervals.append([])
            else:
                intervals[-1] += entry
        return intervals[first:], [count - first for count in flushes]

    def recover(self, image):
        patch(self.disk, 0, image)
        return self.run.value("recover()")


@pytest.fixture
def rig(repl, tmp_path):
    disk, log = blank(tmp_path / "disk.img", DISK_BYTES), blank(tmp_path / "writes.log", 0)
    hasty = {"cache": {"no-flush": True}}  # The host's own disk need not wait.
    device = {"driver": "blklogwrites", "file": plain(disk) | hasty, "log": plain(log) | hasty}
    with repl("--disk", chain(**device, **{"log-super-update-interval": 1})) as run:
        run.enter_raw_repl().execute(STATE + ON_THE_BOARD)
        yield Rig(run, disk, log)


def cuts(rig, kind, steps, count, tmp_path):
    """Yield what each cut leaves on the disk, and the states that the database may then have."""
    formatted(tmp_path / "new.img", kind)
    image = (tmp_path / "new.img").read_bytes()
    intervals, flushes = rig.record(image, steps)
    states, generator = states_after(steps), seeded(f"cuts on {kind}")
    # Within each step after the first, and at the moment that it returns.
    moments = [
        (flush, step)
        for step, (first, last) in enumerate(itertools.pairwise(flushes), 1)
        for flush in range(first, last + 1)
    ]
    generator.shuffle(moments)
    durable = 0
    for flush, step in sorted(itertools.islice(itertools.cycle(moments), count)):
        image = applied(image, itertools.chain(*intervals[durable:flush]))
        durable = flush
        if flush == flushes[step]:
            yield image, states[step : step + 1]
        else:
            share = generator.choice([0.1, 0.5, 0.9])
            kept = [each for each in changes(image, intervals[flush]) if generator.random() < share]
            yield applied(image, kept), states[step - 1 : step + 1]


def recovered_by_the_host(image, kind, folder):
    shutil.rmtree(folder, ignore_errors=True)
    path = write_files(folder, {"cut.img": bytes(image)}) / "cut.img"
    if kind == "littlefs":
        write_files(folder, check_and_read(path, kind))
    else:
        subprocess.run(["mcopy", "-i", path, "::a.db*", folder], check=True)
    with contextlib.closing(sqlite3.connect(folder / "a.db")) as db:
        return state_of(db)


@pytest.mark.parametrize("kind", ["littlefs", "fat16", "exfat"])
def test_every_committed_row_outlasts_a_power_cut(rig, tmp_path, kind):
    count = CUTS // 4 if kind == "exfat" else CUTS
    checked = 0
    for image, allowed in cuts(rig, kind, workload(seeded("workload")), count, tmp_path):
        assert rig.recover(image) in allowed
        if kind != "exfat":  # No tool reads that one without repairing it.
            assert recovered_by_the_host(image, kind, tmp_path / "host") in allowed
        checked += 1
    assert checked == count


@pytest.mark.parametrize(("kind", "mode"), [("littlefs", "wal"), ("fat16", "delete")])
def test_without_syncs_a_cut_loses_rows(rig, tmp_path, kind, mode):
    """This shows that the test above can fail."""
    generator = seeded("workload")
    steps = [f"{SET_UP} pragma journal_mode = {mode}; pragma synchronous = off"]
    steps += [transaction(generator) for _ in range(6)]
    found = cuts(rig, kind, steps, CUTS, tmp_path)
    assert any(rig.recover(image) not in allowed for image, allowed in found)
