"""Clients for the web server's tests: curl, Chromium, and one that sends bytes as they are."""

import contextlib
import json
import random
import shutil
import socket
import struct
from typing import NamedTuple

from playwright.sync_api import expect, sync_playwright

from tests.support.harness import PATIENCE_S, ROOT, Run, curl, write_files


class Reply(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes


class Connection:
    def __init__(self, port, wrap=lambda plain: plain, *, host="127.0.0.1", source_port=0):
        plain = socket.socket()
        plain.settimeout(PATIENCE_S)
        if source_port:
            plain.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            plain.bind(("", source_port))
        plain.connect((host, port))
        self.socket = wrap(plain)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.file = self.socket.makefile("rb")

    def send(self, data):
        self.socket.sendall(data.encode("latin-1") if isinstance(data, str) else data)
        return self

    def chunk(self):
        data = self.file.read(int(self.file.readline(), 16))
        assert self.file.read(2) == b"\r\n"
        return data

    def reply(self, *, head_only=False):
        version, status, _ = self.file.readline().decode().split(" ", 2)
        assert version == "HTTP/1.1"
        lines = iter(lambda: self.file.readline().decode().removesuffix("\r\n"), "")
        headers = dict(line.split(": ", 1) for line in lines)
        if head_only or status in ("100", "101", "204", "304"):
            body = b""
        elif "Transfer-Encoding" in headers:
            body = b"".join(iter(self.chunk, b""))
        else:
            body = self.file.read(int(headers.get("Content-Length", -1)))
        return Reply(int(status), headers, body)

    def ask(self, path, *fields, method="GET", body=b""):
        fields += (f"Content-Length: {len(body)}",) if body else ()
        self.send(request(path, *fields, method=method) + body)
        return self.reply(head_only=method == "HEAD")

    def has_ended(self):
        return self.file.read(1) == b""

    def reset(self):
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close()

    def close(self):
        self.file.close()
        self.socket.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


def request(path, *fields, method="GET"):
    lines = [f"{method} {path} HTTP/1.1", "Host: board", *fields, "", ""]
    return "\r\n".join(lines).encode("latin-1")


def ask(port, path, *fields, **options):
    with Connection(port) as connection:
        return connection.ask(path, *fields, **options)


def get(url, *options):
    head, _, body = curl("--include", "--path-as-is", *options, url).partition(b"\r\n\r\n")
    status, *lines = head.decode().splitlines()
    return Reply(int(status.split()[1]), dict(line.split(": ", 1) for line in lines), body)


@contextlib.contextmanager
def chromium_page(**options):
    quiet = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        expect.set_options(timeout=PATIENCE_S * 1000)
        page = browser.new_page(**options)
        page.set_default_timeout(PATIENCE_S * 1000)
        yield page
        browser.close()


PHONE = {"viewport": {"width": 360, "height": 640}}
SMALLEST_TEXT = """() => Math.min(...[...document.body.querySelectorAll(":not(script, style)")]
    .filter(each => each.textContent.trim() && each.checkVisibility())
    .map(each => parseFloat(getComputedStyle(each).fontSize) * (each.getScreenCTM?.().d ?? 1)))"""


def assert_fits_a_phone(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]
    assert page.evaluate(SMALLEST_TEXT) >= 12


BIG_FILE = random.Random(2).randbytes(2 * 2**20)


def run_app(kernel, folder, *flags, files=(), prefix=(), **options):
    """Boot tests/web/board/web_app.py, with these options for lions.http.serve."""
    own = {
        "main.py": (ROOT / "tests/web/board/web_app.py").read_bytes(),
        "options.json": json.dumps({"static": "site"} | options),
        "templates/page.html": "{% args visits, name %}{{ visits }} {{ name }}",
        "site/index.html": "<title>Home</title>",
        "site/contact.html": "a form",
        "site/echo": "a file that a route hides",
        "site/big.bin": BIG_FILE,
    }
    return Run("run", write_files(folder, own | dict(files)), *kernel, *flags, prefix=prefix)
