"""`lionpy status`, `logs` and `shell` against one board, and strangers against the same."""

import contextlib
import json
import os
import re
import shutil
import socket
import ssl
import struct
import subprocess
import sys
import time
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from lionpy.commands.deploy.keys import point_of
from lionpy.commands.operate.keys import _certificate, tls_context
from tests.support import operating as wire
from tests.support.harness import PATIENCE_S, Stream, lionpy, write_all
from tests.support.operating import Client, Desk
from tests.support.seeds import seeded
from tests.support.tiers import rounds

long = pytest.mark.long


def tell_web(board, text):
    with socket.create_connection(("127.0.0.1", board.port(80)), PATIENCE_S) as peer:
        peer.sendall(text.encode())
        assert peer.recv(10) == b"done"


@contextlib.contextmanager
def restarting_web(board):
    """Ends once the program has printed its first line again."""
    count = board.console.data.count(b"web is up")
    yield
    board.console.find(f"(web is up.*?){{{count + 1}}}")


def closed_port():
    holder = socket.socket()
    holder.bind(("127.0.0.1", 0))
    return holder


def test_status_shows_each_app_and_each_board_that_is_away(board, alice, tmp_path):
    with closed_port() as holder:
        away = f"127.0.0.1:{holder.getsockname()[1]}"
        (tmp_path / "fleet").write_text(f"\ufeff{board.host}\r\n# gone\r\n{away}\r\n")
        done = alice.lionpy("status", "--strict", f"@{tmp_path}/fleet")
    rows = [re.split("  +", line) for line in done.stdout.decode().splitlines()]
    assert done.returncode == 1
    assert [row[:3] + row[4:7] + row[8:] for row in rows[1:4]] == [
        [board.host, "SN 0042", "flashed", "web", "image", "running", "0"],
        [board.host, "SN 0042", "flashed", "job", "image", "ended", "0"],
        [board.host, "SN 0042", "flashed", "vault", "image", "running", "0"],
    ]
    assert rows[4:] == [[away, "unreachable: Connection refused"]]


@long
def test_a_shell_interrupts_a_program_that_runs_again_when_it_is_left(board, alice):
    with restarting_web(board), alice.start("shell", "--app", "web", board.host) as shell:
        shell.messages.expect("this is web")
        tell_web(board, "a visitor")
        shell.console.expect("heard a visitor\r\n")
        shell.type("\x03")
        shell.console.expect("KeyboardInterrupt.*>>> ")
        shell.type("print(text.upper())\r")
        shell.console.expect("A VISITOR\r\n>>> ")
    lines = alice.lionpy("logs", "--no-follow", "--app", "operator_agent", board.host).stdout
    assert b"alice opened a shell on web, from 10.0.2.2\n" in lines
    assert b"alice left the shell on web, having typed at it\n" in lines
    assert b"heard" not in lines
    lines = alice.lionpy("logs", "--no-follow", "--app", "web", board.host).stdout
    assert b"web: A VISITOR\n" in lines and b"upper" not in lines


def _anonymous():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def _impostor(victim, own, path):
    """It shows the victim's certificate, which is no secret, and signs with its own key."""
    der = own.private_bytes(Encoding.DER, PrivateFormat.PKCS8, NoEncryption())
    key = ssl.DER_cert_to_PEM_cert(der.replace(point_of(own), point_of(victim)))
    path.write_text(key.replace("CERTIFICATE", "PRIVATE KEY") + _certificate(victim).decode())
    context = _anonymous()
    context.load_cert_chain(path)
    return context


def test_without_an_operators_key_nothing_is_said(board, alice, update_key, tmp_path):
    stranger = Desk.make(tmp_path)
    impostor = _impostor(alice.key, stranger.key, tmp_path / "impostor.pem")
    for context in (_anonymous(), impostor, tls_context(stranger.key), tls_context(update_key[0])):
        with Client(board.address, context) as client, pytest.raises(ssl.SSLError):
            client.receive()
    with socket.create_connection(board.address, PATIENCE_S) as plain:
        plain.sendall(wire.frame(wire.ASK_SHELL, b"web") + wire.frame(wire.INPUT, b"\x03"))
        answer = plain.makefile("rb").read()
    assert answer == b"" or (answer[0], len(answer)) == (21, 7)  # at most an alert
    done = stranger.lionpy("status", board.host)
    assert done.returncode == 1 and b"it does not know your key" in done.stdout
    assert not (tmp_path / "lionpy/known_boards").exists()


