"""lions.update.install(): an app hands over an update of another app, or of itself."""

import socket

import pytest

from lionpy.commands.deploy.answers import Outcome, parse_answer
from lionpy.commands.deploy.keys import make_key
from lionpy.commands.deploy.update_file import HEADER, title_of
from tests.support.harness import PATIENCE_S
from tests.support.local_servers import reply, web_server
from tests.support.seeds import seeded
from tests.support.updates import Board, Project, server

APPS = """
[apps.web]
source = "web"
heap = "4MiB"
network = true

[apps.keeper]
source = "keeper"
heap = "4MiB"
console = true
network = true
system = "control"
"""
UPDATES = 'apps = ["web"]\nsize = "1MiB"\ntimeout = 600\nsettle = 0\n'
KEEPER = """
import asyncio, io, time
from lions import channel, system, update

def outcome(stream):
    try:
        return update.install(stream)
    except update.UpdateError as error:
        return error.reason, error.args[1]

class Trickle:
    "Gives the header, and then a byte at a time."
    def __init__(self, data, between):
        self.file, self.between = io.BytesIO(data), between
    def read(self, size):
        if self.file.tell() == 0:
            return self.file.read(size)
        self.between()
        return self.file.read(1)
"""
UPLOADS = """
from lions import update
from microdot import Microdot, Request

Request.max_content_length = 1 << 20
app = Microdot()

@app.post("/")
async def upload(request):
    try:
        return str(await update.ainstall(request.stream))
    except update.UpdateError as error:
        return error.reason

app.run(port=80)
"""


@pytest.fixture(scope="module")
def shop(kernel, tmp_path_factory):
    top = tmp_path_factory.mktemp("install")
    with Board(Project.make(top, APPS, UPDATES, {"keeper/boot.py": KEEPER}), *kernel) as board:
        board.word()
        yield board.enter_raw_repl()


def version_of(update):
    return HEADER.unpack(update)["version"]


def large(shop, word):
    return shop.project.update(server(word), files={"data": seeded(word).randbytes(200_000)})


def test_an_update_from_a_file_is_kept_and_each_refusal_is_named(shop, tmp_path):
    make = shop.project.update
    good = make(server("file"))
    shop.execute(f"with open('/new', 'wb') as file: file.write({good})")
    assert shop.value("outcome(open('/new', 'rb'))") == version_of(good)
    fresh = make("")
    cases = {
        good: "replayed",
        b"": "truncated",
        fresh[:100]: "truncated",
        fresh[:-1]: "truncated",
        fresh + b"!": "altered",
        fresh[:-1] + bytes([fresh[-1] ^ 1]): "altered",
        b"<html>Not found</html>": "not-an-update",
        make("", key=make_key(tmp_path / "key")[0]): "other-key",
        make("", app="keeper"): "other-app",
    }
    assert {data: shop.value(f"outcome({data})")[0] for data in cases} == cases
    assert shop.word() == "file"
    assert shop.value("channel.names(), update.pull_status()") == ([], None)


@pytest.mark.long
def test_a_version_that_fails_raises_with_its_exception(shop):
    failing = shop.project.update("raise ValueError('no sensor')")
    reason, text = shop.value(f"outcome({failing})")
    assert reason == "rolled-back" and "ValueError: no sensor" in text


@pytest.mark.long
def test_an_update_comes_from_a_response_of_either_client(shop):
    first, second = large(shop, "response"), large(shop, "awaited")
    with web_server() as files:
        files.replies = {"/first": reply(first), "/second": reply(second)}
        shop.execute(f"import aiohttp, requests; url = '{files.url}'")
        assert shop.value("outcome(requests.get(url + '/first'))") == version_of(first)
        assert shop.word() == "response"
        printed = shop.execute("""
            async def main():
                async with aiohttp.ClientSession() as session:
                    async with session.get(url + '/second') as response:
                        task = asyncio.create_task(update.ainstall(response))
                        await asyncio.sleep(0)
                        print(outcome(b'')[0], await task)
            asyncio.run(main())
        """)
    assert printed == f"busy {version_of(second)}\n" and shop.word() == "awaited"


