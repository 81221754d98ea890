"""Whole images, on a card that Debian's U-Boot boots."""

import shutil

import pytest

from lionpy.card.boot_key import beside
from lionpy.card.signed_image import make_fit, signing_key
from lionpy.commands.deploy.answers import Outcome
from lionpy.commands.deploy.keys import make_key
from lionpy.commands.deploy.sending import await_verdict, deliver
from lionpy.commands.deploy.update_file import HEADER, ImageLabel, pack_image
from lionpy.system.card import IMAGES_PARTITION
from lionpy.system.card_layout import for_card
from tests.support.cards import CardBoard, build_card, copy_card, partitions, read_at, slot_offset
from tests.support.harness import lionpy, write_files
from tests.support.images import FLUSH, blank, chain, patch, plain, read_log
from tests.support.updates import Project, Shop, obedient

pytestmark = [pytest.mark.long, pytest.mark.only_kernel("sel4")]

APP = """
[apps.web]
source = "web"
heap = "1MiB"
network = true
restart = "on-failure"
rollback = true
disk = { partition = 1, mount = "/data", format = "littlefs", cache = "256KiB" }
"""
UPDATES = """
apps = ["web"]
disk = { partition = 2 }
size = "64KiB"
timeout = 600
settle = 1
crash_limit = 2
"""
IN_C = '\n[apps.helper]\nsource = "helper"\nlanguage = "c"\n'
WITH_REPL = '\n[apps.helper]\nsource = "helper"\nheap = "1MiB"\nconsole = true\n'
NEVER_UP = {"web/main.py": "import time; time.sleep(999)"}
BRANCH_TO_ITSELF = bytes.fromhex("00000014")
APP_VERSION = 500


class Card(CardBoard, Shop):
    def __init__(self, project, card):
        Shop.__init__(self, project, "--card", card)

    def send_image(self, update, meanwhile=lambda: None):
        assert deliver(self.address, update, lambda: None).outcome == Outcome.RESTARTING
        meanwhile()
        return await_verdict(self.address, update[: HEADER.size], 600)


class Factory:
    def __init__(self, top):
        self.top = top
        self.project = Project.make(top, APP, UPDATES, {"web/main.py": obedient("flashed")})
        self.key = ["--key", self.project.key_path]
        assert lionpy("keygen", self.project.folder, "--boot-only", *self.key).returncode == 0
        self.card = build_card(self.project.folder, top / "out", *self.key)
        self.app = self.project.update(obedient("deployed"), version=APP_VERSION)

    def changed(self, name, files, more=""):
        """A copy of the project, whose slots for apps have another size."""
        folder = write_files(shutil.copytree(self.project.folder, self.top / name), files)
        toml = folder / "system.toml"
        toml.write_text(toml.read_text().replace('size = "64KiB"', 'size = "128KiB"') + more)
        return folder

    def image(self, name, version, files, more=""):
        folder, out = self.changed(name, files, more), self.top / f"{name}.update"
        done = lionpy("deploy", folder, "--image", "--out", out, "--version", version, *self.key)
        assert done.returncode == 0
        return out.read_bytes()

    def wrap(self, fit, version, key=None, **changes):
        system = for_card(self.project.system())
        label = ImageLabel("shop", system.board.name, version, system.card.digest)
        return pack_image(label._replace(**changes), fit, key or self.project.key)


@pytest.fixture(scope="module")
def factory(kernel, tmp_path_factory):
    return Factory(tmp_path_factory.mktemp("images"))


@pytest.fixture(scope="module")
def good(factory):
    return factory.image("good", 2000, {"web/main.py": obedient("new")})


@pytest.fixture(scope="module")
def board(factory):
    """Each test leaves it with the flashed image and the deployed app, and a higher counter."""
    with Card(factory.project, copy_card(factory.card, factory.top / "card.img")) as board:
        board.starts("flashed")
        assert board.send(factory.app).outcome == Outcome.KEPT
        yield board


