"""The journal, sent to rsyslogd, and over TLS to Python's ssl."""

import socket
import ssl
import time

import pytest

from tests.support.harness import PATIENCE_S, Run, wait_for, write_files
from tests.support.images import MIB, blank, check_and_read, tool
from tests.support.local_servers import HOST
from tests.support.syslog_server import Rsyslog
from tests.support.tls_peers import server_context

pytestmark = pytest.mark.long

SYSTEM = """
[apps.web]
source = "app"
heap = "2MiB"
console = true
restart = "on-failure"
[journal.syslog]
server = "{}"
{}
"""
MAIN = 'import machine, sys\nprint("ready")\nwhile True:\n    exec(input())'
FORGERY = r'print("a\r<11>1 - other root - - - b\x1b[2J\0 é"); sys.stdout.buffer.write(b"\xff\n")'


def project(tmp_path, server, more=""):
    files = {"system.toml": SYSTEM.format(server, more), "app/main.py": MAIN}
    return write_files(tmp_path / "project", files)


def tell(run, code):
    run.type(f"{code}; print('it is', 'done')\n")
    run.console.expect("it is done")


def by_text(messages):
    """Syslog has no acknowledgements, so one may come twice."""
    return {each["text"]: each for each in messages if each["app"] == "web"}


def test_the_server_learns_which_serial_number_a_host_name_stands_for(kernel, tmp_path):
    with Rsyslog(tmp_path, "tcp") as server:
        system = project(tmp_path, f"tcp://{HOST}:{server.port}") / "system.toml"
        system.write_text(f'identity = "serial-number"\n{system.read_text()}')
        server.start()
        with Run("run", system.parent, *kernel, "--serial-number", "A0002"):
            messages = server.once_it_has("the board's serial number is A0002")
    told = next(each for each in messages if "A0002" in each["text"])
    assert told["host"].startswith("web-syslog-")


@pytest.mark.parametrize("transport", ["tcp", "udp"])
def test_rsyslog_gets_every_entry_as_text_though_it_was_away(kernel, tmp_path, transport):
    with Rsyslog(tmp_path, transport) as server:
        folder = project(tmp_path, f"{transport}://{HOST}:{server.port}")
        with Run("run", folder, *kernel) as run:
            run.messages.expect("journal_syslog: cannot reach the syslog server")
            tell(run, FORGERY)
            found = by_text(server.start().once_it_has("ready", "a#015", "#377", "it is done"))
            assert abs(int(found["ready"].pop("time")) - time.time()) < 3600
            assert found["ready"] == {
                "version": "1",
                "severity": "info",
                "host": "web-syslog",
                "app": "web",
                "boot": "-",
                "kind": "output",
                "text": "ready",
            }
            forged = "a#015<11>1 - other root - - - b#033[2J#000 é"
            assert found.keys() - {""} == {"ready", forged, "#377", "it is done"}

            server.stop()
            tell(run, "[print('line', n, '.') for n in range(150)]")
            run.type("machine.mem32[16]\n")
            run.messages.expect('"web" faulted')
            lines = [f"line {number} ." for number in range(150)]
            found = by_text(server.start().once_it_has(*lines, "bad memory access at 0x10"))
            [fault] = [each for each in found.values() if each["kind"] == "fault"]
            assert fault["severity"] == "err"
            assert transport == "udp" or [text for text in found if text in lines] == lines


def test_what_was_unsent_at_power_off_is_sent_at_the_next_boot(kernel, tmp_path):
    image = blank(tmp_path / "disk.img", MIB)
    with Rsyslog(tmp_path, "tcp") as server:
        system = f"""
            [apps.web]
            source = "app"
            [journal]
            disk = {{ partition = "whole" }}
            syslog = {{ server = "tcp://{HOST}:{server.port}" }}
        """

        def boot(word):
            files = {"system.toml": system, "app/main.py": f"print({word!r})"}
            return Run("run", write_files(tmp_path / "project", files), *kernel, "--disk", image)

        server.start()
        with boot("sent") as run:
            assert run.wait() == 0  # once all is sent, and the disk says so
        server.once_it_has("sent")
        server.stop()
        with boot("unsent") as run:
            run.messages.expect("web ended with status 0")
            wait_for(lambda: b"unsent" in check_and_read(image, "littlefs").get("web.output", b""))
        server.start()
        with boot("third") as run:
            messages = server.once_it_has("third")
    output = [(each["boot"], each["text"]) for each in messages if each["kind"] == "output"]
    assert list(dict.fromkeys(output)) == [("2", "unsent"), ("3", "third")]


def test_tls_goes_only_to_a_server_that_the_roots_vouch_for(kernel, tmp_path):
    for name in ("good", "stranger"):
        files = ["-keyout", tmp_path / f"{name}.key", "-out", tmp_path / f"{name}.pem"]
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
        names = ["-subj", "/CN=logs", "-addext", f"subjectAltName=IP:{HOST}"]
        tool("openssl", "req", "-x509", *key, *names, *files, "-days", "30")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE_S)
        server = f"tls://{HOST}:{listener.getsockname()[1]}"
        with Run("run", project(tmp_path, server, 'roots = "../good.pem"'), *kernel) as run:
            with pytest.raises((ssl.SSLError, ConnectionError)), listener.accept()[0] as plain:
                server_context(tmp_path, "stranger").wrap_socket(plain, server_side=True)
            run.messages.expect("cannot reach the syslog server.*?certificate")
            peer = server_context(tmp_path).wrap_socket(listener.accept()[0], server_side=True)
            peer.settimeout(PATIENCE_S)
            with peer, peer.makefile("rb") as stream:
                count = b"".join(iter(lambda: stream.read(1), b" "))
                assert stream.read(int(count)).endswith(b'"] ready')
