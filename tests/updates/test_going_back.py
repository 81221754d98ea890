"""On a running board: rollback(), crash loops, and a new key."""

import socket

import pytest

from lionpy.commands.deploy.answers import ANSWER, Outcome, parse_answer
from lionpy.commands.deploy.keys import make_key
from lionpy.commands.deploy.update_file import HEADER
from tests.support.harness import PATIENCE_S, lionpy
from tests.support.updates import Project, Shop, obedient

pytestmark = pytest.mark.long

APPS = """
[apps.web]
source = "web"
heap = "1MiB"
network = true
restart = "on-failure"
rollback = true
disk = { partition = 1, mount = "/data", required = true, cache = "256KiB" }

[apps.keeper]
source = "keeper"
heap = "1MiB"
console = true
system = "control"
"""
UPDATES = """
apps = ["web"]
disk = { partition = 2 }
size = "64KiB"
timeout = 600
settle = 0
crash_limit = 3
"""


@pytest.fixture(scope="module")
def shop(kernel, tmp_path_factory):
    files = {"web/main.py": obedient("image"), "keeper/boot.py": "from lions import system, update"}
    project = Project.make(tmp_path_factory.mktemp("back"), APPS, UPDATES, files)
    with Shop(project, *kernel) as board:
        board.starts("image")
        yield board


def test_rollback_goes_back_one_kept_version_at_a_time(shop):
    first, second = shop.install("first"), shop.install("second")
    assert shop.deploy("1 / 0").outcome == Outcome.ROLLED_BACK
    shop.starts("second")
    shop.order("log = open('/data/log', 'w'); log.write('unflushed'); update.rollback()")
    shop.starts("first")
    shop.order("print('has', open('/data/log').read()); update.rollback()")
    shop.console.expect("has unflushed")
    shop.starts("image")
    assert [shop.send(each).outcome for each in (first, second)] == [Outcome.REPLAYED] * 2
    shop.order("update.rollback()")
    shop.console.expect("no earlier version")
    shop.starts("image")


def test_rollback_needs_its_grant(shop):
    shop.type("update.rollback()\r")
    shop.console.expect("rollback = true for this app")


def test_rollback_in_a_trial_fails_it(shop):
    answer = shop.deploy("from lions import update; update.rollback()")
    assert str(answer) == "rolled back: lions.update.rollback() was called"
    shop.starts("image")


def test_a_stalled_update_neither_delays_a_rollback_nor_runs(shop):
    shop.install("older")
    shop.install("newer")
    update = shop.project.update(obedient("half"))
    with socket.create_connection(shop.address, PATIENCE_S) as peer:
        peer.sendall(update[:-10])
        assert parse_answer(peer.recv(ANSWER.size, socket.MSG_WAITALL)).outcome == Outcome.SEND
        shop.order("update.rollback()")
        shop.starts("older")
        answer = parse_answer(peer.recv(ANSWER.size, socket.MSG_WAITALL))
    assert answer.outcome in (Outcome.INTERRUPTED, Outcome.TRUNCATED)  # if the host was slow


def test_a_version_that_keeps_crashing_goes_back_and_no_further(shop):
    shop.install("sound")
    shop.order("1 / 0")  # It must not count against the next version.
    shop.starts("sound")
    shaky = shop.install("shaky")
    for ending in ("1 / 0", "machine.reset()", "machine.mem32[16]"):
        shop.order(ending)
        shop.starts("shaky")
    shop.type("system.restart('web')\r")
    shop.starts("shaky")
    assert b"crashed repeatedly" not in shop.messages.data
    shop.order("import time; machine.WDT(timeout=50); time.sleep(99)")
    shop.messages.find("is rolled back: it crashed repeatedly")
    shop.console.expect("starting sound")
    shop.order("1 / 0")
    shop.starts("sound")
    assert shop.send(shaky).outcome == Outcome.REPLAYED


def test_a_new_key_shuts_the_old_one_out_and_keeps_the_counters(shop, tmp_path):
    """The last test of this board: it changes the folder, and takes versions from the clock."""
    project, stranger = shop.project, make_key(tmp_path / "stranger")[0]
    kept = shop.install("before")
    assert shop.send(project.key_update(stranger, key=stranger)).outcome == Outcome.OTHER_KEY
    good = project.key_update(stranger)
    assert shop.send(good[:70] + bytes([good[70] ^ 1]) + good[71:]).outcome == Outcome.ALTERED

    new, file = tmp_path / "new key", tmp_path / "key.update"
    keys = ["--old-key", project.key_path, "--key", new]
    assert lionpy("keygen", project.folder, "--replace", *keys, "--out", file).returncode == 0
    for _ in "12":
        done = lionpy("deploy", file, shop.address)
        assert done.returncode == 0 and b"in force" in done.stdout

    shop.type("system.restart('updater')\r")
    shop.messages.find("restarting updater")
    for update in (project.update(obedient("thief")), good):
        assert shop.send(update).outcome == Outcome.OTHER_KEY
    (project.folder / "web/main.py").write_text(obedient("after"))
    deploy = ["deploy", project.folder, shop.address, "--key", new]
    assert b"replayed" in lionpy(*deploy, "--version", HEADER.unpack(kept)["version"]).stdout
    assert lionpy(*deploy).returncode == 0
    shop.starts("after")
    shop.order("update.rollback()")
    shop.starts("before")  # which the old key signed
