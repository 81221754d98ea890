"""nginx with TLS on loopback for boards to poll, and a proxy that spoils connections to it."""

import contextlib
import datetime
import getpass
import hashlib
import ipaddress
import json
import select
import shutil
import socket
import socketserver
import subprocess
import threading
from decimal import Decimal
from types import SimpleNamespace

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from lionpy.commands.publish.folder import open_folder
from lionpy.commands.publish.index import Entry
from tests.support.harness import Stream
from tests.support.local_servers import HOST, unused_port

CERTIFICATES = ("good", "stranger", "other-name", "expired")
# A file of one of these names in the server's folder changes how it serves, with no reload.
_SERVER = """
server {
    listen 127.0.0.1:PORT ssl;
    ssl_certificate NAME.pem;
    ssl_certificate_key NAME.key;
    location /fleet/ {
        if (-f TOP/busy) { add_header Retry-After 3 always; return 503; }
        if (-f TOP/moved) { rewrite ^/fleet/(.*) /elsewhere/$1?signature=a%20b redirect; }
        if (-f TOP/no-ranges) { rewrite ^/fleet/(.*) /no-ranges/$1 last; }
        if (-f TOP/chunked) { rewrite ^/fleet/(.*) /chunked/$1 last; }
        alias TOP/fleet/;
    }
    location /elsewhere/ { alias TOP/fleet/; }
    location /no-ranges/ { alias TOP/fleet/; max_ranges 0; }
    location /chunked/ { alias TOP/fleet/; ssi on; ssi_types *; }
}
"""
_LOGGED = {
    "uri": "request_uri",
    "status": "status",
    "sent": "body_bytes_sent",
    "range": "http_range",
    "if_range": "http_if_range",
    "if_none_match": "http_if_none_match",
    "encoding": "sent_http_transfer_encoding",
    "agent": "http_user_agent",
    "time_s": "msec",
}


def least_share(mac):
    """The least share that has the board whose receiver has this address, in per cent."""
    return Decimal(int.from_bytes(hashlib.sha256(mac).digest()[:4]) % 10_000 + 1) / 100


def _issue(folder, name, issuer=None, *, address=HOST, years=(2025, 2099)):
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    issuer_name, issuer_key = issuer or (subject, key)
    first, last = (datetime.datetime(year, 1, 1, tzinfo=datetime.UTC) for year in years)
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))])
    certificate = (
        x509.CertificateBuilder(issuer_name, subject, key.public_key(), 1, first, last)
        .add_extension(x509.BasicConstraints(ca=not issuer, path_length=None), critical=True)
        .add_extension(names, critical=False)
        .sign(issuer_key, hashes.SHA256())
    )
    (folder / f"{name}.pem").write_bytes(certificate.public_bytes(Encoding.PEM))
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    (folder / f"{name}.key").write_bytes(private)
    return subject, key


class Nginx:
    """Serves the folder `root` at `url`. `ports` has one for each of CERTIFICATES."""

    def __init__(self, folder):
        self.folder, self.root, self.roots = folder, folder / "fleet", folder / "root.pem"
        self.root.mkdir(parents=True)
        root = _issue(folder, "root")
        _issue(folder, "good", root)
        _issue(folder, "stranger")
        _issue(folder, "other-name", root, address="10.0.2.99")
        _issue(folder, "expired", root, years=(2020, 2021))
        self.ports = {}
        while len(set(self.ports.values())) < len(CERTIFICATES):
            self.ports = {name: unused_port() for name in CERTIFICATES}
        self.url = f"https://{HOST}:{self.ports['good']}/fleet/"

    def _configuration(self):
        fields = json.dumps({name: f"${variable}" for name, variable in _LOGGED.items()})
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        servers = (
            _SERVER.replace("PORT", str(port))
            .replace("NAME", name)
            .replace("TOP", str(self.folder))
            for name, port in self.ports.items()
        )
        return f"""
daemon off; master_process off; user {getpass.getuser()}; pid nginx.pid; error_log stderr notice;
events {{ }}
http {{
    log_format fields escape=json '{fields}';
    access_log /dev/stdout fields;
    absolute_redirect off;
    {" ".join(f"{kind}_temp_path .;" for kind in kinds)}
    {"".join(servers)}
}}
"""

    def __enter__(self):
        (self.folder / "nginx.conf").write_text(self._configuration())
        program = shutil.which("nginx") or "/usr/sbin/nginx"
        command = [program, "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.log = Stream(self._process.stdout.fileno())
        Stream(self._process.stderr.fileno()).expect("getrlimit")  # It listens by then.
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        self._process.stdout.close()
        self._process.stderr.close()

    def requests(self, part=""):
        """Those so far whose URI holds this. Each has the fields of _LOGGED, as text."""
        lines = bytes(self.log.data).split(b"\n")[:-1]
        logged = (SimpleNamespace(**json.loads(line)) for line in lines)
        return [each for each in logged if part in each.uri]

    def await_polls(self, count):
        """Until so many more requests for the index have been answered."""
        total = len(self.requests("index.txt")) + count
        while len(self.requests("index.txt")) < total:
            self.log.expect("\n")

    @contextlib.contextmanager
    def serving(self, mode):
        (self.folder / mode).touch()
        try:
            yield
        finally:
            (self.folder / mode).unlink()

    def publish(self, *updates, share=100):
        """These alone, and with none of the command's checks. Return the last one's file."""
        files = {Entry.of(update, Decimal(share)): update for update in updates}
        with open_folder(self.root) as folder:
            folder.change_to(list(files), {entry.file: data for entry, data in files.items()})
        return self.root / list(files)[-1].file if files else None


def pull_table(server, url=None, **keys):
    more = "".join(f"{name} = {value}\n" for name, value in ({"interval": 1} | keys).items())
    return f'\n[updates.pull]\nurl = "{url or server.url}"\nroots = "{server.roots}"\n{more}'


class _Passing(socketserver.BaseRequestHandler):
    def handle(self):
        proxy, board, passed = self.server, self.request, 0
        with contextlib.suppress(OSError), socket.create_connection(proxy.target) as server:
            while data := (ready := select.select([board, server], [], [])[0][0]).recv(4096):
                (server if ready is board else board).sendall(data)
                passed += len(data) if ready is server else 0
                if proxy.faults and passed >= proxy.faults[0][0]:
                    proxy.faults.pop(0)[1](board)
                    return


class Proxy(socketserver.ThreadingTCPServer):
    """Each of `faults` is (bytes, action). It ends the next connection that passes so many bytes,
    after calling the action with the board's socket."""

    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), _Passing)
        self.lead_to(port)
        self.faults = []
        self.url = f"https://{HOST}:{self.server_address[1]}/fleet/"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def lead_to(self, port):
        self.target = ("127.0.0.1", port)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def cut(board):
    board.shutdown(socket.SHUT_WR)


def stall(board):
    """Until the board gives up."""
    while board.recv(4096):
        pass
