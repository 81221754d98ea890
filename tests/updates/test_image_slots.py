"""A card's two images, compiled for the host, with the power cut after every write.

U-Boot's script is a model here. test_deploy_image.py has the real one.
"""

import copy
import zlib
from dataclasses import dataclass, field

import pytest

from lionpy.card.boot_record import RECORD, SLOTS_OFFSET_BYTES, STATES, pack_record
from lionpy.commands.deploy.keys import point_of
from lionpy.commands.deploy.update_file import ImageLabel, pack_image, pack_key
from lionpy.wiring.updates import IMAGE_PIECE_BYTES
from tests.support.seeds import seeded
from tests.support.tiers import rounds
from tests.support.update_storage import BLOCK, KEYS, SECTOR, Disk, app_update, image_config

SLOT_BYTES = IMAGE_PIECE_BYTES + 4 * BLOCK
RECORDS_BYTES = (2 + 2 * 3 * 3 * 5) * BLOCK
TRIAL = STATES["trial"]


@dataclass
class Image:
    version: int
    apps: list
    key: int
    fit: bytes
    config: bytes


def make_image(generator, version, key=0, tries=1):
    """Each has its own apps, in its own order, with its own size of slot."""
    apps = generator.sample(["one", "two", "three"], generator.randint(1, 3))
    size = generator.choice([100, 2 * BLOCK, IMAGE_PIECE_BYTES, IMAGE_PIECE_BYTES + 5000])
    config = image_config(
        version,
        KEYS[key],
        apps,
        image_version=version,
        bundle_bytes_max=generator.choice([3000, 12000, 20000]),
        card={"slot_bytes": SLOT_BYTES, "tries": tries},
    )
    return Image(version, apps, key, generator.randbytes(size), config)


def update_of(image):
    return pack_image(ImageLabel("shop", "any", image.version, bytes(8)), image.fit, KEYS[0])


def new_card(image):
    records = [pack_record(sequence=n).ljust(BLOCK, b"\0") for n in (1, 0)]
    slots = b"".join(records).ljust(SLOTS_OFFSET_BYTES, b"\0") + image.fit
    return bytes(RECORDS_BYTES), slots.ljust(SLOTS_OFFSET_BYTES + 2 * SLOT_BYTES, b"\0")


def u_boot(disk, signed):
    """Return the image that it starts: one of `signed`, since it checks signatures."""
    copies = {at: bytes(disk.seen[at : at + SECTOR]) for at in (0, BLOCK)}
    whole = [at for at, data in copies.items() if zlib.crc32(data[:-4]).to_bytes(4) == data[-4:]]
    place = max(whole, key=lambda at: RECORD.unpack(copies[at])["sequence"])
    record = RECORD.unpack(copies[place])
    del record["crc"]

    def start(slot, **changes):
        nonlocal place, record
        if (changed := record | changes | {"booted": slot}) != record:
            record, place = changed | {"sequence": record["sequence"] + 1}, BLOCK - place
            disk.write(place, pack_record(**record))  # It never flushes.
        at = SLOTS_OFFSET_BYTES + slot * SLOT_BYTES
        return next((each for each in signed if disk.seen.startswith(each.fit, at)), None)

    kept = record["kept"]
    if record["state"] != TRIAL:
        return start(kept) or start(1 - kept)
    if record["tries"] == 0:
        return start(kept, state=STATES["exhausted"])
    return start(1 - kept, tries=record["tries"] - 1) or start(
        kept, state=STATES["rejected"], tries=0
    )


@dataclass
class Promise:
    """What must hold if the power is cut now."""

    images: set  # the versions of which one must run, once any trial has failed
    earlier: set = field(default_factory=set)  # those that going back may reach
    keys: set = field(default_factory=lambda: {0})
    files: dict = field(default_factory=dict)  # by image and app, the updates that may run
    floors: dict = field(default_factory=dict)  # by app, and for "image"


