"""A board's settings, its key and its addresses, which are files on its own card."""

import ssl

import pytest

from lionpy.commands.deploy.keys import make_key
from lionpy.system.key_files import public_text
from tests.support.certificates import make_certificates
from tests.support.harness import Run, lionpy, write_files
from tests.support.identity import derived_hostname
from tests.support.images import ERRNO_OF, check_and_read, make_image, tool
from tests.support.tls_peers import PRELUDE, peer, server_context
from tests.support.updates import Board, Project, server

pytestmark = pytest.mark.long

SYSTEM = """
identity = "serial-number"

[apps.web]
source = "web"
console = true
network = true
disk = { mount = "/data" }
env = { SITE = "any", MODE = "usual" }
env_file = "/data/settings.toml"
address_file = "/data/addresses.toml"
"""
SETTINGS = '\ufeffSITE = "Zürich"\r\nPORT = 8883\r\nPEM = """\r\na\r\nb"""\r\n'.encode()
IMPORTS = (
    f"{ERRNO_OF}{PRELUDE}\nimport network\nfrom lions import addresses, identity, settings\n"
    "lan = network.LAN()"
)
REACH_BUILT_IN = """
import socket
for address in ("10.0.2.71", 7100), ("10.0.2.72", 7101):
    while True:
        with socket.socket() as caller:
            try:
                caller.connect(address)
                break
            except OSError:
                pass
"""
DHCP_COOKIE = bytes.fromhex("63825363")


