"""os.dupterm, what WebREPL needs besides, and standard streams that a program has replaced."""

import os
import socket
import struct
import subprocess
import sys

import pytest

from tests.support.harness import PATIENCE_S, Run, Stream

LISTEN = """
import os, socket, sys
listener = socket.socket()
listener.bind(("", 7000))
listener.listen(1)
"""
RECORDER = """
import io, os, sys

class Recorder(io.IOBase):
    def __init__(self, keys=b""):
        self.keys, self.seen, self.closed = list(keys), b"", False
    def write(self, data):
        self.seen += data
        return len(data)
    def readinto(self, buffer):
        if self.keys:
            buffer[0] = self.keys.pop(0)
            return 1
    def close(self):
        self.closed = True
"""


def connect(board):
    return socket.create_connection(("127.0.0.1", board.port(7000)), PATIENCE_S)


def test_output_is_copied_and_input_is_taken(board):
    board.execute(RECORDER)
    code = """
        first, second, log = Recorder(b"typed\\r\\n"), Recorder(), io.BytesIO()
        before = os.dupterm(first), os.dupterm(second, 2)
        line = input("? ")
        os.dupterm(log, 1)
        print("two\\nlines")
        after = [os.dupterm(None, index) for index in range(3)]
    """
    assert board.execute(code) == "? typed\ntwo\nlines\n"
    assert board.value("before, after == [first, log, second], line") == (
        (None, None),
        True,
        "typed",
    )
    copy = b"? typed\r\ntwo\r\nlines\r\n"
    assert board.value("first.seen, second.seen, log.getvalue()") == (copy, copy, copy[9:])


@pytest.mark.parametrize(
    ("method", "body", "message"),
    [
        ("write", "1 / 0", "Exception in write() method, deactivating: Traceback"),
        ("readinto", "1 / 0", "Exception in read() method, deactivating: Traceback"),
        ("readinto", "0", "EOF received, deactivating\n"),
    ],
)
def test_a_failing_stream_is_detached_and_closed(board, method, body, message):
    board.execute(RECORDER + f"Recorder.{method} = lambda self, data: {body}")
    printed = board.execute("os.dupterm(stream := Recorder()); print(); os.dupterm_notify(None)")
    assert printed.count(f"dupterm: {message}") == 1
    assert board.value("os.dupterm(None), stream.closed") == (None, True)


def test_awkward_streams_and_arguments_do_no_harm(board):
    board.execute(RECORDER)
    code = """
        import micropython, time

        class Talkative(Recorder):
            def write(self, data):
                print(end=".")
                return super().write(data)

        os.dupterm(stream := Talkative())
        print(end="a")
        micropython.heap_lock(); print(end="b"); micropython.heap_unlock()
        assert os.dupterm(Recorder(b"\\x03")).seen == b"a"
        try:
            os.dupterm_notify(None)
            time.sleep(1000)
        except KeyboardInterrupt:
            assert os.dupterm(None)
        for arguments in [(stream, 3), (stream, -1), (5,), (object(),)]:
            try:
                os.dupterm(*arguments)
            except Exception as error:
                print("", type(error).__name__, end="")
    """
    assert board.execute(code) == "a.b ValueError ValueError OSError OSError"


def test_a_terminal_may_be_a_layer_over_the_console(board):
    """To ask the layer for input asks the console, which asks its terminals."""
    code = """
        import os, select, ssl, sys
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.verify_mode = ssl.CERT_NONE
        os.dupterm(context.wrap_socket(sys.stdin.buffer, do_handshake_on_connect=False))
        ready = select.select([sys.stdin], [], [], 0)[0]
        os.dupterm(None)
    """
    board.execute(code)
    assert board.value("ready") == []


def test_a_socket_is_a_terminal_with_ctrl_c(board):
    board.begin(LISTEN + "print('listening'); os.dupterm(listener.accept()[0])")
    board.console.expect("listening")
    with connect(board) as client:
        board.finish()
        client.setblocking(True)
        remote = Stream(client.fileno())
        client.sendall(b"\x02print('spin' + 'ning'); any(iter(int, 1))\r\n")
        remote.expect("spinning\r\n")
        client.sendall(b"\x03")
        remote.expect("KeyboardInterrupt.*>>> ")
        client.sendall(b"6 * 7\r")
        client.shutdown(socket.SHUT_WR)
        remote.expect("42\r\n")
        board.console.expect("dupterm: EOF received")
        remote.text_at_end()


@pytest.mark.long
def test_a_uart_is_a_terminal_with_ctrl_c(kernel):
    with Run("repl", *kernel, "--uart=1=pty") as run:
        path = run.messages.find(r"uart1: (\S+)\n")[1]
        with open(os.open(path, os.O_RDWR | os.O_NOCTTY), "wb", buffering=0) as line:
            remote = Stream(line.fileno())
            run.console.expect(">>> ")
            run.type("import machine, os, time; os.dupterm(machine.UART(1, timeout=60000))\r")
            remote.expect(">>> ")
            line.write(b"print(6 * 7); time.sleep(1000)\r")
            remote.expect("42\r\n")
            line.write(b"\x03")
            remote.expect("KeyboardInterrupt")
            run.console.expect("42.*KeyboardInterrupt")


