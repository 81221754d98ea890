"""What a system file may say of a board's own files, and what a system pays for them."""

import pytest

from lionpy.commands.deploy.keys import make_key
from lionpy.messages import UserError
from lionpy.system.key_files import public_text
from lionpy.system.program import Library
from lionpy.system.system_file import read_system_file
from lionpy.wiring import wire_system
from tests.support.harness import ROOT, write_files
from tests.support.updates import Project

APP = '[apps.a]\nsource = "."\n'
DISK = APP + 'disk = { mount = "/data" }\n'
SHARED = 'disk = { mount = "/data", readonly = true }\n'
KEPT = 'address_file = "/data/a.toml"\n'


@pytest.mark.parametrize(
    ("text", "what"),
    [
        ('identity = "serial"\n' + APP, "serial-number"),
        (APP + 'env_file = "/s.toml"', "is on no disk"),
        (DISK + 'env_file = "/database/s.toml"', "is on no disk"),
        (APP + 'disk = { mount = "/" }\nenv_file = "/rom/s.toml"', "is on no disk"),
        (DISK + 'env_file = "/data/../s.toml"', "not the path of a file"),
        (DISK + f'env_file = "/data/{"s" * 122}"', "too long"),
        (
            f'{APP}{SHARED}env_file = "/data/s.toml"\n[apps.b]\nsource = "."\n{SHARED}',
            'app "b" could read the settings of app "a"',
        ),
        (DISK + KEPT, "no addresses to keep"),
        (DISK + KEPT + 'network = true\nenv_file = "/data/a.toml"', "would replace the settings"),
        (DISK + 'set_addresses = ["updates"]', "nowhere to keep"),
        (DISK + KEPT + 'set_addresses = ["updates"]', 'no network interface for "updates"'),
    ],
)
def test_refusal(tmp_path, text, what):
    write_files(tmp_path, {"system.toml": text, "main.py": ""})
    with pytest.raises(UserError, match=what):
        read_system_file(tmp_path / "system.toml", None)


@pytest.mark.parametrize(
    ("board", "libraries"), [("qemu_virt_aarch64", ()), ("imx8mp_evk", (Library.JITTER,))]
)
def test_the_web_server_has_none_of_it_but_jitter_where_it_has_no_device(board, libraries):
    system = read_system_file(ROOT / "systems/webserver/system.toml", board)
    graph = wire_system(system, "sel4", crlf=True)
    assert graph.named("web").program.libraries == libraries
    assert "identity" not in graph.hardware.owners


def test_built_in_apps_derive_their_addresses_and_gather_jitter_too(tmp_path):
    apps = 'identity = "serial-number"\nboard = "imx8mp_evk"\n[apps.web]\nsource = "web"\n'
    tables = f"""
        pull = {{ url = "https://10.0.2.2/" }}
        [operator]
        keys.alice = "{public_text(make_key(tmp_path / "alice")[0])}"
        status = true
        [journal]
        syslog = {{ server = "tls://10.0.2.2:6514" }}
    """
    graph = wire_system(Project.make(tmp_path, apps, tables).system(), "sel4", crlf=True)
    for name in ("update_receiver", "operator_agent", "journal_syslog"):
        assert Library.JITTER in graph.named(name).program.libraries
    for name in ("network_rx", "network_tx"):
        assert ["identity" in each for each in graph.named(name).config["clients"]] == [True] * 3
