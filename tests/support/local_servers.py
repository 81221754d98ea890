"""Servers on the host's loopback, for the board's client libraries to talk to."""

import contextlib
import getpass
import json
import shutil
import signal
import socket
import struct
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.harness import PATIENCE_S, Stream

HOST = "10.0.2.2"  # as the board sees it


def reply(body=b"", status=200, **headers):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"HTTP/1.1 {status} Reason\r\nContent-Length: {len(body)}\r\n{lines}\r\n".encode() + body


class _Handler(BaseHTTPRequestHandler):
    def _read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def _answer(self):
        self.body = self._read_body()
        self.server.seen.append(self)
        self.wfile.write(self.server.replies.get(self.path, reply(status=404)))
        if self.path.startswith("/stall"):
            self.rfile.read()

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = _answer


@contextlib.contextmanager
def web_server(tls=None):
    """Sends the bytes that `replies` has for a path, and keeps each request in `seen`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.replies, server.seen = {}, []
        server.url = f"{'https' if tls else 'http'}://{HOST}:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def ntp_reply(request, unix_s, first_byte=0x24, stratum=2):
    transmitted = struct.pack("!II", (unix_s + 2_208_988_800) % 2**32, 1)
    return bytes([first_byte, stratum]) + bytes(22) + request[40:48] + bytes(8) + transmitted


def ask_ntp(board, code, answer):
    """Run the code against a server that sends the datagrams of `answer(request)`."""
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        server.settimeout(PATIENCE_S)
        settings = HOST, server.getsockname()[1], PATIENCE_S
        board.execute(f"import ntptime; ntptime.host, ntptime.port, ntptime.timeout = {settings}")
        board.begin(code)
        request, client = server.recvfrom(100)
        for datagram in answer(request):
            server.sendto(datagram, client)
        return board.finish()


def failure_of(statement):
    """Code that prints what the statement raises."""
    return f"try:\n {statement}\nexcept Exception as e:\n print(type(e).__name__, e)"


def unused_port():
    with socket.create_server(("127.0.0.1", 0)) as unused:
        return unused.getsockname()[1]


class Mosquitto:
    def __init__(self, folder, settings="allow_anonymous true"):
        self.port = unused_port()
        self._file = folder / "mosquitto.conf"
        common = f"user {getpass.getuser()}\nlog_type all\nlistener {self.port} 127.0.0.1\n"
        self._file.write_text(common + settings + "\n")

    def start(self):
        program = shutil.which("mosquitto") or "/usr/sbin/mosquitto"
        self._process = subprocess.Popen([program, "-c", self._file], stderr=subprocess.PIPE)
        self.log = Stream(self._process.stderr.fileno())
        self.log.expect("running")
        return self

    def stop(self, *_):
        self._process.kill()
        self._process.wait()
        self._process.stderr.close()

    __enter__, __exit__ = start, stop

    @contextlib.contextmanager
    def frozen(self):
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)

    def tool(self, name, *arguments, typed=b""):
        command = [f"mosquitto_{name}", "-h", "127.0.0.1", "-p", str(self.port), *arguments]
        return subprocess.check_output(command, input=typed, timeout=PATIENCE_S)
