"""A board that polls nginx: what it takes, how it resumes, and what it leaves alone."""

import contextlib
import itertools
import os
import re
import ssl
import threading
from decimal import Decimal

import pytest

from lionpy.commands.deploy.answers import Outcome
from lionpy.commands.deploy.keys import make_key, point_of
from lionpy.commands.deploy.update_file import HEADER, pack_key, title_of
from lionpy.commands.publish.index import Entry, format_index
from tests.support.harness import PATIENCE_S, lionpy
from tests.support.identity import app_mac
from tests.support.local_servers import HOST, reply, web_server
from tests.support.pull import Nginx, Proxy, cut, least_share, pull_table, stall
from tests.support.seeds import seeded
from tests.support.updates import Board, Project, server

APPS = """
[apps.web]
source = "web"
heap = "2MiB"
network = true

[apps.keeper]
source = "keeper"
heap = "1MiB"
console = true
"""
UPDATES = 'apps = ["web"]\nsize = "1MiB"\ntimeout = 600\nsettle = 0\n'
FILES = {"keeper/boot.py": "from lions import update"}
KEPT = "healthy, and kept"
SHARE = least_share(app_mac("shop.updates"))
one_kernel = pytest.mark.only_kernel("hosted")  # for what mostly waits, and is only about HTTP


class Polling(Board):
    def tells(self, update, words):
        title = re.escape(title_of(update)) if isinstance(update, bytes) else update
        return self.messages.expect(rf"update_receiver: {title}: [^\n]*?{words}")

    def large(self, word):
        return self.project.update(server(word), files={"data": seeded(word).randbytes(300_000)})

    def keeps(self, update, word):
        self.tells(update, KEPT)
        assert self.word() == word


@contextlib.contextmanager
def polling(top, *options, updates="", **keys):
    with Nginx(top / "nginx") as nginx, Proxy(nginx.ports["good"]) as proxy:
        table = UPDATES + updates + pull_table(nginx, proxy.url, **keys)
        with Polling(Project.make(top, APPS, table, FILES), *options) as board:
            board.nginx, board.proxy = nginx, proxy
            yield board


@pytest.fixture(scope="module")
def running(kernel, tmp_path_factory):
    top = tmp_path_factory.mktemp("pull")
    with polling(top, *kernel, updates="listen = false\n", timeout=5) as board:
        board.messages.find("update_receiver: nothing is published")
        yield board


@pytest.fixture
def shop(running):
    yield running
    running.proxy.faults.clear()
    running.proxy.lead_to(running.nginx.ports["good"])


def replace_file(path, data, later_s):
    """With another time, and so another ETag."""
    (new := path.with_name("new")).write_bytes(data)
    os.utime(new, (path.stat().st_mtime + later_s,) * 2)
    new.replace(path)


def test_a_download_that_is_cut_twice_resumes_twice(shop):
    shop.proxy.faults += [(100_000, cut), (100_000, cut)]
    file = shop.nginx.publish(update := shop.large("cut"))
    told = [int(shop.tells(update, r"resuming at byte (\d+)")[1]) for _ in range(2)]
    shop.keeps(update, "cut")
    first, *later = shop.nginx.requests(file.name)
    assert (first.status, first.range) == ("200", "")
    assert all(each.status == "206" and each.if_range for each in later)
    assert {f"bytes={start}-" for start in told} <= {each.range for each in later}
    assert told[0] < told[1] and int(later[-1].sent) <= len(update) - told[1]


def test_with_listen_off_no_port_opens(shop):
    shop.port(80)  # The command tells of each port that has a listener.
    assert b"to port 7100" not in shop.messages.data


@pytest.mark.long
def test_what_the_command_publishes_is_taken_and_then_only_asked_about(shop):
    (shop.project.folder / "web/main.py").write_text(server("published"))
    version = HEADER.unpack(shop.project.update(""))["version"]
    shop.nginx.publish()
    options = ["--key", shop.project.key_path, "--version", version, "--out", shop.nginx.root]
    assert lionpy("publish", shop.project.folder, *options).returncode == 0
    shop.keeps(f"web version {version}", "published")
    shop.nginx.await_polls(3)
    polls = shop.nginx.requests("index.txt")[-2:]
    assert any(each.status == "304" and each.if_none_match for each in polls)
    assert len(shop.nginx.requests(f"web-{version}")) == 1
    assert polls[0].agent == "lionpy (shop-updates)"