def test_what_is_not_signed_for_this_card_is_refused_with_no_restart(
    board, factory, good, tmp_path
):
    stranger = make_key(tmp_path / "stranger")[0]
    cases = [
        (factory.wrap(b"fit", 600, stranger), "another key"),
        (good[:160] + bytes(64) + good[HEADER.size :], "not signed"),
        (good[:8] + b"\xff" + good[9:], "altered"),
        (good[:-5000] + bytes([good[-5000] ^ 1]) + good[-4999:], "altered"),
        (good[:300_000], "truncated, after 300,000 bytes"),
        (factory.wrap(b"fit", 600) + b"more", "altered"),
        (factory.wrap(b"fit", 600, board="maaxboard"), "this one is qemu_virt_aarch64"),
        (factory.wrap(b"fit", 600, layout=bytes(8)), "other partitions"),
        (factory.wrap(bytes(33 << 20), 600), "slot of 33,554,432 bytes"),
    ]
    for update, cause in cases:
        answer = str(board.send(update))
        assert answer.startswith("refused") and cause in answer
    assert board.word() == "deployed" and board.console.data.count(b"Starting kernel") == 1


def test_u_boot_refuses_an_image_that_the_boot_key_did_not_sign(board, factory):
    answer = board.send_image(factory.wrap(make_fit(BRANCH_TO_ITSELF, 0x7000_0000, None), 700))
    assert str(answer).startswith("rolled back: U-Boot refused it")
    assert board.word() == "deployed"


def test_an_image_that_hangs_is_left_at_the_next_reset(board, factory):
    key = signing_key(factory.project.system(), beside(factory.project.key_path))
    update = factory.wrap(make_fit(BRANCH_TO_ITSELF, 0x7000_0000, key), 800)

    def reset_once_it_hangs():
        while board.booted_slot() != 1:
            pass
        board.reset()

    assert str(board.send_image(update, reset_once_it_hangs)).startswith("rolled back: it hung")
    assert board.word() == "deployed"
    assert "old or replayed" in str(board.send(update))


@pytest.mark.parametrize(
    ("version", "files", "more", "reason"),
    [
        (900, {"web/main.py": "\n1 / 0"}, "", "web: /rom/main.py:2: ZeroDivisionError"),
        (901, NEVER_UP | {"helper/main.c": "int main() { return 3; }"}, IN_C, "helper: it faulted"),
        (902, NEVER_UP | {"helper/main.py": "{}[1]"}, WITH_REPL, "helper: /rom/main.py:1: KeyErr"),
    ],
    ids=["in Python", "in C", "not updated"],
)
def test_an_image_whose_app_crashes_falls_back(board, factory, version, files, more, reason):
    answer = board.send(factory.image(str(version), version, files, more))
    assert str(answer).startswith(f"rolled back: {reason}")
    assert board.word() == "deployed"


def test_an_image_that_was_kept_and_keeps_crashing_goes_back(board, good):
    assert board.send(good).outcome == Outcome.KEPT
    board.console.expect("starting new")
    board.order("1 / 0")
    board.starts("new")
    board.order("1 / 0")
    board.messages.find("image: version 2000 is rolled back: it crashed repeatedly")
    board.console.expect("starting deployed")
    assert "old or replayed, and was rolled back: it was kept" in str(board.send(good))


