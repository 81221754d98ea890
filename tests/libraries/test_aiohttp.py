"""The awaitable HTTP client, against nginx with mutual TLS and against scripted replies."""

import gzip
import hashlib
import shutil
import socket
import subprocess
import textwrap

import pytest

from tests.support.certificates import make_certificates
from tests.support.harness import PATIENCE_S, Stream
from tests.support.local_servers import HOST, reply, unused_port, web_server
from tests.support.seeds import seed_for, seeded
from tests.support.tiers import rounds

NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr notice; events {{}}
http {{
    access_log off; client_max_body_size 0; client_body_temp_path temp; proxy_temp_path temp;
    fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
    server {{
        listen 127.0.0.1:{port} ssl; ssl_protocols TLSv1.2 TLSv1.3;
        ssl_certificate server.pem; ssl_certificate_key server.key;
        ssl_client_certificate root.pem; ssl_verify_client on; ssl_verify_depth 2;
        root files; dav_methods PUT; gzip on; gzip_types *;
        location = /who {{ return 200 "$ssl_client_s_dn $connection $request_method"; }}
        location = /moved {{ return 303 /who; }}
        location = /last {{ keepalive_timeout 0; return 200 "last"; }}
    }}
}}
"""
PRELUDE = """
import aiohttp, asyncio
async def failure(awaitable):
    try:
        await awaitable
    except Exception as error:
        return type(error).__name__