@pytest.mark.long
@one_kernel
def test_a_download_that_stalls_is_given_up_and_resumed(shop):
    shop.proxy.faults.append((100_000, stall))
    shop.nginx.publish(update := shop.large("stalled"))
    shop.tells(update, "it sent nothing of use for 5 s; trying again in")
    shop.tells(update, "resuming at byte")
    shop.keeps(update, "stalled")


@pytest.mark.long
@one_kernel
def test_a_server_that_ignores_ranges_sends_it_all_again(shop):
    shop.proxy.faults.append((100_000, cut))
    with shop.nginx.serving("no-ranges"):
        file = shop.nginx.publish(update := shop.large("whole"))
        shop.tells(update, "the server cannot resume, so the download starts again")
        shop.keeps(update, "whole")
    assert any(each.range and each.status == "200" for each in shop.nginx.requests(file.name))


@pytest.mark.long
@one_kernel
def test_a_file_that_changes_midway_is_not_pieced_together(shop):
    update = shop.large("changed")
    file = shop.nginx.root / Entry.of(update, 100).file
    file.write_bytes(update[:1000] + bytes(len(update) - 1000))
    shop.proxy.faults.append((100_000, lambda _: replace_file(file, update, 10)))
    replace_file(shop.nginx.root / "index.txt", format_index([Entry.of(update, Decimal(100))]), 1)
    shop.tells(update, "the file has changed, so the download starts again")
    shop.keeps(update, "changed")
    assert any(each.if_range and each.status == "200" for each in shop.nginx.requests(file.name))


@pytest.mark.long
@one_kernel
def test_redirects_are_followed_even_to_resume(shop):
    shop.proxy.faults.append((100_000, cut))
    with shop.nginx.serving("moved"):
        file = shop.nginx.publish(update := shop.large("moved"))
        shop.keeps(update, "moved")
    assert shop.nginx.requests(f"/elsewhere/{file.name}?signature=a%20b")[-1].status == "206"


@pytest.mark.long
@one_kernel
def test_chunked_replies_are_read(shop):
    with shop.nginx.serving("chunked"):
        file = shop.nginx.publish(update := shop.large("chunked"))
        shop.keeps(update, "chunked")
    assert shop.nginx.requests(file.name)[-1].encoding == "chunked"


@pytest.mark.long
@one_kernel
def test_retry_after_is_heeded_even_if_an_app_asks_for_a_poll(shop):
    with shop.nginx.serving("busy"):
        shop.tells("index.txt", "the server answers with status 503")
        shop.enter_raw_repl().execute("update.poll_now()")
        assert shop.value("update.pull_status().failures") > 0
    shop.messages.expect("polling works again")
    shop.nginx.await_polls(1)
    pairs = itertools.pairwise(shop.nginx.requests("index.txt"))
    waits_s = [float(b.time_s) - float(a.time_s) for a, b in pairs if a.status == "503"]
    assert waits_s and min(waits_s) >= 3


@pytest.mark.long
@pytest.mark.parametrize(
    ("certificate", "words"),
    [
        ("stranger", "not correctly signed"),
        ("other-name", "does not match"),
        ("expired", "expired"),
    ],
)
def test_a_wrong_certificate_gets_no_request(shop, certificate, words):
    shop.proxy.lead_to(shop.nginx.ports[certificate])
    shop.tells("index.txt", words)
    file = shop.nginx.publish(update := shop.project.update(server(certificate)))
    shop.tells("index.txt", words)
    assert not shop.nginx.requests(file.name)
    shop.proxy.lead_to(shop.nginx.ports["good"])
    shop.keeps(update, certificate)


