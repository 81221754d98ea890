"""Updates of a running board: what it takes, what it refuses, and what it rolls back."""

import hashlib
import random
import socket
import struct

import pytest

from lionpy.commands.deploy.answers import ANSWER, Outcome, parse_answer
from lionpy.commands.deploy.keys import make_key
from lionpy.commands.deploy.update_file import HEADER, ImageLabel, pack_image
from lionpy.system.bundle import pack_bundle
from tests.support.harness import PATIENCE_S, lionpy
from tests.support.updates import Board, Project, server

APPS = """
[apps.web]
source = "web"
heap = "2MiB"
network = true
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
size = "1MiB"
timeout = 600
settle = 1
min_version = 500
"""


@pytest.fixture(scope="module")
def shop(kernel, tmp_path_factory):
    files = {"keeper/boot.py": "from lions import system"}
    project = Project.make(tmp_path_factory.mktemp("deploy"), APPS, UPDATES, files)
    with Board(project, *kernel) as board:
        board.word()
        yield board.enter_raw_repl()


@pytest.fixture
def keeper(shop):
    """The other app's REPL. In the raw one, what `web` prints is held back."""
    return shop.enter_raw_repl()


def restarts(keeper):
    return dict(keeper.value("[(d.name, d.restarts) for d in system.domains()]"))


def flipped(data, offset):
    return data[:offset] + bytes([data[offset] ^ 1]) + data[offset:][1:]


def test_a_version_below_the_images_least_is_refused(shop):
    answer = shop.deploy(server("early"), version=499)
    assert answer.outcome == Outcome.REPLAYED and answer.figure >= 499


def test_a_large_update_arrives_whole_and_restarts_only_its_app(shop, keeper):
    data = random.Random(1).randbytes(1_000_000)
    check = f"""
import hashlib, lions
assert hashlib.sha256(open("data", "rb").read()).digest() == {hashlib.sha256(data).digest()}
assert lions.update.on_trial() and lions.update.version() > 500
"""
    before = restarts(keeper)
    assert shop.deploy(server("large", check), files={"data": data}).outcome == Outcome.KEPT
    assert shop.word() == "large"
    assert restarts(keeper) == before | {"web": before["web"] + 1}
    again = shop.deploy(server("large", check), files={"data": data})
    assert again.outcome == Outcome.UNCHANGED and restarts(keeper)["web"] == before["web"] + 1


def test_bad_updates_are_refused_with_the_cause_and_disturb_nothing(shop, keeper, tmp_path):
    main, key = server("bad"), shop.project.key
    good, signature = shop.project.update(main), HEADER.size - 64
    stranger = make_key(tmp_path / "other")[0]
    forged = shop.project.update(main, key=stranger)
    cases = [
        (pack_bundle({"main.py": main.encode()}), "not signed"),
        (good[:signature] + bytes(64) + good[HEADER.size :], "not signed"),
        (forged, "another key"),
        (good[:32] + forged[32:], "altered"),
        (good[:signature] + b"\xff" * 64 + good[HEADER.size :], "altered"),
        *((flipped(good, at), "altered") for at in (9, 16, 20, 32, 64, 96, 128, 223, 224, -1)),
        (good + b"more", "altered"),
        *((good[:cut], f"truncated, after {cut} bytes") for cut in (0, 3, 223, 224, len(good) - 1)),
        (shop.project.update(main, files={"x": bytes(2**20)}), "updates.size of 1,048,576"),
        (good[:4] + struct.pack("<I", 4) + good[8:], "only updates up to format 3"),
        (good[:4] + struct.pack("<I", 2) + good[8:], "altered"),
        (
            pack_image(ImageLabel("shop", "any", 9000, bytes(8)), b"fit", key),
            "not booted from a card",
        ),
        (b"GET / HTTP/1.1\r\n\r\n", "not an update"),
        (shop.project.update(main, system="other"), 'another system; the board is "shop"'),
        (shop.project.update(main, app="keeper"), "no app of that name"),
        (shop.project.update(main, fixed=flipped(shop.project.fixed, 0)), "differs in system.toml"),
        (shop.project.update(main, fixed=flipped(shop.project.fixed, 8)), "differs in native code"),
    ]
    before = restarts(keeper), shop.word()
    for update, cause in cases:
        answer = str(shop.send(update))
        assert answer.startswith("refused") and cause in answer
    assert (restarts(keeper), shop.word()) == before


