"""Updates across power cuts, new images and bad disks; and the manual's example."""

import os
import re
import shlex

import pytest

from lionpy.commands.deploy.answers import Outcome
from tests.support.harness import ROOT, Run, curl, lionpy, write_files
from tests.support.images import (
    MIB,
    blank,
    chain,
    make_image,
    patch,
    plain,
    read_log,
    states_after_cuts,
)
from tests.support.seeds import seeded
from tests.support.updates import FORWARDS, Board, Project, server

APP = '[apps.web]\nsource = "web"\nheap = "1MiB"\nnetwork = true\n'
SETTINGS = 'size = "64KiB"\nsettle = 0\ntimeout = 600'


@pytest.mark.long
def test_power_cuts(kernel, tmp_path):
    project = Project.make(tmp_path, APP, SETTINGS)
    image, log = blank(tmp_path / "disk.img", MIB), blank(tmp_path / "writes.log", 0)
    logged = chain(
        driver="blklogwrites", file=plain(image), log=plain(log), **{"log-super-update-interval": 1}
    )
    first, second = project.update(server("first")), project.update(server("second"))
    hung = project.update("print('hanging'); import time; time.sleep(999)")
    with Board(project, *kernel, "--disk", logged) as board:
        assert [board.send(each).outcome for each in (first, second)] == [Outcome.KEPT] * 2
        entries = read_log(log)

        def cut():
            board.console.find("hanging")
            raise InterruptedError("the power is cut")

        with pytest.raises(Exception, match="the power is cut"):
            board.send(hung, cut)

    with Board(project, *kernel, "--disk", chain(**plain(image))) as board:
        assert board.word() == "second"
        assert board.console.expect("(.*?)\n")[1] == b"starting second"  # and never the image's
        assert {board.send(each).outcome for each in (first, second, hung)} == {Outcome.REPLAYED}
        whole = image.read_bytes()

        def after_starting_from(data):
            """A rollback reads the disk as power-on does, and takes a twentieth of the time."""
            patch(image, 0, data)
            assert board.deploy("1 / 0").outcome == Outcome.ROLLED_BACK
            return board.word()

        cuts = states_after_cuts(bytearray(MIB), entries, seeded("cuts"))
        order = ["image", "first", "second"]
        words = [after_starting_from(data) for data in cuts]
        assert words == sorted(words, key=order.index) and set(words) == set(order)
        assert b"damaged" not in board.messages.data

        assert after_starting_from(whole.replace(b'b"second"', b'b"forged"')) == "image"
        board.messages.find("is damaged, so the image's own files run")

        other = make_image(tmp_path / "fat.img", "fat12", size=MIB).read_bytes()
        patch(image, 0, other)
        assert "holds other data" in str(board.deploy(server("unwanted")))
        assert image.read_bytes() == other
        patch(image, 0, whole)

    # A new image, which also waits for a hung version no longer than a test can.
    write_files(project.folder, {"web/main.py": server("flashed")})
    toml = project.folder / "system.toml"
    quick = toml.read_text().replace("settle = 0\ntimeout = 600", "settle = 1\ntimeout = 1")
    toml.write_text(quick + '[services.updater]\nharden = ["cfi", "stack", "ubsan"]')
    with Board(project, *kernel, "--disk", image) as board:
        assert board.word() == "flashed"
        board.messages.find("the image is new")
        assert board.send(hung).outcome == Outcome.REPLAYED
        assert board.deploy(server("stale")).outcome == Outcome.OTHER_IMAGE
        spin = "while True: pass"
        for main in (spin, server("hung", after=f"import time; time.sleep(0.2)\n{spin}")):
            answer = board.deploy(main, tolerated=1)
            assert answer.outcome == Outcome.ROLLED_BACK and re.search("hung|timeout", answer.text)
            assert board.word() == "flashed"


@pytest.mark.long
def test_the_manuals_example(kernel, tmp_path):
    page = (ROOT / "docs/guides/deploy.md").read_text()
    files = dict(re.findall(r"```\w+\n# (site/\S+)\n(.*?)```", page, re.DOTALL))
    lines = re.findall(r"^\$ (.*?)(?: +#.*)?$", page.partition("\n## ")[0], re.MULTILINE)
    keygen, run, edit, deploy = (shlex.split(line) for line in lines)
    write_files(tmp_path, files)
    place = {"cwd": tmp_path, "env": os.environ | {"XDG_CONFIG_HOME": str(tmp_path / "config")}}
    assert lionpy(*keygen[1:], **place).returncode == 0
    with Run(*run[1:], *kernel, *FORWARDS, **place) as board:
        address = f"http://127.0.0.1:{board.port()}/"
        assert curl(address) == b"version one\n"
        assert os.spawnvp(os.P_WAIT, edit[0], [*edit[:-1], str(tmp_path / edit[-1])]) == 0
        done = lionpy(*deploy[1:-1], f"{deploy[-1]}:{board.port(7100)}", **place)
        assert done.returncode == 0 and done.stdout.endswith(b": healthy, and kept\n")
        assert curl(address) == b"version two\n"
