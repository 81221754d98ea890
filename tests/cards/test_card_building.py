"""The boot key, a card's layout, and what is kept off a card."""

import stat

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from lionpy.card.boot_key import load_boot_key
from lionpy.card.secrets import refuse_secrets
from lionpy.messages import UserError
from lionpy.system.card_layout import for_card
from lionpy.system.system_file import read_system_file
from lionpy.wiring.fixed import fixed_digests
from tests.support.cards import build_card, partitions, read_at, read_record, read_slot
from tests.support.harness import write_files
from tests.support.images import MIB, tool
from tests.support.in_process import lionpy_here
from tests.support.kernels import sdk_for
from tests.support.updates import Project

APP = '[apps.web]\nsource = "web"\nheap = "1MiB"\n'
UPDATES = f'[updates]\nsystem = "a"\nkey = "MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAE{"A" * 86}=="\n'
SECRET = ec.generate_private_key(ec.SECP256R1())
PEM = SECRET.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption())
DER = SECRET.private_bytes(Encoding.DER, PrivateFormat.PKCS8, NoEncryption())


def system_of(folder, text, files=None):
    write_files(folder, {"system.toml": text, "web/main.py": "", **(files or {})})
    return read_system_file(folder / "system.toml", None)


def test_a_project_with_only_a_key_for_updates_gains_a_boot_key(tmp_path):
    project = Project.make(tmp_path, APP + '[card] # sizes\nslot = "9MiB"\n')
    path = project.folder / "system.toml"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    build = ["build", project.folder, "--format", "card", "--out", tmp_path / "out"]
    with pytest.raises(UserError, match="no boot key yet"):
        lionpy_here(*build)
    lionpy_here("keygen", project.folder, "--key", project.key_path)
    system, saved = project.system(), tmp_path / "private.boot"
    assert load_boot_key(saved, system.file.card.boot_key).key_size == 3072
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    assert (system.file.card.slot, fixed_digests(system)) == (9 * MIB, project.fixed)
    assert b"\n" not in path.read_bytes().replace(b"\r\n", b"")
    for again in ([], ["--boot-only"]):
        with pytest.raises(UserError, match="key already"):
            lionpy_here("keygen", project.folder, *again)
    with pytest.raises(UserError, match="is not a boot key"):
        lionpy_here(*build, "--boot-key", project.key_path)
    with pytest.raises(UserError, match="not the private half"):
        load_boot_key(saved, b"another")
    assert not (tmp_path / "out").exists()


