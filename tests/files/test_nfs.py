"""NFS 3 and 4, against nfs-ganesha on loopback."""

import random
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.support.harness import Run, curl, write_files
from tests.support.images import ERRNO_OF
from tests.support.nfs_server import Server


@pytest.fixture(scope="module")
def server():
    with tempfile.TemporaryDirectory() as work:
        started = Server(Path(work))
        yield started
        started.close()


@pytest.fixture(scope="module")
def client(kernel, server, tmp_path_factory):
    system = '[apps.a]\nsource = "."\nconsole = true\nnetwork = true\nnfs = true'
    folder = write_files(tmp_path_factory.mktemp("app"), {"system.toml": system})
    with Run("run", folder, *kernel, prefix=server.prefix) as run:
        yield run


@pytest.fixture(params=[3, 4])
def url(request):
    return f"nfs://10.0.2.2/export?version={request.param}"


@pytest.fixture
def board(client, server, url):
    for path in server.export.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    client.enter_raw_repl().soft_reset()
    client.execute(ERRNO_OF + f"fs.mount_nfs('{url}', '/nfs'); os.chdir('/nfs')")
    return client


def test_files_go_both_ways(board, server):
    data = random.Random(8).randbytes(700_000)
    write_files(server.export, {"größe 温度.bin": data})
    code = """
        os.mkdir("d")
        put("d/new", get("größe 温度.bin")); put("d/new", b"more", "ab")
        put("short", "long text"); put("short", "x")
        os.rename("d/new", "d/copy"); put("gone", ""); os.remove("gone")
        print(os.stat("d/copy")[6], os.stat("d")[0] == 0x4000, os.statvfs("/nfs")[2] > 0)
        print(errno_of(get, "absent"), errno_of(get, "d"), errno_of(os.rmdir, "d"))
        print(errno_of(os.mkdir, "d"), errno_of(open, "short", "x"), end=" ")
        print(errno_of(put, "größe 温度.bin", ""))
    """
    assert (
        board.execute(code) == "700004 True True\nENOENT EISDIR ENOTEMPTY\nEEXIST EEXIST EACCES\n"
    )
    assert (server.export / "d/copy").read_bytes() == data + b"more"
    assert (server.export / "short").read_bytes() == b"x"


def test_a_module_is_imported_and_read_in_few_calls(board, server):
    write_files(server.export, {"big.py": "".join(f"v = {n:15}\n" for n in range(2000))})
    code = """
        from lions import net
        before = net.counters()["tx_frames"]
        import big
        print(big.v, sum(1 for _ in open("big.py")), net.counters()["tx_frames"] - before < 150)
    """
    assert board.execute(code) == "1999 2000 True\n"


@pytest.mark.long
def test_listings_match_and_do_not_leak(board, server):
    for count in (0, 1, 2000):
        (server.export / f"d{count}").mkdir()
        write_files(server.export / f"d{count}", {f"file {n}": "" for n in range(count)})
    # The C heap holds fewer than 40 of the large listing, so a leak would raise.
    board.execute("""
        def check(count):
            assert set(os.listdir("d%d" % count)) == expected[count]
        expected = {count: {"file %d" % n for n in range(count)} for count in (0, 1, 2000)}
        for turn in range(200):
            check(0); check(1)
            if turn % 5 == 0: check(2000)
    """)
    server.kill()
    server.start()
    board.execute("check(0); check(1); check(2000)")


@pytest.mark.long
def test_reads_and_appends_carry_on_across_a_restart(board, server):
    write_files(server.export, {"data": bytes(range(256)) * 1000})
    board.begin("""
        with open("data", "rb") as reader, open("log", "a") as log:
            read = b""
            for n in range(600):
                log.write("line %d\\n" % n); log.flush()
                read += reader.read(500)
                if n == 200: print("restart now")
                if n == 400: __import__("sys").stdin.read(1)  # so that it cannot finish first
        print(read == bytes(range(256)) * 1000)
    """)
    board.console.expect("restart now\n")
    server.kill()
    board.type("k")
    server.start()
    assert board.finish() == "True\n"
    assert (server.export / "log").read_text() == "".join(f"line {n}\n" for n in range(600))


@pytest.mark.parametrize("trouble", ["silent", "absent"])
def test_a_server_in_trouble_holds_up_only_its_own_task(board, server, url, trouble):
    board.execute(f"fs.mount_nfs('{url}', '/quick', timeout=0.5); os.listdir('/nfs')")
    board.execute("import asyncio")  # An import searches the current folder, which is the server's.
    server.freeze(True) if trouble == "silent" else server.kill()
    try:
        code = """
            async def fail():
                try:
                    await fs.stat("/quick/x")
                except OSError as error:
                    return errno.errorcode[error.errno]

            async def main():
                task, turns = asyncio.create_task(fail()), 0
                while not task.done():
                    await asyncio.sleep_ms(1)
                    turns += 1
                print(await task, turns > 10)

            asyncio.run(main())
        """
        assert board.execute(code) == "ETIMEDOUT True\n"
        board.begin("try: print('wait'); os.listdir('/nfs')\nexcept KeyboardInterrupt: print('ok')")
        board.console.expect("wait\n")
        board.type("\x03")
        assert board.finish() == "ok\n"
    finally:
        server.freeze(False) if trouble == "silent" else server.start()
    assert board.value("os.listdir('/nfs')") == []


def test_an_export_is_served(kernel, server):
    files = {f"{size}.bin": random.Random(size).randbytes(size) for size in (0, 1025, 17 * 2**20)}
    write_files(server.export / "site", files)
    with Run("serve", "nfs://127.0.0.1/export/site", *kernel, prefix=server.prefix) as run:
        site = f"http://127.0.0.1:{run.port()}"
        for name, data in files.items():
            assert curl(f"{site}/{name}", prefix=server.prefix) == data
        write_files(server.export / "site", {"0.bin": "changed"})
        while not (body := curl(f"{site}/0.bin", prefix=server.prefix)):
            pass  # The cache may hold the empty file for a second.
        assert body == b"changed"


def test_an_app_with_no_grant_has_no_nfs(script):
    done = script("from lions import fs; fs.mount_nfs('nfs://10.0.2.2/export', '/nfs')")
    assert b"grant it nfs in system.toml" in done.stdout
