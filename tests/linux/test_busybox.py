"""Debian's busybox, against the host's own tools. With no fork, each tool is an app."""

import gzip
import io
import os
import re
import shlex
import tarfile

import pytest

from tests.support.harness import lionpy, write_files
from tests.support.images import check_and_read, make_image
from tests.support.linux_boards import output_of, project
from tests.support.linux_images import linux_table
from tests.support.seeds import seeded

pytestmark = [pytest.mark.long, pytest.mark.only_kernel("sel4")]

TOOLS = [
    r"sed -E -n 's/^(pump|valve) ([0-9]+)/\2 \1/p' log.txt",
    'awk \'{ sum[$1] += $2 } END { print NR, sum["pump"], sum["fan"] / 7 }\' log.txt',
    "sort -k2,2n -k1,1r log.txt",
    "grep -n -E '^f.n [0-9]*7 ' log.txt",
    "wc -c log.txt",
    "cut -d ' ' -f 1,3 log.txt",
    "uniq -d -w 3 log.txt",
    "head -n 7 log.txt",
    "tail -n 7 log.txt",
    "sha256sum log.txt tree/deep/noise.bin",
    "base64 tree/deep/noise.bin",
    "gunzip -c packed.gz",
    "find tree -type f -name '*.bin' -size +1k",
    "ls -1 tree",
    "tar -tf packed.tar",
]
TRANSLATE = ["tr", "-s", "a-z", "A-Z"]  # It reads only its standard input.


def inputs():
    generator = seeded("inputs")
    names = ["pump", "valve", "fan", "café"]
    lines = [f"{generator.choice(names)} {generator.randrange(1000)} {n}\n" for n in range(400)]
    log = "".join(lines).encode()
    tree = {"deep/noise.bin": generator.randbytes(5000), "small.bin": b"1", "two words": b""}
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, data in tree.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    files = {"log.txt": log, "packed.gz": gzip.compress(log), "packed.tar": packed.getvalue()}
    return files | {f"tree/{name}": data for name, data in tree.items()}, tree


@pytest.fixture(params=["busybox", "busybox-static"])
def table(request):
    def make(name, *words, **keys):
        small = {"source": "files", "heap": "4MiB", "ramdisk": "256KiB"}
        command = ["busybox", *words]
        return linux_table(name, packages=[request.param], command=command, **small, **keys)

    return make


def test_the_tools_print_and_write_what_the_hosts_do(kernel, tmp_path, table):
    files, tree = inputs()
    write_files(tmp_path / "project/files", files)
    commands = {words[0]: words for words in map(shlex.split, TOOLS)}
    tables = [table(name, *words) for name, words in commands.items()]
    tables += [table("tr", *TRANSLATE, console=True)]
    writers = {
        "gzip": ["gzip", "/disk/log.txt"],
        "pack": ["tar", "-cf", "/disk/tree.tar", "-C", "tree", "."],
        "unpack": ["tar", "-xf", "packed.tar", "-C", "/disk"],
    }
    disks = {name: tmp_path / f"{name}.img" for name in writers}
    for device, (name, words) in enumerate(writers.items(), 1):
        tables.append(table(name, *words, disk={"mount": "/disk", "device": device}))
        make_image(disks[name], "fat12", {"log.txt": files["log.txt"]} if name == "gzip" else {})
    options = [word for disk in disks.values() for word in ("--disk", disk)]
    typed = b"a little  bookkeeping\n"
    folder = project(tmp_path / "project", *tables)
    done = lionpy("run", folder, *kernel, *options, typed=typed + b"\x04")
    assert done.returncode == 0, done.stdout.decode()

    printed = dict.fromkeys([*commands, "tr"], "")
    for name, line in re.findall(r"^\[(\w+)\] (.*\n)", done.stdout.decode(), re.MULTILINE):
        printed[name] = printed.get(name, "") + line
    host = {"cwd": tmp_path / "project/files", "env": os.environ | {"LC_ALL": "C"}, "typed": typed}
    commands["tr"] = TRANSLATE
    assert printed == {name: output_of(*each, **host).decode() for name, each in commands.items()}

    written = {name: check_and_read(disk, "fat12") for name, disk in disks.items()}
    assert list(written["gzip"]) == ["log.txt.gz"]
    assert gzip.decompress(written["gzip"]["log.txt.gz"]) == files["log.txt"]
    assert written["unpack"] == tree
    with tarfile.open(fileobj=io.BytesIO(written["pack"]["tree.tar"])) as archive:
        members = [each for each in archive if each.isfile()]
        assert {each.name[2:]: archive.extractfile(each).read() for each in members} == tree
