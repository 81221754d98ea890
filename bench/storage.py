"""Sequential reads through Python against the raw queue. Run it as `python -m bench.storage`."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from lionpy.disk.tools import run_tool
from lionpy.places import scratch
from lionpy.system.values import MIB

CARD_BYTES_PER_S = 100_000_000  # about the most that a UHS-I card gives

PROGRAM = """
import time
from lions import block

def median_s(action):
    times = []
    for _ in range(5):
        started = time.ticks_us()
        action()
        times.append(time.ticks_diff(time.ticks_us(), started) / 1e6)
    return sorted(times)[2]

def read_file(buffer=bytearray(65536)):
    with open("/disk/large", "rb") as file:
        while file.readinto(buffer):
            pass

size = 64 * 2**20
raw = size / median_s(lambda: block.Device().verify(0, size // 512)) / 1e6
python = size / median_s(read_file) / 1e6
print(f"  raw queue {raw:.0f} MB/s; through Python {python:.0f} MB/s, {python / raw:.0%} of it")
"""


def make_image(work: Path) -> Path:
    files = work / "files"
    files.mkdir()
    (files / "large").write_bytes(b"x" * 64 * MIB)
    run_tool("mkfs.vfat", "-C", "-s", "8", work / "disk.img", str(128 * 1024))
    run_tool("mcopy", "-s", "-i", work / "disk.img", *files.iterdir(), "::")
    return work / "disk.img"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernel", default="sel4")
    kernel = parser.parse_args().kernel
    with scratch() as work:
        (work / "app").mkdir()
        (work / "app/main.py").write_text(PROGRAM)
        file = {"driver": "file", "filename": str(make_image(work))}
        disk = "json:" + json.dumps({"driver": "throttle", "throttle-group": "card", "file": file})
        for title, limit in (("the host's page cache", 0), ("a 100 MB/s card", CARD_BYTES_PER_S)):
            print(f"FAT16 on {title}:", flush=True)
            command = [sys.executable, "-m", "lionpy", "run", str(work / "app"), "--disk", disk]
            command += ["--qemu", f"-object throttle-group,id=card,x-bps-total={limit}"]
            subprocess.run([*command, "--kernel", kernel], input=b"", check=True)


if __name__ == "__main__":
    main()