def test_a_sockets_handler_is_called_while_it_takes_something(board):
    code = """
        import socket, time
        taken, idle = [], []
        pair = [socket.socket(socket.AF_INET, socket.SOCK_DGRAM) for _ in range(2)]
        pair[0].bind(("127.0.0.1", 9))
        pair[1].connect(("127.0.0.1", 9))
        pair[0].setsockopt(socket.SOL_SOCKET, 20, lambda ready: taken.append(ready.recv(9)))
        for word in (b"a", b"b", b"c"):
            pair[1].send(word)
        while len(taken) < 3: time.sleep_ms(1)
        pair[0].setsockopt(socket.SOL_SOCKET, 20, idle.append)
        pair[1].send(b"d")
        while not idle: time.sleep_ms(1)
        for _ in range(5): time.sleep_ms(1)
        pair[0].setsockopt(socket.SOL_SOCKET, 20, None)
        pair[1].send(b"e")
        print(taken, idle == pair[:1], pair[0].recv(9), pair[0].recv(9), len(idle))
    """
    assert board.execute(code) == "[b'a', b'b', b'c'] True b'd' b'e' 1\n"


WEBREPL = """
import _webrepl, websocket

def admit(listener):
    client = listener.accept()[0]
    stream = _webrepl._webrepl(websocket.websocket(client, True))
    client.setblocking(False)
    client.setsockopt(socket.SOL_SOCKET, 20, os.dupterm_notify)
    os.dupterm(stream)

_webrepl.password("sesame")
listener.setsockopt(socket.SOL_SOCKET, 20, admit)
"""


class WebReplClient:
    """RFC 6455's frames, without the handshake, which belongs to the `webrepl` module."""

    def __init__(self, connection):
        self._connection, self._file = connection, connection.makefile("rb")

    def send(self, data):
        kind, data = (1, data.encode()) if isinstance(data, str) else (2, data)
        self._connection.sendall(struct.pack(">BBH4x", 0x80 | kind, 0x80 | 126, len(data)) + data)

    def frame(self):
        kind, size = self._file.read(2)
        data = self._file.read(size if size < 126 else int.from_bytes(self._file.read(2), "big"))
        return data.decode() if kind == 0x81 else data

    def until(self, ending):
        text = ""
        while ending not in text:
            text += self.frame()
        return text

    def request(self, kind, name, size=0):
        self.send(struct.pack("<2sBBQLH64s", b"WA", kind, 0, 0, size, len(name), name))
        return self.frame()


def test_webrepl_asks_for_its_password_and_moves_files(board):
    board.execute(LISTEN + WEBREPL)
    with connect(board) as connection:
        client = WebReplClient(connection)
        client.until("Password: ")
        assert board.execute("print('private')") == "private\n"
        client.send("sesam\r")
        assert client.frame() == "\r\nAccess denied\r\n"
        board.console.expect("EOF received")
    with connect(board) as connection:
        client = WebReplClient(connection)
        client.send("sesame\r")
        client.until("WebREPL connected\r\n>>> ")
        contents = bytes(range(256)) * 11
        assert client.request(3, b"") == bytes([1, 25, 0])
        assert client.request(2, b"/missing") == b"WB\x02\x00"
        assert client.request(1, b"/sent", len(contents)) == b"WB\0\0"
        client.send(contents)
        assert (client.frame(), client.request(2, b"/sent")) == (b"WB\0\0", b"WB\0\0")
        fetched = b""
        while client.send(b"\0") or (piece := client.frame()[2:]):
            fetched += piece
        assert (fetched, client.frame()) == (contents, b"WB\0\0")
        client.send("print('€' * 400)\nwhile True: pass\x04")
        client.until("€" * 400)
        client.send("\x03")
        client.until("KeyboardInterrupt")
        connection.shutdown(socket.SHUT_WR)
        board.console.expect("dupterm: EOF received")


REPLACING = """
import io, sys

class Tagged:
    def __init__(self, tag):
        self.tag = tag
    def write(self, text):
        assert isinstance(text, str)
        sys.__stdout__.write("".join(self.tag + each for each in text))
    def flush(self):
        pass

sys.stdin, sys.stdout, sys.stderr = io.StringIO("é\\nlast"), Tagged("<"), Tagged("!")
print(input("€? "), input())
try:
    input()
except EOFError:
    exec(compile("['é€', 1]", "<line>", "single"))
sys.exit("goodbye")
"""


def test_replaced_standard_streams_get_what_cpython_gives_them(script):
    expected = subprocess.run([sys.executable, "-c", REPLACING], capture_output=True, check=False)
    assert script(REPLACING).stdout == expected.stdout


def test_tracebacks_follow_stderr_unless_it_fails(board):
    board.execute("import io, sys; sys.stderr = kept = io.StringIO()")
    board.type("\x021 / 0\r'Zero' in kept.getvalue()\r")
    assert b"Traceback" not in board.console.expect(".*?True")[0]
    board.type("kept.close(); [][0]\r")
    board.console.expect("IndexError")
    board.type("sys.stdout = io.StringIO(); sys.print_exception(KeyError(7))\r")
    board.type("print(repr(sys.stdout.getvalue()), file=sys.__stdout__)\r")
    board.console.expect(r"'KeyError: 7\\n'")