"""


def program(body, settings=""):
    opening = f"async def main():\n  async with aiohttp.ClientSession({settings}) as session:\n"
    return (
        PRELUDE + opening + textwrap.indent(textwrap.dedent(body), "    ") + "\nasyncio.run(main())"
    )


@pytest.fixture(scope="module")
def nginx(tmp_path_factory):
    folder, port = make_certificates(tmp_path_factory.mktemp("nginx")), unused_port()
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 999"
    command += f" -subj /CN=n -addext subjectAltName=IP:{HOST} -keyout server.key -out server.pem"
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    (folder / "files").mkdir()
    (folder / "nginx.conf").write_text(NGINX.format(port=port))
    command = [shutil.which("nginx") or "/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf"]
    with subprocess.Popen([*command, "-e", "stderr"], stderr=subprocess.PIPE) as process:
        try:
            Stream(process.stderr.fileno()).expect("getrlimit")  # It listens by then.
            yield folder, f"https://{HOST}:{port}"
        finally:
            process.kill()


@pytest.fixture
def secure(board, nginx):
    """The settings of a session with nginx."""
    folder, url = nginx
    for name in ("server.pem", "good.pem", "good.key"):
        board.execute(f"with open('/{name}', 'wb') as f: f.write({(folder / name).read_bytes()})")
    board.execute("import ssl; context = ssl.create_default_context(cafile='/server.pem')")
    board.execute(f"context.load_cert_chain('/good.pem', '/good.key'); url = {url!r}")
    return "url, connector=aiohttp.TCPConnector(ssl=context)"


@pytest.fixture
def server():
    with web_server() as running:
        yield running


def test_one_connection_serves_many_requests_and_only_its_own_identity(board, secure):
    body = """
        async def who(path, **settings):
            async with session.post(path, **settings) as reply:
                return (await reply.text()).split() if reply.ok else reply.status
        first, moved = await who("/who"), await who("/moved", json=[1])
        anonymous = await who("/who", ssl=ssl.create_default_context(cafile="/server.pem"))
        print(first[0], moved[1] == first[1], moved[2], anonymous)
        await who("/last")
        together = await asyncio.gather(who("/who"), who("/who"))
        print(len({first[1], together[0][1], together[1][1]}))
        print(await failure(aiohttp.request("GET", url + "/who")))
    """
    expected = "CN=peer.test True GET 400\n3\nClientConnectorCertificateError\n"
    assert board.execute(program(body, secure)) == expected


def test_requests_shows_a_certificate_too(board, secure):
    board.execute("import requests\ndef who(**more): return requests.get(url + '/who', **more)")
    board.execute("both = open('/good.pem').read() + open('/good.key').read()")
    board.execute("with open('/both', 'w') as f: f.write(both)")
    for cert in (("/good.pem", "/good.key"), "/both"):
        assert "CN=peer.test" in board.value(f"who(verify='/server.pem', cert={cert!r}).text")
    assert board.value("who(verify='/server.pem').status_code") == 400


@pytest.mark.long
def test_bodies_stream_both_ways(board, secure, nginx):
    data = seeded("streams").randbytes(rounds(40_000, 400_000)).hex().encode()
    (nginx[0] / "files/down").write_bytes(data)
    body = """
        import hashlib
        from lions import fs
        for headers in ({}, {"Accept-Encoding": "gzip"}):
            digest = hashlib.sha256()
            async with session.get("/down", headers=headers) as reply:
                async for piece in reply.content.iter_chunked(3000):
                    digest.update(piece)
            print(digest.hexdigest(), reply.headers.get("Content-Encoding"))
        async def lines():
            for n in range(3):
                await asyncio.sleep_ms(1)
                yield f"line {n}\\n"
        async with session.get("/down") as source, await fs.open("/good.pem", "rb") as file:
            for name, data in (("piped", source.content), ("file", file), ("lines", lines())):
                async with session.put("/" + name, data=data, raise_for_status=True):
                    pass
        async with session.get("/lines") as reply:
            async for line in reply.content:
                print(line)
    """
    digest = hashlib.sha256(data).hexdigest()
    expected = f"{digest} None\n{digest} gzip\n" + "".join(f"b'line {n}\\n'\n" for n in range(3))
    assert board.execute(program(body, secure)) == expected
    assert (nginx[0] / "files/piped").read_bytes() == data
    assert (nginx[0] / "files/file").read_bytes() == (nginx[0] / "good.pem").read_bytes()


def test_time_outs_and_cancellation_give_the_connection_up(board, server):
    server.replies = {"/stall": b"", "/stall-body": reply(b"12345")[:-2], "/ok": reply(b"ok")}
    body = """
        T = aiohttp.ClientTimeout
        print(await failure(session.get("/stall", timeout=T(total=0.05))))
        print(await failure(session.get("/stall", timeout=T(sock_read=0.05))))
        print(await failure(asyncio.wait_for(session.get("/stall"), 0.05)))
        async with session.get("/stall-body") as reply:
            print(await failure(asyncio.wait_for(reply.content.readexactly(5), 0.05)))
            print(await reply.content.readexactly(3))
            print(await failure(session.get("/ok", timeout=T(connect=0.05))))  # at the limit
        print(await failure(reply.read()))
        print(await (await session.get("/ok")).text())
    """
    settings = f"{server.url!r}, connector=aiohttp.TCPConnector(limit=1)"
    expected = ["TimeoutError"] * 4 + ["b'123'", "TimeoutError", "ClientConnectionError", "ok"]
    assert board.execute(program(body, settings)).split() == expected


@pytest.mark.long
def test_each_failure_has_aiohttps_name(board, server):
    with web_server() as other:
        other.replies = {"/": reply({"a": 1})}
        server.replies = {
            "/away": reply(status=302, Location=other.url),
            "/loop": reply(status=302, Location="/loop"),
            "/ftp": reply(status=302, Location="ftp://x/"),
            "/short": reply(b"12345")[:-2],
            "/junk": b"junk\r\n\r\n",
            "/nothing": b"",
        }
        for path in ("/away", "/loop", "/ftp"):
            server.replies[path] = server.replies[path].replace(b"1.1", b"1.0", 1)
        closed = f"http://{HOST}:{unused_port()}"
        body = f"""
            async def fetch(url, **settings):
                async with session.get(url, raise_for_status=True, **settings) as reply:
                    return await reply.json(), len(reply.history)
            print(await fetch("/away"))
            for url in ("/loop", "/ftp", "/short", "/junk", "/nothing", "/404", {closed!r}):
                print(await failure(fetch(url)))
            print(await failure(fetch("/", headers={{"A": "b\\r\\nC: d"}})))
        """
        printed = board.execute(program(body, f"{server.url!r}, auth=aiohttp.BasicAuth('a', 'b')"))
    assert printed.splitlines() == [
        "({'a': 1}, 1)", "TooManyRedirects", "ClientResponseError", "ClientPayloadError",
        "ClientResponseError", "ServerDisconnectedError", "ClientResponseError",
        "ClientConnectorError", "ValueError",
    ]  # fmt: skip
    assert [each.seen[0].headers["Authorization"] for each in (server, other)] == [
        "Basic YTpi",
        None,
    ]


def test_only_a_harmless_request_is_repeated_when_a_kept_connection_ends(board):
    body = """
        for method in ("GET", "GET", "POST"):
            print(await failure(session.request(method, "/")))
    """
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE_S)
        url = f"http://{HOST}:{listener.getsockname()[1]}"
        board.begin(
            program(body, f"{url!r}, connector=aiohttp.TCPConnector(keepalive_timeout=999)")
        )
        for second in (b"GET", b"POST"):
            with listener.accept()[0] as connection:
                assert connection.recv(999).startswith(b"GET")
                connection.sendall(reply())
                assert connection.recv(999).startswith(second)
        assert board.finish().split() == ["None", "None", "ServerDisconnectedError"]


@pytest.mark.long
def test_an_apps_own_aiohttp_or_requests_comes_first(script):
    files = {"lib/requests/__init__.py": "own = 1", "lib/aiohttp_ws.py": ""}
    code = "import requests, aiohttp; print(requests.own, aiohttp.ClientSession().closed)\n"
    code += "import sys, os; os.mkdir('/lib'); open('/lib/aiohttp.py', 'w').close()\n"
    code += (
        "del sys.modules['aiohttp']; sys.path.append(''); import aiohttp; print(aiohttp.__file__)"
    )
    assert script(code, files=files).stdout.split() == [b"1", b"False", b"/lib/aiohttp.py"]


FUZZ = """
import aiohttp, asyncio, io, random
from aiohttp._connection import Connection
from aiohttp._response import ClientResponse
from requests import RequestException, Response
from requests._blocking import _Connection, at_once
from requests._reply import read_reply