def _s_client(board, typed, *options):
    command = ["openssl", "s_client", "-quiet", "-connect", board.host, *map(str, options)]
    return subprocess.run(command, input=typed, capture_output=True, timeout=PATIENCE_S).stdout


def _for_openssl(key_file, folder):
    """As the guide does it."""
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    key.write_text(re.sub(r"LIONPY \w+ KEY", "PRIVATE KEY", key_file.read_text()))
    request = ["openssl", "req", "-x509", "-new", "-key", key, "-subj", "/CN=me"]
    subprocess.run([*request, "-out", certificate], check=True)
    return ["-key", key, "-cert", certificate]


@long
def test_openssl_is_served_with_the_key_and_only_so(board, alice, update_key, tmp_path):
    ask = wire.frame(wire.ASK_STATUS)
    own = _for_openssl(alice.folder / "lionpy/operator.key", tmp_path)
    answer = _s_client(board, ask, *own)
    assert answer.startswith(struct.pack("<HHII", wire.HELLO, 72, 1, 1) + b"SN 0042\0")
    assert b"vault\0" in answer and answer.endswith(wire.frame(wire.CAUGHT_UP))
    assert _s_client(board, ask, *own, "-tls1_2") == b""
    assert _s_client(board, ask) == b""
    # Her certificate is no secret, and counts for nothing behind another.
    (tmp_path / "hers.pem").write_bytes(own[-1].read_bytes())
    other = _for_openssl(update_key[1], tmp_path)
    assert _s_client(board, ask, *other) == b""
    assert _s_client(board, ask, *other, "-cert_chain", tmp_path / "hers.pem") == b""


def client_hello():
    outgoing = ssl.MemoryBIO()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    with contextlib.suppress(ssl.SSLWantReadError):
        context.wrap_bio(ssl.MemoryBIO(), outgoing, server_hostname="board").do_handshake()
    return outgoing.read()


@long
def test_idle_and_slow_strangers_neither_keep_out_nor_push_out_an_operator(board, alice):
    hello = client_hello()
    with alice.connect(board) as early, contextlib.ExitStack() as strangers:
        early.until(wire.HELLO)
        for start in [hello] * 24 + [b"", hello[:1], hello[:-1]] * 24:
            stranger = strangers.enter_context(socket.create_connection(board.address, PATIENCE_S))
            stranger.sendall(start)
            if start == hello:
                assert stranger.recv(1) == b"\x16"
            early.send(wire.PING)
            early.until(wire.PONG)
        assert alice.status(board)["healthy"]
        early.send(wire.ASK_STATUS)
        early.until(wire.CAUGHT_UP)


@long
def test_one_operator_too_many_is_told_so(board, alice):
    with contextlib.ExitStack() as clients:
        held = [clients.enter_context(alice.connect(board)) for _ in range(16)]
        for client in held:
            client.send(wire.PING)
            client.until(wire.PONG)
        assert "as many operators as it can" in alice.status(board)["error"]


def _mutated(generator, data):
    data = bytearray(data)
    for _ in range(generator.choice([0, 1, 1, 3, 20])):
        at = generator.randrange(len(data) + 1)
        data[at : at + generator.randrange(3)] = generator.randbytes(generator.randrange(3))
    return bytes(data)


def _random_frames(generator):
    place = generator.choice([bytes(24), generator.randbytes(24), b"\xff" * 24])
    history = generator.choice([bytes(8), generator.randbytes(8)])
    names = generator.choice(
        [b"", b"web".ljust(64, b"\0"), b"w" * 64, b"job".ljust(64, b"\0") * 63]
    )
    noise = generator.randbytes(generator.choice([0, 1, 31, 32, 33, 96, 4096]))
    frames = [
        wire.frame(wire.ASK_LOGS, place + history + names),
        wire.frame(wire.ASK_STATUS),
        wire.frame(wire.ASK_SHELL, generator.choice([b"", b"vault", b"web\0", b"we", noise])),
        wire.frame(wire.PING) * generator.choice([1, 2000]),
        wire.frame(generator.randrange(7), noise),
    ]
    return _mutated(generator, b"".join(generator.choices(frames, k=generator.randint(1, 3))))