@pytest.fixture(scope="module")
def shared(kernel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    write_files(folder, {"app/system.toml": SYSTEM, "app/web/main.py": ""})
    card = make_image(folder / "card.img", "fat16", {"settings.toml": SETTINGS})
    with Run("run", folder / "app", *kernel, "--disk", card, "--serial-number", "7") as run:
        run.console.expect(">>> ")
        yield run


@pytest.fixture
def own(shared):
    shared.enter_raw_repl().soft_reset()
    shared.execute(IMPORTS)
    return shared


def test_settings_override_env_and_a_mistake_has_its_line(own):
    names = "[os.getenv(name) for name in ('SITE', 'MODE', 'PORT', 'PEM')]"
    assert own.value(names) == ["Zürich", "usual", "8883", "a\nb"]
    own.execute("put('/more.toml', b'MODE = \"other\"')")
    assert own.value("settings.load('/more.toml'), os.getenv('MODE')") == (
        {"MODE": "other"},
        "other",
    )
    for change, outcome in (
        ("put(path, b'\\nA = hunter2')", "/data/settings.toml:2: a value must be text in quotes"),
        ("os.remove(path)", "any"),
    ):
        own.execute(f"path = '/data/settings.toml'; {change}")
        own.soft_reset()
        own.execute(IMPORTS)
        assert outcome in str(own.value("failure(lambda: os.getenv('SITE')) or os.getenv('SITE')"))
    own.messages.find("web: /data/settings.toml is missing")


def test_a_key_is_made_once_and_its_certificate_is_a_clients(own, tmp_path):
    key, certificate = "'/data/key.pem'", "'/data/board.pem'"
    assert own.value(f"identity.make_key({key}), identity.make_key('/data/other.pem')") == (1, 1)
    first = own.value(f"get({key})")
    assert own.value(f"identity.make_key({key}), get({key})") == (False, first)
    assert own.value("get('/data/other.pem')") != first
    request = own.value(f"identity.certificate_request({key})")
    files = write_files(make_certificates(tmp_path), {"board.key": first, "board.csr": request})
    assert "Key is valid" in tool("openssl", "pkey", "-in", files / "board.key", "-check", "-noout")
    signer = ["-CA", files / "root.pem", "-CAkey", files / "root.key"]
    issued = tool("openssl", "x509", "-req", "-in", files / "board.csr", *signer)

    install = f"identity.install_certificate({certificate}, {issued!r}, %s)"
    refusal = own.value(f"failure(lambda: {install % repr('/data/other.pem')})")
    assert refusal == ("ValueError", "invalid key: it does not match the certificate")
    assert own.value(f"errno_of(os.stat, {certificate})") == "ENOENT"
    own.execute(install % key)

    context = server_context(files)
    context.verify_mode = ssl.CERT_REQUIRED
    context.load_verify_locations(files / "root.pem")

    def greet(connection):
        with context.wrap_socket(connection, server_side=True) as secure:
            secure.sendall(secure.getpeercert()["subject"][0][0][1].encode() + b"\n")

    with peer(greet) as port:
        own.execute(f"c = ssl.create_default_context(cadata={(files / 'root.pem').read_text()!r})")
        own.execute(f"c.load_cert_chain({certificate}, {key})")
        assert (
            own.value(f"secure({port}, c).readline()").decode()
            == derived_hostname("web", "7") + "\n"
        )


def test_a_requests_names_stay_text(own, tmp_path):
    name = '#a,O=evil+é "\\'
    own.execute("identity.make_key('/k.pem'); request = identity.certificate_request")
    more = (
        "subject={'O': ' x', 'C': 'DE', 'serialNumber': 'A-1'}, names=['a.test', '10.0.0.1', '::1']"
    )
    (tmp_path / "csr").write_text(own.value(f"request('/k.pem', {name!r}, {more})"))
    shown = ["-noout", "-verify", "-text", "-nameopt", "utf8,sep_semi_plus_space"]
    text = tool("openssl", "req", "-in", tmp_path / "csr", *shown)
    assert f"Subject: C=DE; O= x; serialNumber=A-1; CN={name}\n" in text
    assert "DNS:a.test, IP Address:10.0.0.1, IP Address:0:0:0:0:0:0:0:1" in text
    for bad in ("''", "'a' * 65", "'a\\0'", "subject={'X': '1'}", "names='a'", "names=['a b']"):
        assert own.value(f"failure(lambda: request('/k.pem', {bad}))")[0] == "ValueError", bad
    own.execute("put('/k.pem', b'')")
    assert own.value("failure(lambda: request('/k.pem'))") == ("ValueError", "invalid key")


def test_addresses_are_checked_before_they_are_saved_or_used(own):
    leased = own.value("lan.ifconfig()")
    own.execute("addresses.set('10.0.2.77', gateway='10.0.2.2', dns='10.0.2.3')")
    fixed = ("10.0.2.77", "255.255.255.0", "10.0.2.2", "10.0.2.3")
    saved = {"ip": "10.0.2.77", "gateway": "10.0.2.2", "dns": "10.0.2.3"}
    bad_ips = [
        "",
        "10.0.2",
        "10.0.2.0",
        "10.0.2.255",
        "224.0.0.1",
        "::1",
        "10.0.2.9/",
        "1.2.3.4/33",
    ]
    for bad in (
        *map(repr, [*bad_ips, '10.0.2.9"\n[updates]\nip = "10.0.2.8']),
        "'10.0.2.9', gateway='10.0.3.1'",
        "'10.0.2.9', dns='x'",
        "'dhcp', dns='10.0.2.3'",
    ):
        assert own.value(f"failure(lambda: addresses.set({bad}))")[0] == "ValueError", bad
    assert own.value("errno_of(lambda: addresses.set('10.0.2.9', of='updates'))") == "EPERM"
    assert own.value("lan.ifconfig(), addresses.kept()") == (fixed, saved)
    own.execute("addresses.forget()\nwhile not lan.isconnected(): pass")
    assert own.value("lan.ifconfig()[1:], addresses.kept()") == (leased[1:], None)
    assert own.value("lan.ipconfig('has_dhcp4')")


def test_built_in_apps_keep_their_addresses_even_if_the_app_that_set_them_is_broken(
    kernel, tmp_path
):
    grant = 'set_addresses = ["updates", "operator"]\nsystem = "control"\n'
    operator = public_text(make_key(tmp_path / "alice")[0])
    grant += f'[operator]\nkeys.alice = "{operator}"\nstatus = true\n'
    updates, files = "disk = { device = 2 }\nsettle = 0", {"web/main.py": "raise ValueError"}
    project = Project.make(tmp_path, SYSTEM + grant, updates, files)
    card = make_image(tmp_path / "card.img", "littlefs")
    options = [*kernel, "--disk", card, "--disk", tmp_path / "updates.img"]
    with Board(project, *options) as board:
        board.console.expect(">>> ")
        board.enter_raw_repl().execute(IMPORTS)
        board.execute("addresses.set('10.0.2.70'); addresses.set('10.0.2.71', of='updates')")
        board.execute("addresses.set('10.0.2.72', of='operator')")
        clash = board.value("failure(lambda: addresses.set('10.0.2.71'))")
        assert "the same ip" in clash[1]
        board.execute(REACH_BUILT_IN)
        board.execute("from lions import system; system.restart('update_receiver')")
        board.execute(REACH_BUILT_IN)
    record = tmp_path / "frames.pcap"
    with Board(project, *options, "--pcap", record) as board:  # To end a run is to cut the power.
        board.console.expect("ValueError")
        own_address = "import network; print('at', network.LAN().ifconfig()[0])"
        board.deploy(server("mended", REACH_BUILT_IN + own_address))
        assert board.word() == "mended"
        board.console.expect(r"at 10\.0\.2\.70")
    frames = record.read_bytes()
    assert b"mended" in frames
    assert DHCP_COOKIE not in frames  # None ever went by the system file.


C_APP = r"""
#include <errno.h>
#include <lions.h>
#include <stdio.h>

int main(void)
{
    printf("%s %s %d\n", lions_serial_number(), lions_setting("SITE"), !lions_setting("SIT"));
    printf("%d\n", lions_set_addresses("ip = 'no'") < 0 && errno == EINVAL);
    printf("%d\n", lions_set_addresses("[updates]\nip = 'dhcp'") < 0 && errno == EPERM);
    return lions_set_addresses("ip = '10.0.2.80/24'");
}
"""


def test_an_app_in_c_has_the_same_and_a_bad_address_file_is_passed_over(kernel, tmp_path):
    system = SYSTEM.replace("console = true", 'language = "c"').replace("env = {", "# {")
    write_files(tmp_path, {"app/system.toml": system, "app/web/main.c": C_APP})
    files = {"settings.toml": SETTINGS, "addresses.toml": b"\nip = none"}
    card = make_image(tmp_path / "card.img", "fat16", files)
    done = lionpy("run", tmp_path / "app", *kernel, "--disk", card, "--serial-number", "7")
    assert (done.returncode, done.stdout.decode()) == (0, "7 Zürich 1\n1\n1\n")
    assert "/data/addresses.toml:2 is ignored" in done.stderr
    assert check_and_read(card, "fat16")["addresses.toml"] == b"ip = '10.0.2.80/24'"
