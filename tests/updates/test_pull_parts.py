"""The parsers and the back-off of a board that polls, on the host."""

import ctypes
import subprocess
from decimal import Decimal
from urllib.parse import urljoin, urlsplit

import pytest

from lionpy.build.third_party import source
from lionpy.build.variant import compiler
from lionpy.commands.deploy.update_file import HEADER, MAGIC, Kind
from lionpy.commands.publish.index import Entry, format_index, parse_index, without_replaced
from tests.support.harness import ROOT, write_files
from tests.support.local_servers import reply
from tests.support.seeds import seed_for, seeded
from tests.support.tiers import rounds

PULL = ROOT / "apps/update-receiver/pull"
PARSERS = [PULL / "index.c", PULL / "url.c", ROOT / "runtime/http/text.c"]
BASE = "https://example.test:8443/fleet/index.txt?a=b/c"
DATE = "Sun, 06 Nov 1994 08:49:37 GMT"


@pytest.fixture(scope="module")
def parts(compile_c):
    library = ctypes.CDLL(compile_c("updates/pull_parts.c", "-shared", "-fPIC", *PARSERS))
    library.followed.restype = library.chosen.restype = ctypes.c_char_p
    return library


def entry(kind, name, version, share):
    fields = {"magic": MAGIC, "format": kind, "app": name.encode(), "version": version}
    return Entry.of(HEADER.pack(fields), Decimal(share))


def test_links_lead_where_urljoin_says(parts):
    generator = seeded("links")
    starts = ["", "", "https://cdn.test", "HTTPS://10.0.2.2:1", "//other.test:444"]
    for _ in range(rounds(300, 3000)):
        start = generator.choice(starts)
        paths = ["", "/", "/a/b%20c", "/a:b/", *([] if start else ["x", "x/y:z"])]
        link = start + "".join(map(generator.choice, (paths, ["", "?s=/a?:"], ["", "#/c?d"])))
        url = urlsplit(urljoin(BASE, link))
        query = f"?{url.query}" if url.query else ""
        expected = f"https://{url.hostname}:{url.port or 443}{url.path or '/'}{query}"
        assert parts.followed(BASE.encode(), link.encode()).decode() == expected, link


@pytest.mark.parametrize(
    ("link", "result"),
    [
        ("http://example.test/", "is not https"),
        ("https://user@example.test/", "names no server"),
        ("https://example.test:65536/", "names no server"),
        ("https:///a", "names no server"),
        ("/a\r\nCookie: b", "has a control character"),
        ("/" + "a" * 4095, "is too long"),
        ("/mise à jour", "https://example.test:8443/mise%20%C3%A0%20jour"),
    ],
)
def test_unusual_links(parts, link, result):
    assert parts.followed(BASE.encode(), link.encode()).decode().startswith(result)


def test_a_board_chooses_each_key_and_the_newest_that_its_share_has(parts):
    generator = seeded("index")
    targets = [(Kind.APP, "web"), (Kind.APP, "webs"), (Kind.KEY, "k")]
    for _ in range(rounds(30, 300)):
        entries = [
            entry(*generator.choice(targets), version, generator.choice(["0", "0.05", "2.5", 100]))
            for version in range(generator.randrange(8))
        ]
        own = generator.choice([1, 5, 6, 250, 251, 10_000])
        offered = [each for each in entries if each.share * 100 >= own]
        newest = {each.file if each.kind == Kind.KEY else each.name: each for each in offered}
        expected = [each.file for each in offered if each in newest.values()]
        plain = format_index(entries)
        edited = b"\xef\xbb\xbf" + plain.replace(b"\n", b"\r\n# a remark\r\n")
        assert parse_index(plain) == parse_index(edited) == entries
        for text in (plain, edited, format_index(without_replaced(entries))):
            assert parts.chosen(text, own).decode().split() == expected


def test_no_part_of_an_index_passes_for_a_whole_one(parts):
    whole = format_index([entry(Kind.APP, "web", 1, 100), entry(Kind.APP, "web", 2, 10)])
    assert all(parts.chosen(whole[:end], 1).startswith(b"it ") for end in range(len(whole) - 1))


@pytest.mark.parametrize(
    ("interval_s", "failures", "least_s", "most_s"),
    [
        (3600, 0, 3240, 3960),
        (3600, 1, 2, 4),
        (3600, 5, 32, 64),
        (1, 3, 2, 4),
        (60, 1000, 1800, 3600),
        (86400, 2**31 - 1, 43200, 86400),
    ],
)
def test_waits_double_up_to_a_limit_and_are_spread(parts, interval_s, failures, least_s, most_s):
    generator = seeded("waits")
    chances = (generator.getrandbits(31) for _ in range(500))
    waits_s = [parts.wait_ms(1000 * interval_s, failures, chance) / 1000 for chance in chances]
    margin_s = (most_s - least_s) / 5
    assert least_s <= min(waits_s) < least_s + margin_s < most_s - margin_s < max(waits_s) <= most_s


@pytest.mark.long
def test_the_parsers_survive_fuzzing(compile_c, tmp_path):
    llhttp = source("llhttp")
    checks = ["-fsanitize=fuzzer,address", f"-isystem{llhttp}/include"]
    theirs = [compiler(), "-O1", "-c", "-w", *checks, *sorted(llhttp.glob("src/*.c"))]
    subprocess.run(theirs, cwd=tmp_path, check=True)
    ours = [*PARSERS, PULL / "response.c", ROOT / "runtime/http/dates.c"]
    checks += ["-fsanitize=undefined", "-fno-sanitize-recover"]
    target = compile_c("updates/pull_fuzz.c", *checks, *tmp_path.glob("*.o"), *ours)
    seeds = [
        b"i" + format_index([entry(Kind.APP, "web", 1, "2.5"), entry(Kind.KEY, "k", 2, 100)]),
        b"u" + f"{BASE}|../b c#d|?e|//f:1|/g".encode(),
        b"u" + f"{BASE}|{'a' * 4070}".encode(),
        b"a" + reply(b"part", 206, ETag='W/"a"', **{"Content-Range": "bytes 5-8/9"}),
        b"b" + reply(b"", 503, Date=DATE, **{"Retry-After": DATE.replace("94", "95")}),
        b"c" + reply(b"", 302, Location=BASE, **{"Last-Modified": DATE, "Retry-After": 7}),
        b"d" + reply(b"", 302, Location="a" * 4090),
        b"eHTTP/1.1 100 A\r\n\r\nHTTP/1.0 200 B\r\nContent-Encoding: gzip\r\n\r\nto the end",
        b"fHTTP/1.1 200 A\r\nTransfer-Encoding: chunked\r\n\r\n2;a\r\nab\r\n0\r\nETag: b\r\n\r\n",
    ]
    corpus = write_files(tmp_path / "corpus", {str(n): seed for n, seed in enumerate(seeds)})
    options = [f"-seed={seed_for('pull')}", f"-runs={rounds(20_000, 100_000)}"]
    done = subprocess.run([target, *options, corpus], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode(errors="replace")[-3000:]