class Dribble(io.BytesIO):
    def recv(self, size):
        return self.read(random.choice([1, 7, size]))

async def awaited(data):
    connection = Connection(None, lambda *_: None)
    connection._socket = Dribble(data)
    try:
        reply = ClientResponse(await read_reply(connection, "GET"), "GET", "", True)
        return reply.status, await reply.text()
    except (RequestException, aiohttp.ClientError):
        return None

def blocking(data):
    try:
        reply = Response(at_once(read_reply(_Connection(io.BytesIO(data)), "GET")), "")
        return reply.status_code, reply.text
    except RequestException:
        return None

async def main(samples, count):
    whole = 0
    for sample in samples:
        assert await awaited(sample) == blocking(sample) == (200, "héllo")
    for _ in range(count):
        data = random.choice(samples)
        for _ in range(random.randint(1, 3)):
            at = random.randrange(len(data) + 1)
            put = random.choice([b"", b"\\r\\n", b"-", b"f" * 30, b":", random.randbytes(2)])
            data = data[:at] + put + data[at + random.choice([0, 1, 1, 5]) :]
        if (outcome := await awaited(data)) is not None:
            assert outcome == blocking(data), data
            whole += 1
    assert 0 < whole < count
"""


def test_altered_replies_are_read_alike_by_both_clients_or_refused(board):
    text = "héllo".encode()
    chunked = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
    samples = [
        reply(text, **{"Content-Type": 'text/plain; charset="utf-8"'}),
        reply(gzip.compress(text), **{"Content-Encoding": "gzip"}),
        chunked + b"2;a=b\r\n" + text[:2] + b"\r\n4\r\n" + text[2:] + b"\r\n0\r\nA: b\r\n\r\n",
        b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.0 200 OK\r\n\r\n" + text,
    ]
    run = f"random.seed({seed_for('replies')}); asyncio.run(main({samples}, {rounds(40, 1500)}))"
    board.execute(FUZZ + run)
