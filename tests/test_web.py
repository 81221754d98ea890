"""`lionpy serve` and the demonstration site, with curl and Chromium."""

import json
import random
import shutil
import socket
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import PATIENCE_S, ROOT, Run, curl, write_files
from playwright.sync_api import expect, sync_playwright


def png(width, height, seed):
    def chunk(kind, data):
        return (
            struct.pack("!I", len(data)) + kind + data + struct.pack("!I", zlib.crc32(kind + data))
        )

    generator = random.Random(seed)
    rows = b"".join(b"\0" + generator.randbytes(3 * width) for _ in range(height))
    header = struct.pack("!IIBBBBB", width, height, 8, 2, 0, 0, 0)
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + chunks


PICTURES = {f"my pictures/größe {n}.png": png(100 + n, 80, n) for n in range(20)}
SIZES = (0, 1, 1024, 1025, 32768, 10_000_000, 17 * 2**20)  # the last is larger than the heap
SITE = {
    "index.html": "<!doctype html><link rel=stylesheet href=style.css><h1>Café</h1>"
    + "".join(f'<img src="{name}">' for name in PICTURES)
    + '<a href="docs">Docs</a>',
    "style.css": "h1 { color: rgb(1, 2, 3) }",
    "about.html": "about",
    "docs/index.html": "<title>Docs</title>",
    "c++ 100%.TXT": "plus",
    "main.py": "a file of the site, and not the server",
    ".env": "secret",
    ".well-known/security.txt": "contact",
    **PICTURES,
    **{f"{size}.bin": random.Random(size).randbytes(size) for size in SIZES},
}


@pytest.fixture(scope="module")
def site(kernel, tmp_path_factory):
    folder = write_files(tmp_path_factory.mktemp("my site"), SITE)
    with Run("serve", folder, "--port", 0, *kernel) as run:
        yield f"http://127.0.0.1:{run.port()}"
        assert b"Traceback" not in run.console.data


@pytest.fixture
def page():
    quiet = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        expect.set_options(timeout=PATIENCE_S * 1000)
        yield browser.new_page()
        browser.close()


def get(url, *options):
    head, _, body = curl("--include", "--path-as-is", *options, url).partition(b"\r\n\r\n")
    status, *lines = head.decode().splitlines()
    return int(status.split()[1]), dict(line.split(": ", 1) for line in lines), body


def connect(site):
    return socket.create_connection(("127.0.0.1", int(site.rpartition(":")[2])), PATIENCE_S)


def test_chromium_shows_the_site(site, page):
    page.goto(site)
    expect(page.locator("h1")).to_have_text("Café")
    expect(page.locator("h1")).to_have_css("color", "rgb(1, 2, 3)")
    assert page.evaluate("[...document.images].map(i => i.naturalWidth)") == list(range(100, 120))
    page.click("text=Docs")
    expect(page).to_have_title("Docs")


@pytest.mark.parametrize("size", SIZES)
def test_files_arrive_byte_for_byte(site, size):
    assert curl(f"{site}/{size}.bin") == SITE[f"{size}.bin"]


@pytest.mark.parametrize(
    ("path", "file", "media_type"),
    [
        ("/?query=1", "index.html", "text/html; charset=utf-8"),
        ("/about", "about.html", "text/html; charset=utf-8"),
        ("/docs/", "docs/index.html", "text/html; charset=utf-8"),
        ("/c++%20100%25.TXT", "c++ 100%.TXT", "text/plain; charset=utf-8"),
        ("/main.py", "main.py", "application/octet-stream"),
        ("/.well-known/security.txt", ".well-known/security.txt", "text/plain; charset=utf-8"),
    ],
)
def test_addresses(site, path, file, media_type):
    status, headers, body = get(site + path)
    assert (status, headers["Content-Type"], body.decode()) == (200, media_type, SITE[file])


@pytest.mark.parametrize(
    ("path", "status"),
    [
        *[(p, 404) for p in ("/absent", "/.env", "/../main.py", "/%2e%2e/static_site.py")],
        *[(p, 404) for p in ("/docs/..%2f..%2fmain.py", "/my%20pictures/", "/about.html%00")],
        *[(p, 400) for p in ("/%zz", "/%", "/%ff")],
    ],
)
def test_refusals(site, path, status):
    assert get(site + path)[0] == status


def test_a_folder_redirects_within_the_site(site):
    assert get(f"{site}/docs?a=1")[1]["Location"] == "/docs/?a=1"
    assert get(f"{site}//docs")[1]["Location"] == "/docs/"


def test_head_and_revalidation(site):
    status, headers, body = get(f"{site}/1025.bin", "--head")
    assert (status, headers["Content-Length"], body) == (200, "1025", b"")
    assert get(f"{site}/1025.bin", "-H", f"If-Modified-Since: {headers['Last-Modified']}")[0] == 304


def test_an_upload_over_the_limit_gets_an_answer(site, tmp_path):
    write_files(tmp_path, {"upload": bytes(500_000)})
    assert get(site, "-H", "Expect:", "--data-binary", f"@{tmp_path}/upload")[0] == 413


def test_sixty_four_clients_at_once(site):
    clients = [connect(site) for _ in range(64)]
    for client in clients:
        client.sendall(b"GET /32768.bin HTTP/1.0\r\n\r\n")
    with ThreadPoolExecutor(64) as pool:
        for reply in pool.map(lambda client: client.makefile("rb").read(), clients):
            assert reply.endswith(b"\r\n\r\n" + SITE["32768.bin"])


def test_silent_clients_hold_nobody_up_and_are_closed(site):
    silent = [connect(site) for _ in range(6)]
    assert curl(f"{site}/about") == b"about"
    assert [client.recv(1) for client in silent] == [b""] * 6


def test_the_demonstration_site(kernel, page):
    with Run("run", ROOT / "systems/webserver", "--forward", "0:80", *kernel) as run:
        site = f"http://127.0.0.1:{run.port()}"
        page.goto(site)
        page.click("nav >> text=Status")
        expect(page.locator("#kernel")).to_contain_text(kernel[1], ignore_case=True)
        expect(page.locator("#requests")).not_to_have_text(page.inner_text("#requests"))
        page.close()

        for _ in range(20):  # Downloads that are cut off must not leak.
            with connect(site) as client:
                client.sendall(b"GET /style.css HTTP/1.0\r\n\r\n")
                client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        assert curl(f"{site}/logo.svg?[1-600]").count(b"<svg") == 600
        assert json.loads(curl(f"{site}/status.json"))["network"]["sockets"] < 10

        run.type("app.requests_served > 600\rapp.requests_served = -2\r")
        run.console.expect("True.*= -2.*--> ")
        assert json.loads(curl(f"{site}/status.json"))["requests"] == -1

        run.type("\x03")
        run.console.expect(">>> ")
        run.type("\x04")
        run.console.expect("Serving.*--> ")
