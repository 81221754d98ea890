"""`lionpy disk` on partitioned images, against sfdisk, mtools and littlefs's own code."""

import fcntl
import io

import pytest

from lionpy.disk.partition_table import Partition, Purpose, read_table, write_gpt
from lionpy.messages import UserError
from tests.support.cards import partitions, read_at
from tests.support.harness import Run, lionpy, write_files
from tests.support.images import MIB, blank, check_and_read, make_image, patch, tool
from tests.support.in_process import lionpy_here
from tests.support.seeds import seeded
from tests.support.tiers import rounds


def files_in(image, number, kind="fat"):
    """Once fsck is content."""
    copy = image.with_name(f"copy{len(list(image.parent.iterdir()))}.img")
    copy.write_bytes(read_at(image, *partitions(image)[number]))
    if kind == "fat" and "No files" in tool("mdir", "-i", copy):  # mcopy calls that an error.
        return {}
    return check_and_read(copy, kind)


def read_places(image):
    with image.open("rb") as file:
        return {each.number: (each.start, each.bytes) for each in read_table(file)}


@pytest.fixture
def image(tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, {"in/old.txt": "old", "new.txt": "new"}))
    wanted = ["fat:1MiB:in", "raw:1536KiB", "fat:2MiB"]
    lionpy_here("disk", "create", "my disk.img", *(f"--partition={each}" for each in wanted))
    return tmp_path / "my disk.img"


def test_create(image):
    assert partitions(image) == {1: (MIB, MIB), 2: (2 * MIB, 3 * MIB // 2), 3: (4 * MIB, 2 * MIB)}
    assert "No errors detected" in tool("sfdisk", "--verify", image)
    assert (files_in(image, 1), files_in(image, 3)) == ({"old.txt": b"old"}, {})
    assert image.stat().st_blocks * 512 < MIB
    rows = [line.split() for line in lionpy_here("disk", "partitions", image).splitlines()[1:]]
    assert [row[2:] for row in rows] == [["1MiB", "fat"], ["1536KiB", "blank"], ["2MiB", "fat"]]


def test_put_extract_and_remove(image, tmp_path):
    def disk(action, *arguments):
        return lionpy_here("disk", action, image, *arguments, "--partition", 3)

    others = read_at(image, 0, 4 * MIB)
    disk("put", "new.txt", "in", "--to", "/Deep/er")
    disk("put", "new.txt", "--to", "deep/er/in/old.txt")
    disk("put", "in/old.txt", "--to", "/A long name.toml")
    wanted = {"Deep/er/new.txt": b"new", "Deep/er/in/old.txt": b"new", "A long name.toml": b"old"}
    assert files_in(image, 3) == wanted
    disk("extract", "out")
    assert {name: (tmp_path / "out" / name).read_bytes() for name in wanted} == wanted
    disk("remove", "/deep/er/in", "/deep/er/in/old.txt", "a long name.toml")
    assert disk("list").split() == ["/Deep/", "/Deep/er/", "/Deep/er/new.txt"]
    assert files_in(image, 3) == {"Deep/er/new.txt": b"new"}
    assert read_at(image, 0, 4 * MIB) == others


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("put new.txt", "one of these numbers: 1, 3"),
        ("put new.txt --partition 4", "it has 1, 2, 3"),
        ("put new.txt --partition 2", "is blank"),
        ("put absent --partition 1", "there is no file"),
        ("put new.txt --partition 1 --to ../x", '".."'),
        ("put new.txt --partition 1 --to a:b", "FAT cannot hold"),
        ("put new.txt --partition 1 --to old.txt/", "/old.txt is a file"),
        ("put large --partition 1 --to old.txt", "cannot write /old.txt"),
        ("put new.txt --partition 1 --to LIONPY.new", "choose another name"),
        ("put key --partition 1", "private keys"),
        ("remove old.txt absent --partition 1", "there is no /absent"),
        ("remove / --partition 1", "root folder"),
    ],
)
def test_a_refusal_loses_nothing(image, tmp_path, command, message):
    key = f"-----BEGIN LIONPY BOOT KEY-----\n{'A' * 200}\n-----END LIONPY BOOT KEY-----"
    write_files(tmp_path, {"large": b"x" * MIB, "key": key})
    action, *arguments = command.split()
    with pytest.raises(UserError, match=message):
        lionpy_here("disk", action, image, *arguments)
    assert files_in(image, 1) == {"old.txt": b"old"}


def test_a_file_is_not_taken_for_what_mtools_says_of_an_empty_disk(image):
    lionpy_here("disk", "put", image, "new.txt", "--partition", 1, "--to", "No files yet")
    assert lionpy_here("disk", "list", image) == "/No files yet\n/old.txt\n"


def test_a_name_cannot_command_the_terminal(image):
    patch(image, image.read_bytes().index(b"OLD     TXT"), b"\x1b[2J")
    listed = lionpy_here("disk", "list", image)
    assert "\x1b" not in listed and "[2j.txt" in listed


