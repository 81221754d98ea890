"""A seeded run of the fuzz target for an update's header."""

import subprocess

from lionpy.commands.deploy.update_file import HEADER, MAGIC, Kind
from tests.support.harness import write_files
from tests.support.seeds import seed_for
from tests.support.tiers import rounds


def test_only_a_signed_header_that_fits_the_board_passes(compile_c, tmp_path):
    checks = ["-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover"]
    target = compile_c("updates/header_fuzz.c", *checks, "-Wno-unused-function")
    common = {"magic": MAGIC, "system": b"shop", "signature": b"\1"}
    seeds = {
        kind.name: HEADER.pack(common | {"format": kind, "app": name})
        for kind, name in zip(Kind, (b"two", b"virt", b"key"), strict=True)
    }
    corpus = write_files(tmp_path / "corpus", seeds)
    options = [f"-seed={seed_for('header')}", f"-runs={rounds(50_000, 2_000_000)}", "-max_len=240"]
    done = subprocess.run([target, *options, corpus], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode(errors="replace")[-3000:]