class Board:
    def __init__(self, storage, generator, tries):
        self.storage, self.generator, self.tries = storage, generator, tries
        self.signed = [make_image(generator, 0, tries=tries)]
        self.promise, self.cuts, self.version = Promise({0}), [], 0
        self.done = set()

    def power(self, card, *, notes_cuts):
        self.disks = [Disk(part, self.note if notes_cuts else lambda: None) for part in card]

    def note(self):
        cards = zip(*(disk.cuts(self.generator) for disk in self.disks), strict=True)
        promise = copy.deepcopy(self.promise)
        self.cuts += [(card, promise) for card in cards]

    def boot(self):
        self.image = u_boot(self.disks[1], self.signed)
        self.storage.boot(self.image.config, *self.disks)

    def boot_past_any_trial(self):
        for _ in range(self.tries + 1):
            self.boot()
            if not self.storage.is_trial():
                return
        raise AssertionError("the trial never ends")

    def assert_keeps(self, promise):
        assert self.storage.key() in promise.keys
        assert self.storage.newest_image() >= promise.floors.get("image", 0)
        for app, name in enumerate(self.image.apps):
            assert self.storage.kept(app) in promise.files.get((self.image.version, name), [b""])
            assert self.storage.newest(app) >= promise.floors.get(name, 0)

    def check(self, card, promise):
        self.power(card, notes_cuts=False)
        self.boot_past_any_trial()
        assert self.image.version in promise.images
        self.assert_keeps(promise)
        if self.storage.leave_image():
            left = self.image
            self.boot()
            assert self.image.version in promise.earlier - {left.version}
            self.assert_keeps(promise)
            assert not self.storage.leave_image()

    def live(self, card, promise):
        self.promise, self.cuts = copy.deepcopy(promise), []
        self.power(card, notes_cuts=True)
        self.boot_past_any_trial()
        self.promise.images, self.promise.keys = {self.image.version}, {self.storage.key()}
        steps = [self.update_app, self.update_image, self.replace_key, self.go_back]
        for step in self.generator.choices(steps, [4, 4, 1, 2], k=3):
            self.version += 1
            step()
            self.note()

    def update_app(self):
        app, name = self.generator.choice(list(enumerate(self.image.apps)))
        files = self.generator.randbytes(2000)
        update = app_update(name, self.version, files, KEYS[self.storage.key()])
        place = self.image.version, name
        self.promise.files[place] = [self.storage.kept(app), update]
        self.storage.install(app, update)
        self.promise.files[place], self.promise.floors[name] = [update], self.version

    def replace_key(self):
        old = self.storage.key()
        if old < 7:
            self.promise.keys = {old, old + 1}
            update = pack_key("shop", self.version, point_of(KEYS[old + 1]), KEYS[old])
            assert self.storage.replace_key(update)
            self.promise.keys = {old + 1}

    def update_image(self):
        old, new = (
            self.image,
            make_image(self.generator, self.version, self.storage.key(), self.tries),
        )
        self.signed.append(new)
        assert self.storage.store_image(update_of(new))
        self.promise.floors["image"], self.promise.earlier = new.version, set()
        self.boot()
        assert self.image is new and self.storage.is_trial()
        self.done.add(fate := self.generator.choice(["kept", "kept", "crashed", "hung"]))
        if fate == "kept":
            self.promise.images, self.promise.earlier = {old.version, new.version}, {old.version}
            assert self.storage.keep_image()
            self.promise.images = {new.version}
            return
        if fate == "crashed":
            assert self.storage.fail_image(b"it crashed")
        self.boot_past_any_trial()
        assert self.image is old

    def go_back(self):
        before = self.promise.images
        self.promise.images = before | self.promise.earlier
        if self.storage.leave_image():
            self.promise.images -= before
            self.boot()
            self.done.add("left")
        self.promise.images = {self.image.version}


@pytest.mark.parametrize("tries", [1, pytest.param(3, marks=pytest.mark.long)])
def test_a_cut_at_any_write_leaves_an_image_that_was_kept_with_its_apps(storage, tries):
    """Each life starts from one of the last one's cuts, so cuts also follow each other."""
    generator = seeded(f"images {tries}")
    board = Board(storage, generator, tries)
    card, promise, checked = new_card(board.signed[0]), board.promise, 0
    while checked < rounds(500, 5000) or board.done != {"kept", "crashed", "hung", "left"}:
        board.live(card, promise)
        for cut in board.cuts:
            board.check(*cut)
        checked += len(board.cuts)
        card, promise = generator.choice(board.cuts)


@pytest.fixture
def board(storage):
    board = Board(storage, seeded("board"), 1)
    board.power(new_card(board.signed[0]), notes_cuts=False)
    board.boot()
    board.signed.append(make_image(board.generator, 5))
    return board


@pytest.mark.parametrize("at", [50, BLOCK + 50, IMAGE_PIECE_BYTES + 50])
def test_an_image_that_does_not_read_back_is_not_tried(board, at):
    new, images = board.signed[1], board.disks[1]
    new.fit = b"\1" * (IMAGE_PIECE_BYTES + 5000)

    def spoil():
        images.seen[SLOTS_OFFSET_BYTES + SLOT_BYTES + at] = 0

    images.on_write = spoil
    assert not board.storage.store_image(update_of(new))
    board.boot()
    assert board.image.version == 0 and not board.storage.is_trial()


def test_an_old_image_knows_itself_though_u_boot_could_not_write_that_it_fell_back(board):
    old, new = board.signed
    update = app_update(old.apps[0], 1)
    board.storage.install(0, update)
    assert board.storage.store_image(update_of(new))
    board.boot()
    board.storage.boot(old.config, *board.disks)
    assert not board.storage.is_trial() and board.storage.kept(0) == update
    board.boot()
    assert board.image is old


def test_the_image_before_takes_over_from_a_kept_one_that_rots(board):
    old, new = board.signed
    assert board.storage.store_image(update_of(new))
    board.boot()
    assert board.storage.keep_image()
    board.disks[1].seen[SLOTS_OFFSET_BYTES + SLOT_BYTES + 50] ^= 1
    board.boot()
    assert board.image is old and not board.storage.leave_image()
    assert board.storage.store_image(update_of(make_image(board.generator, 6)))
    assert board.disks[1].seen.startswith(old.fit, SLOTS_OFFSET_BYTES)
