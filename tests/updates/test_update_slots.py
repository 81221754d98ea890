"""The apps' slots and the keys, compiled for the host, with the power cut after every write."""

import hashlib
import lzma
import struct

import pytest

from lionpy.commands.deploy.answers import Outcome
from lionpy.commands.deploy.keys import point_of
from lionpy.commands.deploy.update_file import HEADER, pack_key
from lionpy.places import ROOT
from lionpy.system.system_file import read_system_file
from tests.support.seeds import seeded
from tests.support.tiers import rounds
from tests.support.update_storage import BLOCK, BUNDLE_BYTES, KEYS, Disk, app_update, image_config

NAMES = ["one", "two"]
IMAGE = image_config()


def blank(slots=3):
    return Disk(bytes((2 + slots * len(NAMES) * 3) * BLOCK))


def replacement(old, new, version):
    return pack_key("shop", version, point_of(KEYS[new]), KEYS[old])


@pytest.mark.parametrize("slots", [2, 3])
@pytest.mark.parametrize("history", range(rounds(1, 4)))
def test_a_cut_at_any_write_leaves_the_old_or_the_new_whole(storage, history, slots):
    """Each life starts from one of the last one's cuts, so cuts also follow each other."""
    generator = seeded(f"{history} {slots}")
    data, allowed, floors = blank(slots).seen, [[b""], [b""]], [0, 0]
    found, version, checked = [], 0, 0

    def note():
        found.extend((cut, [*allowed], [*floors]) for cut in disk.cuts(generator))

    for _ in range(25):
        found.clear()
        disk = Disk(data, note)
        storage.boot(IMAGE, disk)
        # Once either version has run, there is no way back to the other.
        allowed = [[storage.kept(app)] for app in range(2)]
        floors = [storage.newest(app) for app in range(2)]
        for _ in range(2):
            app, version = generator.randrange(2), version + 1
            size = generator.choice([0, 100, BLOCK - HEADER.size, BUNDLE_BYTES])
            update = app_update(NAMES[app], version, generator.randbytes(size))
            assert storage.store(app, update)
            floors[app] = version  # It goes on trial, and so must never be taken again.
            note()
            if generator.random() < 0.7:
                allowed[app] = [*allowed[app], update]
                assert storage.keep(app, update)
                allowed[app] = [update]
                note()
        for cut, versions, least in found:
            storage.boot(IMAGE, Disk(cut))
            for app in range(2):
                assert storage.kept(app) in versions[app] and storage.newest(app) >= least[app]
        checked += len(found)
        data, allowed, floors = generator.choice(found)
    assert checked > 1000


@pytest.mark.parametrize("slots", [2, 3])
def test_going_back_never_reaches_a_version_that_was_not_kept(storage, slots):
    first, second, failed = (app_update("one", n, bytes([n]) * 9000) for n in (1, 2, 3))
    disk, generator, cuts = blank(slots), seeded("back"), []
    storage.boot(IMAGE, disk)
    storage.install(0, first)
    storage.install(0, second)
    disk.on_write = lambda: cuts.extend(disk.cuts(generator))
    assert storage.store(0, failed)
    reached = set()
    for cut in [*cuts, disk.seen]:
        storage.boot(IMAGE, Disk(cut))
        newest = storage.newest(0)
        assert storage.kept(0) == second and storage.go_back(0) and storage.newest(0) == newest
        reached.add(storage.kept(0))
    # With two slots the trial took the first one's place, and the image's own files run.
    assert reached == ({first} if slots == 3 else {first, None, b""})


def test_a_cut_while_going_back_leaves_either_version_and_the_counter(storage):
    updates = [app_update("two", version) for version in (1, 2, 3)]
    disk, generator = blank(), seeded("cut back")
    storage.boot(IMAGE, disk)
    for update in updates:
        storage.install(1, update)
    for later, earlier in zip(updates[::-1], [*updates[1::-1], b""], strict=True):
        cuts = []
        disk.on_write = lambda cuts=cuts: cuts.extend(disk.cuts(generator))
        storage.boot(IMAGE, disk)
        assert storage.go_back(1)
        seen = set()
        for cut in cuts:
            storage.boot(IMAGE, Disk(cut))
            seen.add((storage.kept(1), storage.newest(1)))
        assert seen == {(later, 3), (earlier, 3)}


def with_version_7(storage):
    disk, update = blank(), app_update("two", 7)
    storage.boot(IMAGE, disk)
    storage.install(1, update)
    return disk, update


def test_a_new_image_drops_the_updates_and_a_strangers_their_numbers_too(storage):
    disk, _ = with_version_7(storage)
    for image, newest in ((image_config(2), 7), (IMAGE, 7), (image_config(1, KEYS[1]), 0)):
        storage.boot(image, disk)
        assert (storage.kept(1), storage.newest(1), storage.newest(0)) == (b"", newest, 0)