def test_data_counters_and_a_new_key_outlast_an_image_and_its_rollback(board, factory, tmp_path):
    """The last test of this board: it takes versions from the clock."""
    project, folder = factory.project, factory.changed("last", {"web/main.py": obedient("last")})
    keys = ["--old-key", project.key_path, "--key", tmp_path / "new", "--out", tmp_path / "key"]
    assert lionpy("keygen", folder, "--replace", *keys).returncode == 0
    assert lionpy("deploy", tmp_path / "key", board.address).returncode == 0
    board.order("log = open('/data/log', 'w'); log.write('unflushed')")
    deploy = ["deploy", folder, board.address, "--key", tmp_path / "new"]
    done = lionpy("deploy", folder, "--image", board.address, "--key", tmp_path / "new")
    assert done.returncode == 0 and done.stdout.endswith(b": healthy, and kept\n")
    assert board.word() == "last"
    board.order("print('has', open('/data/log').read(), update.on_trial())")
    board.console.expect("has unflushed False")
    assert b"replayed" in lionpy(*deploy, "--version", 3000).stdout  # It is older than the image.
    write_files(folder, {"web/main.py": obedient("later")})
    assert lionpy(*deploy).returncode == 0

    board.order("update.rollback(image=True)")
    board.console.expect("starting deployed")
    assert board.send(project.update(obedient("thief"))).outcome == Outcome.OTHER_KEY
    assert b"replayed" in lionpy(*deploy, "--anyway", "--version", 3000).stdout
    board.order("update.rollback(image=True)")
    board.console.expect("no earlier version")


def test_an_older_image_is_refused_even_after_the_record_is_erased(factory, good, tmp_path):
    card = copy_card(factory.card, tmp_path / "card.img")
    with Card(factory.project, card) as board:
        assert board.send(good).outcome == Outcome.KEPT
    patch(card, partitions(card)[2][0], bytes(8192))
    with Card(factory.project, card) as board:
        board.starts("new")
        answer = deliver(board.address, factory.wrap(b"fit", 1999), print)
        assert answer.outcome == Outcome.REPLAYED


def states_that_differ(card, entries, places):
    """Patch the card with each write in turn, and stop wherever a block at `places` has changed."""
    seen = set()
    for entry in entries:
        if entry != FLUSH:
            patch(card, entry[0][0], b"".join(sector for _, sector in entry))
            if (state := b"".join(read_at(card, at, 4096) for at in places)) not in seen:
                seen.add(state)
                yield


def test_a_power_cut_after_each_write_leaves_the_old_image_or_the_new(factory, good, tmp_path):
    """Writes to the rest of the spare slot are not told apart: it has no first block meanwhile."""
    card, log = copy_card(factory.card, tmp_path / "card.img"), blank(tmp_path / "writes.log", 0)
    logged = chain(
        driver="blklogwrites", file=plain(card), log=plain(log), **{"log-super-update-interval": 1}
    )
    with Card(factory.project, logged) as board:
        assert board.send(factory.app).outcome == Outcome.KEPT
        board.word()
        state, before = copy_card(card, tmp_path / "state.img"), len(read_log(log))
        assert board.send(good).outcome == Outcome.KEPT
        entries = read_log(log)[before:]

    starts = [partitions(card)[number][0] for number in (2, IMAGES_PARTITION)]
    places = [slot_offset(card, 1), *(start + offset for start in starts for offset in (0, 4096))]
    outcomes = []
    for _ in states_that_differ(state, entries, places):
        with Card(factory.project, copy_card(state, card)) as board:
            word = board.console.expect(r"\bstarting (\w+)\s")[1].decode()
            while (answer := deliver(board.address, good[: HEADER.size], print)).outcome == (
                Outcome.BUSY
            ):
                board.messages.find("is healthy, and is kept")
            outcomes.append((word, answer.outcome))
            assert board.send(factory.app).outcome == Outcome.REPLAYED
    print(f"{sum(each != FLUSH for each in entries)} writes, {len(outcomes)} states")
    untouched, used_up = ("deployed", Outcome.TRUNCATED), ("deployed", Outcome.IMAGE_FAILED)
    new = ("new", Outcome.IMAGE_RUNS)
    runs = [each for at, each in enumerate(outcomes) if each not in outcomes[at - 1 : at]]
    # The second `used_up` is a cut in the trial, after U-Boot has counted its one try.
    assert runs == [untouched, used_up, new, used_up, new]