def test_a_later_image_must_agree_with_the_layout(tmp_path):
    def digest(disk="{ partition = 2 }", updates="1", more=""):
        text = f"{APP}disk = {disk}\n{UPDATES}disk = {{ partition = {updates} }}\n{more}"
        return for_card(system_of(tmp_path, text)).card.digest

    agreeing = [
        digest(),
        digest('{ partition = 2, mount = "/data", cache = "1MiB" }'),
        digest(more='[apps.second]\nsource = "web"\n[card]\ntries = 3'),
        digest("[]", more='[card.partitions]\n2 = "64MiB"'),
        digest("[]", '"whole"', '[card.partitions]\n2 = "64MiB"'),
    ]
    others = [
        digest("[]"),
        digest("{ partition = 3 }"),
        digest("{ partition = 1 }", "2"),
        digest(more='[card]\nslot = "16MiB"'),
        digest(more='[card.partitions]\n2 = "65MiB"'),
    ]
    assert len(set(agreeing)) == 1
    assert len({*agreeing, *others}) == 1 + len(others)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", ["--kernel", "hosted"], "the hosted kernel cannot"),
        ("", ["--board", "qemu_virt_riscv64"], "without signatures"),
        ("disk = { partition = 29 }", [], "is for booting"),
        (UPDATES + '[card.partitions]\n1 = "1MiB"', [], "for updates needs"),
        ('[card.partitions]\none = "1MiB"', [], "not a partition's number"),
        ('[card]\nu_boot = "absent"', ["--board", "maaxboard"], "there is no U-Boot"),
        ('disk = { contents = "files" }', [], "files/seed is a seed"),
        ("", [], "key.pem holds a private key"),
    ],
)
def test_refusals(tmp_path, text, options, message):
    files = {"system.toml": APP + text, "web/main.py": "", "files/seed": bytes(32)}
    write_files(tmp_path, files | {"web/key.pem": PEM})
    with pytest.raises(UserError, match=message):
        lionpy_here("build", tmp_path, "--format", "card", "--out", tmp_path / "out", *options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("notes.txt", b"# mine\r\n" + PEM.replace(b"\n", b"\r\n"), "private key"),
        ("wide.txt", PEM.decode().encode("utf-16"), "private key"),
        ("settings.toml", b"KEY = " + repr(PEM.decode()).encode(), "private key"),
        ("blob", DER, "private key"),
        ("state/Noise", bytes(32), "a seed"),
        ("board.seed", bytes(32), "a seed"),
        ("tls/fleet.pem", PEM, None),
        ("users.seed", bytes(2000), None),
        ("parse.py", b'START = "-----BEGIN PRIVATE KEY-----"', None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_belongs_to_one_board(tmp_path, name, data, message):
    code = {"web/boot.py": "entropy.use_seed_file('/data/state/noise')"}
    system = system_of(tmp_path, APP + '[card]\nshared_keys = ["tls/*"]', code)
    if message:
        with pytest.raises(UserError, match=message):
            refuse_secrets(system, {name: data})
    else:
        refuse_secrets(system, {name: data})


@pytest.mark.long
@pytest.mark.only_kernel("sel4")
def test_a_card_holds_no_signing_key_and_is_reproducible(kernel, tmp_path):
    folder, key = tmp_path / "café shop", tmp_path / "key"
    system_of(folder, APP + 'disk = { partition = 4, mount = "/data" }\n')
    lionpy_here("keygen", folder, "--key", key)
    first, second = (build_card(folder, tmp_path / each, "--key", key) for each in "ab")
    tool("cmp", first, second)
    assert "No errors detected" in tool("sfdisk", "--verify", first)
    sizes = {number: size // MIB for number, (_, size) in partitions(first).items()}
    assert sizes == {1: 64, 4: 64, 28: 1, 29: 65}
    assert first.stat().st_blocks * 512 < 16 * MIB
    assert read_record(first)[1:5] == (0, 0, 0, 0)
    assert [read_slot(first, n) for n in (0, 1)] == [(tmp_path / "a/image.fit").read_bytes(), b""]
    assert tool("mdir", "-b", "-i", f"{first}@@{partitions(first)[28][0]}") == "::/boot.scr\n"

    keys = {"a.txt": key.read_bytes(), "b.txt": (tmp_path / "key.boot").read_bytes()}
    copies = {f"{top}/{name}": data for top in ("web", "files") for name, data in keys.items()}
    text = (folder / "system.toml").read_text().replace('"/data"', '"/data", contents = "files"')
    system_of(folder, text, copies | {"files/kept.txt": "kept on the card"})
    build_card(folder, tmp_path / "c", "--key", key)
    built = b"".join(path.read_bytes() for path in (tmp_path / "c").iterdir())
    private = load_boot_key(
        tmp_path / "key.boot", read_system_file(folder / "system.toml", None).file.card.boot_key
    )
    assert b"kept on the card" in built and private.private_numbers().p.to_bytes(192) not in built
    assert [data for data in keys.values() if data.split(b"\n")[2] in built] == []


@pytest.mark.long
@pytest.mark.only_kernel("sel4")
def test_a_card_for_real_silicon_has_its_u_boot(kernel, tmp_path, capfd):
    sdk_for("imx8mp_evk")
    u_boot = bytes(range(256)) * 8000
    system_of(tmp_path, APP + '[card]\nu_boot = "flash.bin"', {"flash.bin": u_boot})
    card = build_card(tmp_path, tmp_path / "out", "--board", "imx8mp_evk")
    assert "has ever been booted" in capfd.readouterr().err
    assert read_at(card, 32 * 1024, len(u_boot)) == u_boot
    assert min(partitions(card).values())[0] == 8 * MIB
    assert "No errors detected" in tool("sfdisk", "--verify", card)
    assert "Entry Point:  0x40fff000" in tool("mkimage", "-l", tmp_path / "out/image.fit")

    system_of(tmp_path, APP + '[card]\nslot = "1MiB"')
    with pytest.raises(UserError, match="slot only 1MiB"):
        lionpy_here("build", tmp_path, "--format", "card", "--out", tmp_path / "out")