@pytest.mark.long
def test_an_altered_file_is_refused_and_fetched_again_only_once_it_has_changed(shop):
    update, before = shop.large("mended"), shop.word()
    file = shop.nginx.root / Entry.of(update, 100).file
    file.write_bytes(update[:-1] + bytes([update[-1] ^ 1]))
    replace_file(shop.nginx.root / "index.txt", format_index([Entry.of(update, Decimal(100))]), 1)
    shop.tells(update, "refused: it was altered after it was signed")
    shop.nginx.await_polls(3)
    statuses = [each.status for each in shop.nginx.requests(file.name)]
    assert statuses[0] == "200" and set(statuses[1:]) == {"304"} and shop.word() == before
    replace_file(file, update, 10)
    shop.keeps(update, "mended")


@pytest.mark.long
@one_kernel
def test_an_altered_file_with_no_validator_is_given_up(shop):
    update = shop.project.update(server("never"))
    with shop.nginx.serving("chunked"):
        file = shop.nginx.publish(update[:-1] + bytes([update[-1] ^ 1]))
        shop.tells(update, "it is fetched again only if the index changes")
        shop.nginx.await_polls(2)
    assert len(shop.nginx.requests(file.name)) == 3


@pytest.mark.long
def test_a_file_that_cannot_be_had_lets_later_entries_pass_and_is_still_tried(kernel, tmp_path):
    apps = APPS + '[apps.log]\nsource = "web"\nheap = "1MiB"\nnetwork = true\n'
    with Nginx(tmp_path / "nginx") as nginx, Proxy(nginx.ports["good"]) as proxy:
        table = UPDATES.replace('"web"', '"web", "log"') + pull_table(nginx, proxy.url)
        project = Project.make(tmp_path, apps, table, FILES)
        lost, later = project.update(server("lost")), project.update(server("later"), app="log")
        nginx.publish(lost, later)
        (file := nginx.root / Entry.of(lost, 100).file).unlink()
        with Polling(project, *kernel) as board:
            board.tells(lost, "status 404")
            board.tells(later, KEPT)
            board.tells(lost, "status 404")
            nginx.publish(lost, share="99.99")  # Another index ends the long waits.
            board.tells(lost, KEPT)
        assert nginx.requests(file.name)[-1].status == "200"


@pytest.mark.long
@one_kernel
def test_what_a_header_rules_out_is_never_downloaded(shop, tmp_path):
    make = shop.project.update
    old, new = make(server("old")), make(server("new"))
    shop.nginx.publish(new)
    shop.keeps(new, "new")
    forged = bytearray(make(server("forged")))
    forged[HEADER.offset("digest")] ^= 1
    cases = {
        old: "it is old or replayed",
        make(server("foreign"), key=make_key(tmp_path / "key")[0]): "signed with another key",
        bytes(forged): "it was altered after it was signed",
        make(server("other"), system="depot"): "for another system; the board is shop",
    }
    for update, words in cases.items():
        file = shop.nginx.publish(update)
        shop.tells(update, words)
        shop.nginx.await_polls(1)
        assert not shop.nginx.requests(file.name)
    assert shop.word() == "new"


@pytest.mark.long
def test_a_version_that_was_rolled_back_is_downloaded_once(shop):
    before = shop.word()
    file = shop.nginx.publish(update := shop.project.update("raise ValueError('no sensor')"))
    shop.tells(update, "rolled back: .*no sensor")
    shop.nginx.publish(update, share="99.99")  # With another index, it considers all afresh.
    shop.tells(update, "the board has had it already")
    assert len(shop.nginx.requests(file.name)) == 1 and shop.word() == before


@pytest.mark.long
@one_kernel
def test_a_board_outside_a_share_takes_the_version_before_until_the_share_has_it(shop):
    stable, staged = (shop.project.update(server(word)) for word in ("stable", "staged"))
    shop.nginx.publish()
    for update, share in ((stable, 100), (staged, SHARE - Decimal("0.01"))):
        (file := shop.project.folder.parent / "signed.update").write_bytes(update)
        lionpy("publish", file, "--out", shop.nginx.root, "--share", f"{share}%", check=True)
    shop.messages.find(f"{title_of(stable)}: {KEPT}")
    shop.tells(staged, "this one is not among them")
    assert shop.word() == "stable"
    status = shop.enter_raw_repl().value("tuple(update.pull_status())")
    assert status[0] == float(SHARE) and "not among them" in status[2]
    lionpy("publish", "--out", shop.nginx.root, "--share", f"{SHARE}%", check=True)
    shop.keeps(staged, "staged")


