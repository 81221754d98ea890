"""Power cuts during every kind of change, on every file system.

A workload's writes and flushes are logged. A cut keeps all up to some flush, and any subset of the
sectors written before the next. What is left is mounted with no fsck, and the workload carries on
with the names that the cut touched. Every file is compared, both before and after that.

The file systems' own C meets the cuts as a program of the host's, and a board meets a sample of
them.
"""

import re
import struct
import subprocess

import pytest

from tests.support.disk_machines import MOUNT, UNMOUNT, board_machine, host_machine
from tests.support.images import check_and_read, patch
from tests.support.power_cuts import (
    FORMATS,
    SECTOR,
    after,
    applied,
    changes,
    formatted,
    outcomes,
    subsets,
    surveyed,
)
from tests.support.seeds import seeded
from tests.support.tiers import rounds

TRIES = rounds(1, 2)
KINDS = [*FORMATS, "littlefs"]
LONG, LONGEST = "a name of many entries " * 6 + "x", "n" * 250

# On FAT12 the logs end in clusters 341 and 682, whose entries span sectors. Neither log can grow
# where it is, and all the free clusters that the workload takes hold old data.
SET_UP = [
    ("write", "pad", 1, 338 * SECTOR),
    ("write", "odd.log", 2, 2 * SECTOR),
    ("write", "wall", 3, 1),
    ("write", "pad2", 4, 338 * SECTOR),
    ("write", "even.log", 5, 2 * SECTOR),
    ("write", "cfg.txt", 6, 1500),
    ("mkdir", "a"),
    *[("write", f"a/reading {n}.json", n, 600) for n in range(4)],
    ("mkdir", "b"),
    ("mkdir", "b/empty"),
    *[("write", f"closed file {n}", n, 100) for n in range(5)],
    ("write", "split", 7, 700),
    ("write", "b/pad", 8, 60 * SECTOR),
    ("remove", "b/pad"),
    ("remove", "pad"),
    ("remove", "pad2"),
]
WORKLOAD = [
    ("append", "odd.log", 10, 600),
    ("append", "even.log", 11, 600),
    ("append", "odd.log", 12, 1100),
    ("write", "cfg.new", 13, 1200),
    ("rename", "cfg.new", "cfg.txt"),
    ("write", "cfg.txt", 14, 900),
    ("overwrite", "cfg.txt", 15, 300),
    ("append", "split", 16, 400),
    ("write", f"a/{LONG}", 17, 600),
    ("write", f"a/{LONGEST}", 18, 100),
    ("rename", "a/reading 1.json", "b/a reading that has moved.json"),
    ("rename", f"a/{LONG}", f"{LONG} too"),
    ("rename", "a/reading 2.json", "a/reading 3.json"),
    ("rename", "closed file 4", "a/reading 0.json"),
    ("remove", f"a/{LONGEST}"),
    ("remove", "even.log"),
    ("write", "odd.log", 0, 0),
    ("rename", "odd.log", "Odd.Log"),
    ("rename", "cfg.txt", "CFG.txt"),
    ("mkdir", "b/a new folder"),
    ("rename", "a", "b/a new folder/a"),
    ("rename", "b/a new folder", "b/empty"),
    ("mkdir", "gone"),
    ("rmdir", "gone"),
]


@pytest.fixture(scope="module")
def host(compile_c, tmp_path_factory):
    with host_machine(compile_c, tmp_path_factory.mktemp("host")) as machine:
        yield machine


@pytest.fixture(scope="module")
def logged_board(kernel, tmp_path_factory):
    with board_machine(kernel, tmp_path_factory.mktemp("board"), logged=True) as machine:
        yield machine