@long
def test_fuzzing_leaves_the_agent_running(board, alice):
    generator, hello, answers = seeded("operator's frames"), client_hello(), set()
    for _ in range(rounds(40, 150)):
        with alice.connect(board) as client, contextlib.suppress(OSError):
            # Whatever the frames left open, these bytes fill it, and then are refused.
            client.peer.sendall(_random_frames(generator) + b"\xff" * 4104)
            while found := client.receive():
                answers.add(found[0])
        with socket.create_connection(board.address, PATIENCE_S) as stranger:
            stranger.sendall(_mutated(generator, hello) + generator.randbytes(20))
            stranger.shutdown(socket.SHUT_WR)
            with contextlib.suppress(ConnectionError):
                stranger.makefile("rb").read()
    assert answers >= {wire.HELLO, wire.REFUSAL, wire.PONG, wire.BOARD}
    assert alice.app(board, "operator_agent")["restarts"] == 0


@long
def test_only_the_apps_that_are_named_have_a_shell(board, alice):
    for choice in (["--app", "vault"], ["--app", "update_receiver"], []):
        done = alice.lionpy("shell", *choice, board.host, typed=b"\x03")
        assert done.returncode == 1 and "with --app, choose one of: web, job\n" in done.stderr
    assert alice.app(board, "vault")["state"] == "running"


@long
def test_logs_start_with_history_and_show_no_escape_sequence(board, alice):
    for word in ("one", "two", "three"):
        tell_web(board, word)
    with alice.start("logs", "-n", "2", "--app", "web", board.host) as logs:
        logs.console.expect(r"\A\S+ web: heard two\n\S+ web: heard three\n")
        tell_web(board, "é\x1b]52;c;QQ==\x07\r\x9b2J\u202e\nforged")
        shown = logs.console.expect(r"\S+ web: heard (.*?)\n\S+ web: forged\n")[1].decode()
    assert shown == r"é\x1b]52;c;QQ==\x07\r\x9b2J\u202e"
    done = alice.lionpy("logs", "--no-follow", "--json", "--app", "job", "-n", "all", board.host)
    records = [json.loads(line) for line in done.stdout.splitlines()]
    assert (records[0]["name"], records[0]["text"]) == ("job", "job has run")
    done = alice.lionpy("logs", "--app", "wbe", board.host)
    assert done.returncode == 1 and "choose one of: web, job, vault" in done.stderr
    report = alice.status(board)
    offered = done.stderr.partition("choose one of: ")[2].strip().split(", ")
    assert set(offered) == {each["name"] for each in report["apps"] + report["services"]}


@long
def test_mpremote_works_through_the_pty(board, alice, tmp_path):
    data = seeded("file").randbytes(100_000)
    (tmp_path / "sent.bin").write_bytes(data)
    with restarting_web(board), alice.start("shell", "--pty", "--app", "web", board.host) as shell:
        path = shell.messages.expect(r"console: (\S+)\n")[1].decode()

        def mpremote(*words):
            command = [Path(sys.executable).with_name("mpremote"), "connect", path, *words]
            return subprocess.check_output(command, cwd=tmp_path, timeout=3 * PATIENCE_S)

        assert mpremote("exec", "print(6 * 7, 'secret')") == b"42 secret\r\n"
        mpremote("cp", "sent.bin", ":/kept.bin")
        assert re.search(rb"100000 kept\.bin", mpremote("ls", ":/"))
        mpremote("cp", ":/kept.bin", "back.bin")
    assert (tmp_path / "back.bin").read_bytes() == data
    assert b"secret" not in board.console.data


@long
def test_a_shell_outlasts_the_apps_restart(board, alice):
    before = alice.app(board, "web")["restarts"]
    with alice.start("shell", "--app", "web", board.host) as shell:
        shell.type("\x03")
        shell.console.expect(">>> ")
        shell.type("import machine; machine.mem32[8] = 1\r")
        shell.console.expect("web is up\r\n")
        shell.type("\x03")
        shell.console.expect(">>> ")
        assert alice.app(board, "web")["restarts"] == before + 1
        with restarting_web(board):
            shell.type("print('in' + 'side')\r\x04")
            shell.console.expect("inside\r\n.*web is up\r\n")


@long
def test_each_command_takes_several_boards(board, alice):
    hosts = [board.host, board.host.replace("127.0.0.1", "localhost")]
    lines = alice.lionpy("logs", "--no-follow", "--app", "vault", *hosts).stdout.decode()
    assert sorted(re.findall(r"(?m)^(\S+) \S+ vault: vault is up$", lines)) == hosts
    with restarting_web(board):
        done = alice.lionpy("shell", "--app", "web", *hosts, typed=b"\x036 * 7\r")
    assert (done.returncode, done.stdout.count(b"\r\n42\r\n")) == (0, 2)


