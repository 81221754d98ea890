"""Programs of Debian's that posix/ was not written for: an interpreter, a server and a filter."""

import hashlib
import json
import socket
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.certificates import NAME, make_certificates
from tests.support.harness import PATIENCE_S, lionpy
from tests.support.linux_boards import boot, project
from tests.support.linux_images import linux_table
from tests.support.seeds import seeded

pytestmark = [pytest.mark.long, pytest.mark.only_kernel("sel4")]

FOR_CPYTHON = f"""
import asyncio, concurrent.futures, hashlib, json, os, sqlite3, ssl, sys, tempfile, zlib

async def echo(reader, writer):
    writer.write((await reader.readline()).upper())

async def over_tls():
    served = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    served.load_cert_chain("good.pem", "good.key")
    server = await asyncio.start_server(echo, "localhost", 7000, ssl=served)
    trusting = ssl.create_default_context(cafile="root.pem")
    trusting.verify_flags &= ~ssl.VERIFY_X509_STRICT
    reader, writer = await asyncio.open_connection(
        "localhost", 7000, ssl=trusting, server_hostname="{NAME}"
    )
    writer.write(b"quiet\\n")
    return (await reader.readline()).decode()

def digest(size):
    return hashlib.sha256(bytes(size)).hexdigest()

with concurrent.futures.ThreadPoolExecutor(3) as pool:
    digests = list(pool.map(digest, range(0, 50_000, 10_000)))
with tempfile.TemporaryDirectory() as folder:
    database = sqlite3.connect(folder + "/test.db")
    database.executescript("create table t(n); insert into t values (20), (22)")
    total = database.execute("select sum(n) from t").fetchone()[0]
    database.close()
try:
    os.fork()
except OSError as error:
    refusal = error.strerror
facts = [sys.version_info[:2], asyncio.run(over_tls()), digests, total, zlib.crc32(b"x"), refusal]
print(json.dumps(facts))
"""


def test_cpython_has_its_library_threads_asyncio_and_tls(kernel, tmp_path):
    keys = make_certificates(tmp_path)
    files = {f"app/{n}": (keys / n).read_bytes() for n in ("good.pem", "good.key", "root.pem")}
    command = ["python3.13", "main.py"]
    table = linux_table(packages=["python3.13"], command=command, source="app", network=True)
    folder = project(tmp_path / "project", table, files=files | {"app/main.py": FOR_CPYTHON})
    done = lionpy("run", folder, *kernel)
    digests = [hashlib.sha256(bytes(size)).hexdigest() for size in range(0, 50_000, 10_000)]
    expected = [[3, 13], "QUIET\n", digests, 42, zlib.crc32(b"x"), "Function not implemented"]
    assert done.returncode == 0, done.stdout.decode()
    assert json.loads(done.stdout.splitlines()[-1]) == expected


def test_memcacheds_threads_serve_eight_clients_at_once(kernel, tmp_path):
    table = linux_table(packages=["memcached"], command=["memcached", "-m", "16"], network=True)
    with boot(project(tmp_path, table), kernel, ports=[11211]) as run:
        address = ("127.0.0.1", run.port(11211))

        def ask(request, last_line):
            with socket.create_connection(address, PATIENCE_S) as peer:
                peer.sendall(request)
                answer = b""
                while not answer.endswith(last_line):
                    answer += (more := peer.recv(65536))
                    assert more, answer
                return answer

        def use(client):
            value = seeded(f"value {client}").randbytes(100_000).hex().encode()
            sized = b"%d\r\n%b\r\n" % (len(value), value)
            request = b"set k%d 0 0 %b" % (client, sized) + b"incr count 1 noreply\r\n" * 100
            answer = ask(request + b"get k%d\r\n" % client, b"END\r\n")
            assert answer == b"STORED\r\nVALUE k%d 0 %bEND\r\n" % (client, sized)

        ask(b"set count 0 0 3\r\n000\r\n", b"STORED\r\n")
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(use, range(8)))
        assert ask(b"get count\r\n", b"END\r\n") == b"VALUE count 0 3\r\n800\r\nEND\r\n"


def test_jq_sums_up_a_file(kernel, tmp_path):
    generator = seeded("readings")
    names = ["pump-1", "pump-2", "Kühler-3", "fan"]
    rows = [{"name": generator.choice(names), "n": generator.randrange(999)} for _ in range(2000)]
    numbered = 'map(select(.name | test("-[0-9]$")))'
    query = numbered + " | group_by(.name) | map({(.[0].name): map(.n) | add}) | add"
    table = linux_table(packages=["jq"], command=["jq", query, "rows.json"], source="data")
    folder = project(tmp_path, table, files={"data/rows.json": json.dumps(rows)})
    expected = {name: sum(row["n"] for row in rows if row["name"] == name) for name in names[:3]}
    assert json.loads(lionpy("run", folder, *kernel).stdout) == expected