def split_entry_set(image, name):
    """Put an exFAT name's checksum and size in different sectors, as other systems may.

    It must be the last name of the root, which gains a cluster.
    """
    at = image.index(name.encode("utf-16-le")) - 66
    entries, last = image[at : at + 96], at // SECTOR * SECTOR + SECTOR - 32
    table, heap, count = struct.unpack_from("<I4xII", image, 80)
    cluster = at // SECTOR - heap + 2
    bitmap = heap * SECTOR
    spare = next(n for n in range(count) if not image[bitmap + n // 8] >> n % 8 & 1)
    image[bitmap + spare // 8] |= 1 << spare % 8
    struct.pack_into("<I", image, table * SECTOR + 4 * cluster, spare + 2)
    struct.pack_into("<I", image, table * SECTOR + 4 * (spare + 2), 0xFFFFFFFF)
    image[at : last + 32] = b"\x41".ljust(32, b"\0") * ((last - at) // 32) + entries[:32]
    image[(heap + spare) * SECTOR : (heap + spare + 1) * SECTOR] = entries[32:].ljust(SECTOR, b"\0")


def set_up(machine, path, kind):
    machine.insert(formatted(path, kind))
    machine.run(*SET_UP, UNMOUNT)
    image = machine.image()
    if kind == "exfat":
        split_entry_set(image, "split")
    return image


def record(machine, image, steps):
    """Return the image as it was mounted, and for each step its writes between flushes."""
    machine.insert(image)
    return machine.image(), machine.record(*steps)


def cuts_of(image, intervals, generator):
    """Return the step's cuts, each as an image and the writes kept on it; and its final image."""
    cuts = []
    for writes in intervals:
        cuts += [(image, kept) for kept in subsets(changes(image, writes), generator)]
        image = applied(image, writes)
    return cuts, image


def carrying_on(tree, step, generator):
    """Steps that change what is left of the step's names, with new files in any freed cluster."""
    names = [each for each in step[1:] if isinstance(each, str)]
    left = [name for name in names if name in tree]
    folders = sorted({name.rpartition("/")[0] for name in names} & {"", *tree})
    folders += [name for name in left if tree[name] is None]
    steps = [("write", f"{folder}/new".lstrip("/"), 20, 1300) for folder in folders]
    steps += [("write", "spare", 19, 10)]
    files = [name for name in left if tree[name] is not None]
    generator.shuffle(files)
    for name in files[: generator.randint(1, 2)]:
        choices = [("remove", name), ("rename", "spare", name), ("append", name, 21, 1100)]
        choices += [("write", name, 22, 800), ("overwrite", name, 23, 200)]
        steps += [generator.choice(choices), ("write", "spare", 24, 1500)]
    return steps + [("write", f"{folder}/{LONG} new".lstrip("/"), 25, 2600) for folder in folders]


def check_cut(machine, image, tree, step, kind, generator):
    machine.insert(image)
    found = machine.survey()
    allowed = outcomes(tree, step, kind)
    trees = [each for each in allowed if surveyed(each) == found]
    assert trees, (step, [set(surveyed(each)) ^ set(found) for each in allowed])
    steps = carrying_on(trees[0], step, generator)
    machine.run(*steps, UNMOUNT, MOUNT)
    assert machine.survey() == surveyed(after(trees[0], *steps)), (step, steps)


def complaints_of_fsck(image):
    """Those of fsck.vfat's that would cost a file its name or contents."""
    command = ["/usr/sbin/fsck.vfat", "-n", image]
    report = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    assert re.search(r"\d+ files, \d+/\d+ clusters", report), report
    return re.findall(r"free cluster \(|out of range|Circular|Bad |Duplicate|Invalid '\.", report)


def check_all_cuts(host, image, tree, workload, kind):
    """Return the image at the workload's end."""
    image, writes = record(host, image, workload)
    generator = seeded(kind)
    for step, intervals in zip(workload, writes, strict=True):
        cuts, image = cuts_of(image, intervals, generator)
        for number, (durable, kept) in enumerate(cuts * TRIES):
            check_cut(host, applied(durable, kept), tree, step, kind, generator)
            if kind.startswith("fat") and (TRIES > 1 or number % 16 == 0):
                assert complaints_of_fsck(host.disk) == [], step
        tree = after(tree, step)
        host.insert(image)
        assert host.survey() == surveyed(tree), f"{step} was not durable"
    return image


@pytest.mark.parametrize("kind", KINDS)
def test_power_cuts(host, tmp_path, kind):
    path = tmp_path / "disk.img"
    image = check_all_cuts(host, set_up(host, path, kind), after({}, *SET_UP), WORKLOAD, kind)
    patch(path, 0, image[: path.stat().st_size])
    # The Sleuth Kit may find a renamed folder by its former name.
    files = [check_and_read(path, kind), after({}, *SET_UP, *WORKLOAD)]
    named = [{name.split("/")[-1]: data for name, data in each.items() if data} for each in files]
    assert named[0] == named[1]


@pytest.mark.parametrize("kind", KINDS)
def test_power_cuts_while_a_log_stays_open(host, tmp_path, kind):
    """It grows through two holes that lie in different sectors of the FAT, and then beyond."""
    holes = [("write", f"hole {n}", n, SECTOR) for n in range(2)]
    before = [holes[0], ("write", "pad", 2, 350 * SECTOR), holes[1], ("write", "wall", 3, 1)]
    before += [("write", "old data", 4, 9 * SECTOR), ("remove", "old data")]
    before += [("remove", hole[1]) for hole in holes]
    host.insert(formatted(tmp_path / "disk.img", kind))
    host.run(*before, UNMOUNT)
    check_all_cuts(host, host.image(), after({}, *before), [("log", "log", 5, 5 * SECTOR)], kind)


@pytest.mark.parametrize("kind", KINDS)
def test_power_cuts_while_a_file_is_shortened(host, tmp_path, kind):
    before = [("write", "a", 1, 11 * SECTOR)]
    host.insert(formatted(tmp_path / "disk.img", kind))
    host.run(*before, UNMOUNT)
    workload = [("shorten", "a", size) for size in (9 * SECTOR + 1, SECTOR, 7, 0)]
    check_all_cuts(host, host.image(), after({}, *before), workload, kind)


def test_power_cuts_while_littlefs_rewrites_a_folders_block(host, tmp_path):
    """Commits of one length fill each block many times, so old ones would fit after the new."""
    before = [("write", "a", 0, 2 * SECTOR)]
    host.insert(formatted(tmp_path / "disk.img", "littlefs"))
    host.run(*before, UNMOUNT)
    workload = [("write", "a", seed, 2 * SECTOR) for seed in range(1, 30)]
    check_all_cuts(host, host.image(), after({}, *before), workload, "littlefs")


@pytest.mark.parametrize(("kind", "options"), [("fat12", "-S 4096"), ("exfat", "-c 4096")])
def test_power_cuts_within_large_clusters(host, tmp_path, kind, options):
    """Here a folder's next sector needs no new cluster, and FAT's sectors are not the device's."""
    names = [f"{n} {'long ' * 9}name" for n in range(5)]
    workload = [("write", name, 1, 10) for name in names[:4]]
    workload += [("rename", names[0], names[4]), ("rename", names[4], names[1])]
    image = formatted(tmp_path / "disk.img", kind, *options.split())
    check_all_cuts(host, image, {}, workload, kind)


@pytest.mark.parametrize("kind", FORMATS)
def test_the_cost_in_flushes_is_as_documented(host, tmp_path, kind):
    costs = [
        (("mkdir", "d"), 2),
        (("write", "d/a", 1, 10), 2),
        (("append", "d/a", 2, 10), 2),
        (("write", "d/a", 3, 10), 3),
        (("rename", "d/a", "d/b"), 1),
        (("rename", "d/b", "b"), 2),
        (("write", "d/c", 4, 10), 2),
        (("rename", "d/c", "b"), 3),
        (("remove", "b"), 2),
        (("rename", "d", "e"), 3),
        (("rmdir", "e"), 2),
    ]
    steps = [step for step, _ in costs]
    _, writes = record(host, formatted(tmp_path / "disk.img", kind), steps)
    assert list(zip(steps, map(len, writes), strict=True)) == costs


@pytest.mark.quick_cases(2)
@pytest.mark.needs_virtio("an SD card has no flush to log")
@pytest.mark.parametrize("kind", KINDS)
def test_power_cuts_on_a_board(kernel, logged_board, tmp_path, kind):
    """The same through the interpreter, the cache and the driver. Each kernel meets other cuts."""
    board = logged_board
    image, writes = record(board, set_up(board, tmp_path / "disk.img", kind), WORKLOAD)
    generator = seeded(f"{kind} {kernel}")
    tree, every = after({}, *SET_UP), []
    for step, intervals in zip(WORKLOAD, writes, strict=True):
        cuts, image = cuts_of(image, intervals, generator)
        every += [(generator.choice(cuts), tree, step)]
        tree = after(tree, step)
    board.insert(image)
    assert board.survey() == surveyed(tree)
    for (durable, kept), tree, step in generator.sample(every, min(4 * TRIES, len(every))):
        check_cut(board, applied(durable, kept), tree, step, kind, generator)


@pytest.mark.needs_virtio("an SD card has no flush to log")
@pytest.mark.parametrize("kind", FORMATS)
def test_every_cut_of_a_save_on_a_board(logged_board, tmp_path, kind):
    """The other files put the two names in different sectors."""
    board = logged_board
    others = [("write", f"another file with a long name {n}", n, 40) for n in range(4)]
    before = [("write", "cfg.txt", 1, 700), *others, ("write", "cfg.new", 2, 700)]
    step = ("rename", "cfg.new", "cfg.txt")
    board.insert(formatted(tmp_path / "disk.img", kind))
    board.run(*before, UNMOUNT)
    image, (intervals,) = record(board, board.image(), [step])
    allowed = [surveyed(tree) for tree in outcomes(after({}, *before), step, kind)]
    steps = [("write", f"later {n}", n, 900) for n in range(3)]
    steps += [("write", "cfg.new", 3, 900), step, ("write", "last", 4, 3000)]
    for durable, kept in cuts_of(image, intervals, seeded(kind))[0]:
        board.insert(applied(durable, kept))
        found = board.survey()
        board.run(*steps)
        assert board.survey() == surveyed(after({}, *before, *steps))
        assert found in allowed