@long
def test_piped_input_starts_an_app_that_has_ended(board, alice):
    done = alice.lionpy("shell", "--app", "job", board.host, typed=b"print(2 ** 20)\r")
    assert done.returncode == 0
    assert re.search(rb"(?s)job has run\r\n.*>>> .*\r\n1048576\r\n>>> ", done.stdout)
    board.messages.find("(job ended with status 0.*?){2}")


@long
def test_a_second_operator_takes_the_shell_over(board, alice, bob):
    with restarting_web(board), alice.start("shell", "--app", "web", board.host) as first:
        first.type("\x03")
        first.console.expect(">>> ")
        first.type("hers = 'left' + 'over'\r")
        first.console.expect("\r\n>>> ")
        done = bob.lionpy("shell", "--app", "web", board.host, typed=b"hers\r")
        assert b"'leftover'" in done.stdout
        assert first.wait() == 1
        first.messages.find("bob has taken the shell over")


@long
def test_a_terminal_gets_editing_but_no_other_sequence_and_ctrl_bracket_leaves(board, alice):
    near, far = os.openpty()
    command = ["shell", "--app", "web", board.host]
    with restarting_web(board), alice.start(*command, stdin=far, stdout=far) as shell:
        screen = Stream(near)
        shell.messages.expect("Ctrl-] leaves")
        tell_web(board, "\x1b]52;c;QQ==\x1b[6n\x1b[31m")
        screen.expect(re.escape("heard \\x1b]52;c;QQ==\\x1b[6n\x1b[31m"))
        write_all(near, "\x03")
        screen.expect(">>> ")
        write_all(near, "while True: pass\r\r")
        screen.expect(r"\.\.\. .*\r\n")
        write_all(near, "\x1d")
        assert shell.wait() == 0
    os.close(near)
    os.close(far)


@long
@pytest.mark.only_kernel("sel4")  # It waits ten seconds, for the same code on both.
def test_an_operator_who_stops_reading_does_not_hold_the_app_up(board, alice):
    # The raw REPL fills every buffer on the way, which the slow console could not.
    flood = b"for _ in range(200): print('x' * 99999)\nimport machine\nmachine.reset()"
    count = board.console.data.count(b"web is up")
    with alice.connect(board) as client:
        client.send(wire.ASK_SHELL, b"web")
        client.send(wire.INPUT, b"\x03\r\x01" + flood + b"\x04")
        deadline = time.monotonic() + PATIENCE_S
        while board.console.data.count(b"web is up") == count and time.monotonic() < deadline:
            client.send(wire.PING)
            time.sleep(1)  # between pings, as a client that is alive sends them
        tell_web(board, "while stalled")
        while (found := client.receive())[0] != wire.LOST:
            client.send(wire.PING)
            assert b"while stalled" not in found[1]
        assert struct.unpack("<Q", found[1])[0] > 0


@long
@pytest.mark.only_kernel("hosted")  # It waits half a minute, for the same code on both.
def test_the_program_runs_again_after_an_operator_has_vanished(board, alice):
    with alice.connect(board) as client, restarting_web(board):
        client.send(wire.ASK_SHELL, b"web")
        client.send(wire.INPUT, b"\x03")
        while b">>> " not in client.until(wire.OUTPUT):
            pass
    tell_web(board, "served")


@long
def test_status_shows_an_update_which_only_the_other_key_can_sign(
    board, alice, project, update_key, tmp_path
):
    """It comes last, since it changes the board."""
    copy = shutil.copytree(project, tmp_path / "project")
    with (copy / "web/main.py").open("a") as program:
        program.write("# changed\n")
    deploy = ["deploy", copy, f"127.0.0.1:{board.port(7100)}", "--app", "web", "--version", 77]
    assert lionpy(*deploy, "--key", alice.folder / "lionpy/operator.key").returncode == 2
    assert lionpy(*deploy, "--key", update_key[1]).returncode == 0
    report = alice.status(board)
    web, _, vault = report["apps"]
    assert (web["version"], web["on_trial"], vault["version"]) == (77, False, 0)
    assert 0 < web["uptime"] < vault["uptime"] and web["uptime"] < report["uptime"]
    assert web["rejected"] is None
    (copy / "web/main.py").write_text("1 / 0")
    assert lionpy(*deploy[:-1], 78, "--key", update_key[1]).returncode == 1
    assert b" 77 (78 rejected) " in alice.lionpy("status", board.host).stdout
    system = copy / "system.toml"
    system.write_text(system.read_text().replace("[apps.web]", '[apps.web]\nheap = "3MiB"'))
    assert lionpy(*deploy[:-1], 79, "--key", update_key[1]).returncode == 1
    assert alice.app(board, "web")["rejected"] == 79