def test_no_version_is_taken_twice_or_after_a_later_one(shop):
    unsent, kept, broken = map(shop.project.update, (server("a"), server("b"), "1 / 0"))
    assert shop.send(kept).outcome == Outcome.KEPT
    assert [shop.send(each).outcome for each in (kept, unsent)] == [Outcome.REPLAYED] * 2
    assert [shop.send(broken).outcome for _ in "12"] == [Outcome.ROLLED_BACK, Outcome.REPLAYED]
    assert shop.word() == "b"


@pytest.mark.parametrize(
    ("main", "cause"),
    [
        ("\nimport missing", "main.py:2: ModuleNotFoundError: no module named 'missing'"),
        ("raise ValueError('\\x1b[2J' + 'é' * 200)", "ValueError: [2Jéé"),
        ("import sys; sys.exit(3)", "ended with status 3"),
        ("pass", "had not called lions.update.confirm()"),
        ("import machine; machine.mem32[16]", "faulted"),
        ("import machine; machine.reset()", "was reset"),
        ("import machine, time; machine.WDT(timeout=50); time.sleep(99)", "was res"),
        ("import lions; lions.update.confirm(); 1 / 0", "ZeroDivisionError"),
        (server("late", after="import time; time.sleep(0.1); 1 / 0"), "ZeroDivisionError"),
    ],
)
def test_a_version_that_fails_is_rolled_back(shop, main, cause):
    before = shop.word()
    answer = shop.deploy(main)
    assert answer.outcome == Outcome.ROLLED_BACK and cause in str(answer)
    assert shop.word() == before


def test_a_program_with_no_port_confirms_and_may_then_end(shop):
    assert shop.deploy("import lions; lions.update.confirm()").outcome == Outcome.KEPT
    shop.messages.find("web ended with status 0")
    assert shop.deploy(server("revived")).outcome == Outcome.KEPT
    assert shop.word() == "revived"


def test_a_trial_does_not_outlast_its_updater(shop, keeper):
    before = shop.word()
    update = shop.project.update("import time; time.sleep(999)")
    answer = shop.send(update, lambda: keeper.execute("system.restart('updater')"))
    assert answer.outcome == Outcome.INTERRUPTED
    assert shop.word() == before and shop.send(update).outcome == Outcome.REPLAYED
    counts = restarts(keeper)
    keeper.execute("system.restart('updater')")
    assert shop.send(update).outcome == Outcome.REPLAYED  # by its next life
    assert shop.word() == before and restarts(keeper)["web"] == counts["web"]


def test_idle_and_abandoned_connections_hold_nobody_up(shop):
    idle = [socket.create_connection(shop.address) for _ in range(20)]
    update = shop.project.update("1 / 0")
    with socket.create_connection(shop.address, PATIENCE_S) as peer:
        peer.sendall(update[: HEADER.size + 10])
        assert parse_answer(peer.recv(ANSWER.size, socket.MSG_WAITALL)).outcome == Outcome.SEND
    assert shop.send(update).outcome == Outcome.ROLLED_BACK
    for each in idle:
        each.close()


def test_each_board_of_a_list_has_its_outcome(shop, tmp_path):
    """The last test of this board: it changes the folder, and takes a version from the clock."""
    folder = shop.project.folder
    (folder / "web/main.py").write_text(server("listed"))
    with (folder / "system.toml").open("a") as file:
        file.write('[channels.new]\nfrom = "web"\nto = "keeper"\n')
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        dead = f"127.0.0.1:{closed.getsockname()[1]}"
        (tmp_path / "boards").write_text(f"\ufeff{dead}\r\n{shop.address}  # the real one\r\n")
        command = ["deploy", folder, f"@{tmp_path}/boards", "--key", shop.project.key_path]
        done = lionpy(*command, "--anyway")
    outcomes = dict(line.split(": ", 1) for line in done.stdout.decode().splitlines())
    assert "failed: could not connect" in outcomes[dead]
    assert "kept; but the board's image differs in system.toml" in outcomes[str(shop.address)]
    assert done.returncode == 1 and f"1 of 2 boards failed: {dead}\n" in done.stderr
    assert "leaves out keeper" in done.stderr and shop.word() == "listed"