@pytest.mark.long
@one_kernel
def test_replies_that_nginx_would_not_give(shop):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(shop.nginx.folder / "good.pem", shop.nginx.folder / "good.key")
    update = shop.large("odd")
    entry, size = Entry.of(update, Decimal(100)), len(update)
    index, path = format_index([entry]), f"/fleet/{entry.file}"
    start = reply(update, ETag='"a"')[:-100_000]

    def part(first, last, tag='"a"'):
        fields = {"Content-Range": f"bytes {first}-{last}/{size}", "ETag": tag}
        return reply(update[first : last + 1], 206, **fields)

    with web_server(context) as odd:
        odd.replies[path] = start
        odd.replies["/fleet/index.txt"] = (
            b"HTTP/1.1 103 Hints\r\n\r\nHTTP/1.0 200 OK\r\n\r\n" + index
        )
        shop.proxy.lead_to(odd.server_port)
        shop.tells(update, "downloading")
        odd.replies[path] = part(size - 100_000, size - 1, '"b"')  # as if If-Range were unknown
        shop.tells(update, "the server sent a part that does not fit")
        odd.replies[path] = start
        shop.tells(update, "downloading")
        odd.replies[path] = part(1000, size - 5001)
        shop.tells(update, "the server sent less than was asked for")
        odd.replies[path] = part(size - 5000, size - 1)
        shop.keeps(update, "odd")
        for answer, words in (
            (reply(status=302, Location=f"http://{HOST}:{odd.server_port}/"), "is not https"),
            (reply(status=307, Location="index.txt"), "redirects too many times"),
            (reply(b"<html>Sign in to use this network</html>"), "not an index of updates"),
            (reply(index[:-4]), "it is cut short"),
            (reply(bytes(70_000)), "the file is too long"),
            (b"SSH-2.0-OpenSSH\r\n", "not good HTTP"),
        ):
            odd.replies["/fleet/index.txt"] = answer
            shop.tells("index.txt", words)
            odd.replies["/fleet/index.txt"] = reply(index)
            shop.messages.expect("polling works again")


@pytest.mark.long
def test_a_board_in_1970_follows_two_new_keys_and_takes_a_push_during_a_stall(kernel, tmp_path):
    slow_clock = ["--qemu", "-rtc base=1970-01-02"]
    with polling(tmp_path, *kernel, *slow_clock, interval=3600, timeout=3600) as board:
        assert board.enter_raw_repl().value("__import__('time').gmtime()[0]") == 1970
        board.execute("update.poll_now()")
        board.messages.find("nothing is published")
        keys = [board.project.key, *(make_key(tmp_path / name)[0] for name in "ab")]
        changes = [
            pack_key("shop", version, point_of(new), old)
            for version, (old, new) in enumerate(itertools.pairwise(keys), 1)
        ]
        board.project.key = keys[-1]
        board.nginx.publish(*changes, first := board.large("rekeyed"))
        board.execute("update.poll_now()")
        board.keeps(first, "rekeyed")

        board.nginx.publish(*changes, first, again := board.project.update(server("again")))
        board.execute("update.poll_now()")
        board.keeps(again, "again")
        assert b"another key" not in board.messages.data

        has_stalled, may_end = threading.Event(), threading.Event()
        board.proxy.faults.append((100_000, lambda _: (has_stalled.set(), may_end.wait())))
        board.nginx.publish(overtaken := board.large("overtaken"))
        board.execute("update.poll_now()")
        assert has_stalled.wait(PATIENCE_S)
        assert board.deploy(server("pushed")).outcome == Outcome.KEPT
        may_end.set()
        board.tells(overtaken, "it is old or replayed")
        assert board.word() == "pushed"
