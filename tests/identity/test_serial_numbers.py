"""One system gives each board its own addresses, and the virtualisers hold its apps to them."""

import socket

import pytest

from tests.support.harness import Run, lionpy
from tests.support.identity import app_mac, derived_hostname, derived_mac
from tests.support.updates import Project
from tests.support.wire import EXPERIMENT, MAC, Wire

pytestmark = pytest.mark.long

SERIAL_NUMBER = "SN 7,a=b"
FIXED_MAC = bytes.fromhex("020000000002")
APPS = """
identity = "serial-number"

[apps.web]
source = "web"
console = true
system = "control"
network = { wait = false }

[apps.fixed]
source = "fixed"
network = { wait = false, mac = "02:00:00:00:00:02", hostname = "web" }
"""
MIRROR = """
from lions import net
link = net.claim(0x88B5)
while True:
    frame = link.recv()
    link.send(frame[6:12] + net.mac() + frame[12:])
"""
REPORT = """
import machine, network
from lions import identity
print(repr((machine.unique_id(), network.hostname(), identity.serial_number())))
"""


def frame(destination, source, text):
    return (destination + source + EXPERIMENT + text).ljust(60, b"\0")


def names_given_to_dhcp(wire, count):
    """By MAC address."""
    names = {}
    while len(names) < count:
        request = wire.receive_ip(socket.IPPROTO_UDP, 67)
        options = request[282:]
        while options[0] not in (12, 255):
            options = options[2 + options[1] :]
        names[request[6:12]] = options[2 : 2 + options[1]].decode() if options[0] == 12 else None
    return names


def test_every_app_has_its_derived_address_and_no_other(kernel, tmp_path):
    project = Project.make(tmp_path, APPS, files={"web/main.py": "", "fixed/main.py": MIRROR})
    wire, own = Wire(), derived_mac(app_mac("web"), SERIAL_NUMBER)
    with Run(
        "run", project.folder, *kernel, *wire.options, "--serial-number", SERIAL_NUMBER
    ) as run:
        wire.plug_in()
        assert names_given_to_dhcp(wire, 3) == {
            own: derived_hostname("web", SERIAL_NUMBER),
            FIXED_MAC: "web",
            derived_mac(app_mac("shop.updates"), SERIAL_NUMBER): derived_hostname(
                "shop-updates", SERIAL_NUMBER
            ),
        }
        run.console.expect(">>> ")
        run.enter_raw_repl().execute("from lions import net, system; link = net.claim(0x88B5)")
        for restarted in ([], ["identity_driver", "network_rx", "network_tx"]):
            run.execute(f"for name in {restarted}: system.restart(name)")
            for destination in (app_mac("web"), own):
                wire.send(frame(destination, MAC, b"in"))
            assert run.value("link.recv()") == frame(own, MAC, b"in")
            for source in (app_mac("web"), own):
                run.execute(f"link.send({frame(MAC, source, b'out')})")
            assert wire.receive(EXPERIMENT) == frame(MAC, own, b"out")
            run.execute(f"link.send({frame(FIXED_MAC, own, b'local')})")
            assert run.value("link.recv()") == frame(own, FIXED_MAC, b"local")
        assert run.value("net.counters()['tx_forged']") == 2


def test_a_script_derives_its_identity_only_from_a_number(script):
    longest = "9" * 63
    derived = derived_mac(app_mac("main"), longest), derived_hostname("main", longest), longest
    assert eval(script(REPORT, "--serial-number", longest).stdout) == derived
    assert eval(script(REPORT).stdout) == (app_mac("main"), "main", None)


@pytest.mark.parametrize(
    ("key", "options", "message"),
    [
        ("name", ["--serial-number", "1"], "the serial number is unused"),
        ("serial-number", [], ""),
        (
            "serial-number",
            ["--qemu", f"-fw_cfg name=opt/lionpy/serial-number,string={'9' * 64}"],
            "the serial number is ignored",
        ),
    ],
    ids=["no key", "no number", "too long"],
)
@pytest.mark.needs_virtio("only the virt boards have fw_cfg")
def test_without_the_key_or_a_number_the_defaults_hold(kernel, tmp_path, key, options, message):
    system = f'identity = "{key}"\n[apps.web]\nsource = "."\nnetwork = true'
    (tmp_path / "system.toml").write_text(system)
    (tmp_path / "main.py").write_text(REPORT)
    done = lionpy("run", tmp_path, *kernel, *options)
    assert eval(done.stdout) == (app_mac("web"), "web", None)
    assert message in done.stderr