def test_tables_are_read_as_sfdisk_reads_them(tmp_path):
    generator = seeded("tables")
    for label in ["dos", "gpt"] * rounds(1, 10):
        lines = [f",{generator.randrange(1, 5)}MiB" for _ in range(generator.randrange(5, 9))]
        if label == "dos":
            lines[3] = ",,E"
        image = blank(tmp_path / "disk.img", 64 * MIB)
        tool("sfdisk", image, typed="\n".join([f"label: {label}", *lines, ""]))
        wanted = partitions(image)
        assert read_places(image) == {n: p for n, p in wanted.items() if (label, n) != ("dos", 4)}
    patch(image, 1030, b"damage")
    assert read_places(image) == wanted
    patch(image, 64 * MIB - 500, b"damage")
    with pytest.raises(UserError, match="both copies"):
        read_places(image)


def test_a_damaged_table_gives_a_table_or_a_refusal(tmp_path):
    generator, sound = seeded("damage"), io.BytesIO(bytes(64 * 1024))
    write_gpt(sound, 64 * 1024, [Partition(1, "a", 20 * 1024, 4096, Purpose.DATA)], "")
    outcomes = set()
    for _ in range(rounds(300, 5000)):
        file = io.BytesIO(sound.getvalue()[: generator.choice([600, 2048, None])])
        file.name = "disk"
        for _ in range(generator.randrange(4)):
            file.seek(generator.randrange(446, 600))
            file.write(bytes([generator.choice([0, 5, 0xEE, 0xFF])]))
        try:
            outcomes.add(type(read_table(file)))
        except UserError:
            outcomes.add(UserError)
    assert outcomes == {list, type(None), UserError}


def test_an_image_that_is_in_use_is_not_edited(image):
    with image.open("rb") as held:
        fcntl.lockf(held, fcntl.LOCK_SH, 1, 100)  # as QEMU does
        done = lionpy("disk", "put", image, "new.txt", "--partition", 1)
    assert done.returncode == 2 and "is in use" in done.stderr


@pytest.mark.long
@pytest.mark.parametrize("kind", ["littlefs", "exfat"])
def test_a_board_edits_what_mtools_cannot(kernel, tmp_path, monkeypatch, kind):
    def disk(action, *arguments):
        return lionpy_here("disk", action, image, *arguments, *kernel)

    files = {"in/café.txt": "old", "in/sub/gone": "gone", "new": "new", "large": b"x" * 5 * MIB}
    monkeypatch.chdir(write_files(tmp_path, files))
    image = tmp_path / "disk.img"
    second = "raw:4MiB" if kind == "littlefs" else "exfat:4MiB"
    disk("create", "--partition", "fat:1MiB", "--partition", second)
    disk("put", "in", "--partition", 2, "--format")
    disk("put", "new", "--partition", 2, "--to", "/in/café.txt")
    with pytest.raises(UserError, match=r"partition 2 .* do not fit"):
        disk("put", "large", "--partition", 2, "--to", "/in/café.txt")
    disk("remove", "/in/sub", "--partition", 2)
    assert (files_in(image, 1), files_in(image, 2, kind)) == ({}, {"in/café.txt": b"new"})


def test_overlapping_partitions_are_not_edited(tmp_path):
    image = blank(tmp_path / "disk.img", 8 * MIB)
    with image.open("r+b") as file:
        wanted = [Partition(n, "", n * MIB, 4 * MIB, Purpose.DATA) for n in (1, 2)]
        write_gpt(file, 8 * MIB, wanted, "")
    patch(image, MIB, make_image(tmp_path / "volume", "fat12").read_bytes())
    with pytest.raises(UserError, match="overlap"):
        lionpy_here("disk", "put", image, __file__, "--partition", 1)


def test_lionpys_own_partitions_are_not_edited(tmp_path):
    image = blank(tmp_path / "disk.img", 8 * MIB)
    names = ["journal_keeper", "sensor", "updater", "operator_agent", "lionpy-boot"]
    with image.open("r+b") as file:
        wanted = [Partition(n, name, n * MIB, MIB, Purpose.DATA) for n, name in enumerate(names, 1)]
        write_gpt(file, 8 * MIB, wanted, "")
    before = image.read_bytes()
    for own in (1, "updater", "operator_agent", 5):
        for action in (["put", image, __file__, "--format"], ["remove", image, "boot.scr"]):
            with pytest.raises(UserError, match=r"is lionpy's own.*: 2 \(sensor\)$"):
                lionpy_here("disk", *action, "--partition", own)
    with pytest.raises(UserError, match=r"partition 2 .* is blank"):
        lionpy_here("disk", "put", image, __file__)
    assert image.read_bytes() == before


def test_a_run_makes_every_partition_that_the_system_names(kernel, tmp_path):
    system = """
        [apps.a]
        source = "a"
        disk = [
            { partition = 7, mount = "/given", contents = "given" },
            { partition = 2, mount = "/little", format = "littlefs" },
        ]
        [card]
        partitions = { 2 = "1MiB", 3 = "2MiB", 7 = "3MiB" }
    """
    main = """
        with open("/given/word") as given, open("/little/copy", "w") as copy:
            copy.write(given.read())
    """
    write_files(tmp_path, {"system.toml": system, "a/main.py": main, "given/word": "word"})
    with Run("run", tmp_path, "--disk", image := tmp_path / "new.img", *kernel) as run:
        assert run.wait() == 0
    assert {n: size // MIB for n, (_, size) in partitions(image).items()} == {2: 1, 3: 2, 7: 3}
    assert files_in(image, 2, "littlefs") == {"copy": b"word"}
