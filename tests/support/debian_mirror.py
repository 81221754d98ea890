"""A Debian archive on loopback, with packages that a test makes up and a key of its own."""

import contextlib
import gzip
import hashlib
import io
import subprocess
import tarfile
import threading
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

SUITES = ("trixie", "trixie-updates", "trixie-security")
FIRST_DAY_S = 1_754_740_800  # noon on 9 August 2025


class Link(NamedTuple):
    target: str
    kind: bytes = tarfile.SYMTYPE


class Script(bytes):
    """It may be executed. So may any ELF file."""


def _tar(files):
    """Each is bytes, a Link, or None for a folder."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name, content in files.items():
            member, data = tarfile.TarInfo(f"./{name}"), b""
            if content is None:
                member.type = tarfile.DIRTYPE
            elif isinstance(content, Link):
                member.linkname, member.type = content
            else:
                data, member.size = content, len(content)
                is_program = isinstance(content, Script) or content.startswith(b"\x7fELF")
                member.mode = 0o755 if is_program else 0o644
            tar.addfile(member, io.BytesIO(data))
    return gzip.compress(packed.getvalue(), mtime=0)


def _deb(control, files):
    members = {"debian-binary": b"2.0\n", "control.tar.gz": _tar(control)}
    archive = b"!<arch>\n"
    for name, data in (members | {"data.tar.gz": _tar(files)}).items():
        archive += f"{name:16}{0:<12}{0:<6}{0:<6}{100644:<8}{len(data):<10}`\n".encode()
        archive += data + b"\n" * (len(data) % 2)
    return archive


class Signer:
    def __init__(self, home):
        self._home = home
        self._gpg("--passphrase", "", "--quick-generate-key", "A test's archive", "ed25519")
        self.keyring = home / "keyring.gpg"
        self.keyring.write_bytes(self._gpg("--export"))

    def _gpg(self, *arguments, typed=b""):
        command = ["gpg", "--homedir", self._home, "--batch", *arguments]
        return subprocess.run(command, input=typed, capture_output=True, check=True).stdout

    def sign(self, text):
        return self._gpg("--clearsign", typed=text.encode())


@contextlib.contextmanager
def signer(home):
    try:
        yield Signer(home)
    finally:
        subprocess.run(["gpgconf", "--homedir", home, "--kill", "gpg-agent"], check=True)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.replace("%2b", "+")
        self.server.mirror.asked.append(path)
        body = self.server.mirror.files.get(path)
        self.send_response(404 if body is None else 200)
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body or b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


class Mirror:
    """`files` has what it serves, by path, and `asked` the paths that it was asked for."""

    def __init__(self, key, url):
        self.files, self.asked, self._key = {}, [], key
        self._records = {suite: {} for suite in SUITES}
        self.environment = {
            "LIONPY_DEBIAN_MIRROR": f"{url}/debian",
            "LIONPY_DEBIAN_SNAPSHOT": f"{url}/snapshot",
            "LIONPY_DEBIAN_KEYRING": str(key.keyring),
        }

    @staticmethod
    def _top(suite):
        return "/debian-security" if suite.endswith("security") else "/debian"

    def add(self, name, files, version="1.0", suite="trixie", scripts=None, **fields):
        """Return the path at which the package is served."""
        fields = {"Package": name, "Version": version, "Architecture": "arm64", **fields}
        control = "".join(f"{key}: {value}\n" for key, value in fields.items())
        deb = _deb({"control": control.encode(), **(scripts or {})}, files)
        pool = "pool/updates" if suite.endswith("security") else "pool"
        path = f"{pool}/main/{name}_{version}_arm64.deb"
        self.files[f"{self._top(suite)}/{path}"] = deb
        place = f"Filename: {path}\nSize: {len(deb)}\nSHA256: {hashlib.sha256(deb).hexdigest()}\n"
        self._records[suite][name] = control + place
        return f"{self._top(suite)}/{path}"

    def publish(self, day=0, suites=SUITES, key=None):
        for suite in suites:
            index = "\n".join(self._records[suite].values()).encode()
            name, top = "main/binary-arm64/Packages", f"{self._top(suite)}/dists/{suite}"
            release = (
                f"Codename: {suite}\nDate: {formatdate(FIRST_DAY_S + day * 86400, usegmt=True)}\n"
                "Architectures: arm64\nComponents: main\n"
                f"SHA256:\n {hashlib.sha256(index).hexdigest()} {len(index)} {name}\n"
            )
            self.files[f"{top}/{name}"] = index
            self.files[f"{top}/InRelease"] = (key or self._key).sign(release)


@contextlib.contextmanager
def debian_mirror(key):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.mirror = Mirror(key, f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.mirror
        finally:
            server.shutdown()