@pytest.mark.long
def test_a_stream_that_fails_at_its_very_end_installs_nothing(shop):
    before, update = shop.word(), shop.project.update(server("second try"))
    printed = shop.execute(f"""
        class Failing(Trickle):
            def read(self, size):
                return self.file.read(size) or self.between()
        for stream in Failing({update}, lambda: 1 / 0), io.StringIO("text"), "/a/path":
            try:
                update.install(stream)
            except Exception as error:
                print(type(error).__name__)
    """)
    assert printed.split() == ["ZeroDivisionError", "TypeError", "TypeError"]
    assert shop.word() == before
    assert shop.value(f"outcome({update})") == version_of(update)


@pytest.mark.long
@pytest.mark.only_kernel("hosted")
def test_a_slow_stream_gives_way_to_a_deploy(shop):
    slow = shop.project.update(server("slow") + "#" * 2000)
    shop.begin(f"print(outcome(Trickle({slow}, lambda: (print(end='.'), time.sleep(1)))))")
    shop.console.expect(r"\.\.")
    assert shop.deploy(server("pushed")).outcome == Outcome.KEPT
    assert "('interrupted', 'failed: it was slow, and another update took" in shop.finish()


@pytest.mark.long
def test_a_slow_stream_does_not_give_way_to_a_scan_of_the_port(shop):
    update = shop.project.update(server("scanned"))
    shop.execute("once = [lambda: input('waiting')]")
    shop.execute(f"stream = Trickle({update}, lambda: once and once.pop()())")
    shop.begin("print(outcome(stream))")
    shop.console.expect("waiting")
    for probe in (b"", b"GET / HTTP/1.0\r\n" * 20):
        with socket.create_connection(("127.0.0.1", shop.port(7100)), PATIENCE_S) as peer:
            peer.sendall(probe)
            peer.shutdown(socket.SHUT_WR)
            assert parse_answer(peer.makefile("rb").read()).outcome == Outcome.NOT_AN_UPDATE
    shop.type("\r")
    assert shop.finish().split()[-1] == str(version_of(update))


@pytest.mark.long
def test_a_restart_of_the_receiver_ends_the_call_and_the_next_works(shop):
    update = shop.project.update(server("again"))
    shop.execute("once = [lambda: system.restart('update_receiver')]")
    stream = f"Trickle({update}, lambda: once.pop()() if once else time.sleep(0.01))"
    assert shop.value(f"outcome({stream})")[0] == "interrupted"
    assert shop.value(f"outcome({update})") == version_of(update)


@pytest.mark.long
def test_an_app_replaces_itself_with_an_upload(shop):
    def post(data):
        with socket.create_connection(("127.0.0.1", shop.port()), PATIENCE_S) as peer:
            peer.sendall(b"POST / HTTP/1.0\r\nContent-Length: %d\r\n\r\n%s" % (len(data), data))
            if len(data) < 1000:
                return peer.makefile("rb").read()
            shop.messages.find(f"{title_of(data).replace(' ', ': ', 1)} is healthy")
            return None

    assert shop.deploy(UPLOADS).outcome == Outcome.KEPT
    assert post(b"a photograph").endswith(b"not-an-update")
    post(large(shop, "uploaded"))
    assert shop.word() == "uploaded"


@pytest.mark.long
def test_a_version_on_trial_is_told_to_wait_and_so_passes_its_trial(shop):
    tries = """
from lions import update
try:
    update.install(b"")
except update.UpdateError as error:
    assert error.reason == "busy"
"""
    assert shop.deploy(server("tried", before=tries)).outcome == Outcome.KEPT


@pytest.mark.long
def test_with_no_updates_table_it_says_so(board):
    code = "import lions\ntry:\n lions.update.install(b'')\nexcept OSError as e:\n print(e)"
    assert "this system takes no updates" in board.execute(code)
