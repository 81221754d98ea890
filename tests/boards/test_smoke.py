"""Every board boots and uses its devices; or builds, if QEMU cannot emulate it."""

import socket

import pytest

from tests.support.boards import all_boards, compiles_again, emulated_boards
from tests.support.harness import PATIENCE_S, ROOT, Run, curl, lionpy, write_files
from tests.support.images import make_image
from tests.support.kernels import options_for, prepare_kernel
from tests.support.probe import boot_probe
from tests.support.seeds import seeded

pytestmark = pytest.mark.quick_on_both
SERVER = "import lions.http; lions.http.serve(static='/disk')"


def each_of(boards, *, with_python=False):
    cases = [
        pytest.param(
            each, id=each.name, marks=[pytest.mark.long] * (with_python and compiles_again(each))
        )
        for each in boards
    ]
    return pytest.mark.parametrize("target", cases)


def check_the_network(probe):
    data = seeded("smoke").randbytes(5000)
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE_S)
        probe.type(f"echo {server.getsockname()[1]}\n")
        with server.accept()[0] as peer:
            peer.settimeout(PATIENCE_S)
            peer.sendall(data)
            with peer.makefile("rb") as reader:
                assert reader.read(len(data)) == data
    probe.console.expect(f"{len(data)}\n")


@each_of(emulated_boards())
def test_an_app_in_c_uses_its_devices_and_is_restarted_after_a_fault(kernel, target, tmp_path):
    grants = "network = true" if target.instances("network") else ""
    with boot_probe(tmp_path, kernel, target, grants) as probe:
        assert int(probe.ask("sleep", 2000)) >= 2000
        assert probe.ask("draw") != probe.ask("draw")
        if target.instances("network"):
            check_the_network(probe)
        assert probe.ask("turns") != "0"
        assert probe.ask("load", 0x10) == "ready"
        probe.messages.expect(r'"probe" faulted: bad memory access at 0x10, .* in load ')
        assert probe.ask("turns") == "0"


@each_of(
    [each for each in emulated_boards() if each.instances("network") and each.instances("block")],
    with_python=True,
)
def test_an_app_in_python_serves_a_card(kernel, target, tmp_path):
    prepare_kernel(kernel[1], target.name)
    card = make_image(tmp_path / "card.img", "fat12", {"index.html": "from the card"})
    app = write_files(tmp_path / "app", {"main.py": SERVER})
    options = [*options_for(kernel, target), "--disk", card, "--forward", "0:80"]
    with Run("run", app / "main.py", *options) as run:
        assert curl(f"http://127.0.0.1:{run.port()}/") == b"from the card"


@each_of([each for each in all_boards() if not each.qemu], with_python=True)
def test_a_board_that_qemu_lacks_builds_but_does_not_run(kernel, target, tmp_path):
    options = [ROOT / "apps/thermostat", *options_for(kernel, target)]
    assert lionpy("build", *options, "--out", tmp_path).returncode == 0
    assert (tmp_path / "loader.img").exists() == (kernel[1] == "sel4")
    assert f"QEMU cannot emulate {target.name}" in lionpy("run", *options).stderr