def test_no_number_is_forgotten_however_many_apps_come_and_go(storage):
    disk, names = blank(), [f"app{number}" for number in range(100)]
    versions = dict(zip(names, seeded("names").sample(range(1, 1000), 100), strict=True))
    for mark, name in enumerate(names):
        storage.boot(image_config(mark, apps=[name]), disk)
        versions[name] = max(versions[name], storage.newest(0) + 1)
        assert storage.store(0, app_update(name, versions[name]))
    for mark, name in enumerate(names):
        storage.boot(image_config(mark, apps=[name]), disk)
        assert storage.newest(0) >= versions[name]


@pytest.mark.parametrize("copy", range(2))
def test_a_record_that_rots_is_made_good_from_its_twin(storage, copy):
    disk, update = with_version_7(storage)
    disk.seen[copy * BLOCK + 200] ^= 1
    storage.boot(IMAGE, disk)
    assert (storage.kept(1), storage.newest(1)) == (update, 7)
    assert disk.durable[:BLOCK] == disk.durable[BLOCK : 2 * BLOCK]


def test_other_data_is_left_as_it_is(storage):
    data = bytes(1024) + b"a superblock".ljust(len(blank().seen) - 1024, b"\0")
    disk = Disk(data)
    assert storage.start(IMAGE, disk) == Outcome.FOREIGN_PARTITION
    assert disk.seen == data


def test_a_partition_of_format_1_keeps_its_version_through_the_change_and_any_cut(storage):
    release = ROOT / "tests/released/3b64a83"
    updates = read_system_file(release / "site/system.toml", None).updates
    data = lzma.decompress((release / "board.img.xz").read_bytes())
    old, new = ((release / name).read_bytes() for name in ("100.update", "200.update"))
    assert data[32:40] == b"LPYS" + struct.pack("<I", 1)
    same_image = image_config(
        apps=[data[104:136].rstrip(b"\0").decode()],
        system=updates.system,
        owner=data[40:72],
        image=data[72:104],
        bundle_bytes_max=updates.size,
    ).replace(point_of(KEYS[0]), updates.key)
    cuts, generator = [], seeded("format 1")
    disk = Disk(data, lambda: cuts.extend(disk.cuts(generator)))
    storage.boot(same_image, disk)
    assert (storage.kept(0), storage.newest(0)) == (old, 100)
    assert storage.store(0, new) and disk.seen[36] == 2
    for cut in cuts:
        storage.boot(same_image, Disk(cut))
        assert storage.kept(0) == old and storage.newest(0) in (100, 200)


def test_a_cut_while_the_key_is_replaced_leaves_one_key_and_all_else(storage):
    disk, update = with_version_7(storage)
    cuts, generator, seen = [], seeded("key"), set()
    disk.on_write = lambda: cuts.extend(disk.cuts(generator))
    assert storage.replace_key(replacement(0, 1, 50)) and storage.key() == 1
    for cut in cuts:
        storage.boot(IMAGE, Disk(cut))
        seen.add((storage.key(), storage.newest_key(), storage.kept(1), storage.newest(1)))
    assert seen == {(0, 0, update, 7), (1, 50, update, 7)}


def test_an_image_with_any_key_of_the_succession_takes_only_the_last(storage):
    disk, _ = with_version_7(storage)
    for old, new, version in ((0, 1, 50), (1, 0, 51), (0, 2, 52)):
        assert storage.replace_key(replacement(old, new, version))
    for key in KEYS[:3]:
        storage.boot(image_config(2, key), disk)
        assert (storage.key(), storage.newest(1), storage.newest_key()) == (2, 7, 52)


def test_a_key_that_is_only_written_to_the_disk_is_not_trusted(storage):
    disk, _ = with_version_7(storage)
    assert storage.replace_key(replacement(0, 1, 50))
    forged = disk.seen[32:BLOCK].replace(point_of(KEYS[1]), point_of(KEYS[2]))
    disk.seen[: 2 * BLOCK] = 2 * (hashlib.sha256(forged).digest() + forged)
    storage.boot(IMAGE, disk)
    assert (storage.key(), storage.newest_key()) == (0, 50)


def test_the_oldest_replacement_makes_room_once_no_image_needs_it(storage):
    disk, _ = with_version_7(storage)
    assert all(storage.replace_key(replacement(n, n + 1, 50 + n)) for n in range(7))
    assert not storage.replace_key(replacement(7, 8, 60)) and storage.key() == 7
    storage.boot(image_config(2, KEYS[1]), disk)
    assert storage.replace_key(replacement(7, 8, 60))
    assert not storage.replace_key(replacement(8, 9, 61))
    storage.boot(image_config(3, KEYS[1]), disk)
    assert (storage.key(), storage.newest(1)) == (8, 7)
