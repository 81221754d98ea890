"""Power cuts at seeded points of a workload.

QEMU logs each write and flush that reaches the device. A cut keeps all before the last flush, and
of the later writes a random choice of sectors, in a random order.
"""

import random
import struct

import pytest
from harness import Run
from images import ERRNO_OF, MIB, blank, chain, make_image, patch, plain

CUTS = 200
ROUNDS = 40
FLUSH = 1

# After each step it prints how many flushes the device has confirmed.
WORKLOAD = f"""
disk = block.Device()
log = open("/disk/log", "ab")
for n in range({ROUNDS}):
    log.write(record(n)); log.flush()
    put("/disk/file %d" % n, content(n))
    put("/disk/cfg.new", content(n)); os.rename("/disk/cfg.new", "/disk/cfg.txt")
    print(disk.counters()["flushes"])
"""
SHARED = """
def record(n): return b"record %5d\\n" % n * 50
def content(n): return bytes([n + 1]) * (n * 997 % 9000 + 1)

def check(finished, atomic):
    fs.mount(block.Device(), "/disk")
    try:
        for n in range(finished):
            assert get("/disk/file %d" % n) == content(n), n
        if finished:
            log = get("/disk/log")
            assert log in [b"".join(map(record, range(n))) for n in (finished, finished + 1)]
        if finished and atomic:
            assert get("/disk/cfg.txt") in (content(finished - 1), content(finished))
        put("/disk/after the cut", content(3))
        assert get("/disk/after the cut") == content(3)
    finally:
        vfs.umount("/disk")
"""


def read_log(path):
    """Return the entries of QEMU's blklogwrites: FLUSH, or a list of (offset, sector)."""
    data = path.read_bytes()
    entries, at = [], 512
    for _ in range(struct.unpack_from("<Q", data, 16)[0]):
        sector, count, flags = struct.unpack_from("<QQQ", data, at)
        written = [((sector + n) * 512, data[at + 512 * (n + 1) :][:512]) for n in range(count)]
        entries.append(FLUSH if flags & FLUSH else written)
        at += 512 * (count + 1)
    return entries


@pytest.mark.parametrize("kind", ["littlefs", "fat12"])
def test_power_cuts(kernel, script, tmp_path, kind):
    image = make_image(tmp_path / "disk.img", kind, size=MIB)
    durable = bytearray(image.read_bytes())
    log = blank(tmp_path / "writes.log", 0)
    logged = chain(
        driver="blklogwrites", file=plain(image), log=plain(log), **{"log-super-update-interval": 1}
    )
    done = script(ERRNO_OF + SHARED + WORKLOAD, "--disk", logged)
    flushes_when_finished = list(map(int, done.stdout.split()))
    entries = read_log(log)
    assert len(flushes_when_finished) == ROUNDS
    assert entries.count(FLUSH) >= flushes_when_finished[-1] > ROUNDS

    generator = random.Random(7)
    cuts = set(generator.sample([at for at, e in enumerate(entries) if e != FLUSH], CUTS))
    with Run("repl", *kernel, "--disk", chain(**plain(image))) as run:
        run.enter_raw_repl().execute(ERRNO_OF + SHARED + "vfs.umount('/disk')")
        flushes, unflushed = 0, []
        for position, entry in enumerate(entries):
            if entry == FLUSH:
                for offset, sector in unflushed:
                    durable[offset : offset + 512] = sector
                flushes, unflushed = flushes + 1, []
                continue
            unflushed += entry
            if position in cuts:
                remains = bytearray(durable)
                for offset, sector in generator.sample(
                    unflushed, generator.randint(0, len(unflushed))
                ):
                    remains[offset : offset + 512] = sector
                patch(image, 0, remains)
                finished = sum(count <= flushes for count in flushes_when_finished)
                run.execute(f"check({finished}, {kind == 'littlefs'})")
