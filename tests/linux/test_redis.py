"""Debian's Redis, with its own clients. `python -m conformance.redis` runs its own test suite."""

import csv
import socket

import pytest

from tests.support.harness import PATIENCE_S, wait_for
from tests.support.images import check_and_read, make_image
from tests.support.linux_boards import KILLER_FILES, KILLER_TABLE, boot, output_of, project
from tests.support.linux_images import linux_table
from tests.support.seeds import seeded

pytestmark = [pytest.mark.long, pytest.mark.only_kernel("sel4")]

PORT = 6379
COMMAND = ["redis-server", "--save", "", "--protected-mode", "no"]
READY = "Ready to accept connections"


def redis_table(*options, **keys):
    command = [*COMMAND, *options]
    return linux_table("redis", packages=["redis-server"], command=command, network=True, **keys)


def cli(run, *words, typed=b""):
    return output_of("redis-cli", "-p", run.port(PORT), *words, typed=typed).removesuffix(b"\n")


@pytest.fixture(scope="module")
def redis(kernel, tmp_path_factory):
    folder = project(tmp_path_factory.mktemp("redis"), redis_table())
    with boot(folder, kernel, ports=[PORT]) as run:
        run.console.expect(READY)
        yield run


def test_values_of_each_kind_come_back(redis):
    large = seeded("value").randbytes(1_000_000)
    assert cli(redis, "-x", "set", "large", typed=large) == b"OK"
    assert cli(redis, "get", "large") == large
    assert cli(redis, "zadd", "scores", 2, "b", 1, "a", 3, "c") == b"3"
    assert cli(redis, "zrange", "scores", 0, -1).split() == [b"a", b"b", b"c"]
    assert cli(redis, "eval", "return redis.call('zscore', KEYS[1], 'c') * 7", 1, "scores") == b"21"


def test_a_blocked_client_is_woken_by_another_and_by_its_time_out(redis):
    with socket.create_connection(("127.0.0.1", redis.port(PORT)), PATIENCE_S) as waiter:
        waiter.sendall(b"BLPOP jobs 0\r\nBLPOP jobs 0.1\r\n")
        wait_for(lambda: b"blocked_clients:1" in cli(redis, "info", "clients"))
        cli(redis, "rpush", "jobs", "first")
        expected = b"*2\r\n$4\r\njobs\r\n$5\r\nfirst\r\n*-1\r\n"
        assert waiter.makefile("rb").read(len(expected)) == expected


def test_no_request_of_fifty_clients_is_lost(redis):
    load = ["-t", "incr,lpush", "-n", 2000, "-c", 50, "-P", 4, "--csv"]
    report = output_of("redis-benchmark", "-p", redis.port(PORT), *load).decode()
    assert [row["test"] for row in csv.DictReader(report.splitlines())] == ["INCR", "LPUSH"]
    assert cli(redis, "get", "counter:__rand_int__") == cli(redis, "llen", "mylist") == b"2000"


def test_a_thread_frees_in_the_background(redis):
    cli(redis, "sadd", "members", *(f"member-{number}" for number in range(1000)))
    assert cli(redis, "unlink", "members") == b"1"
    wait_for(lambda: b"lazyfreed_objects:1" in cli(redis, "info", "memory"))


def test_it_saves_in_the_foreground_and_outlives_a_refused_fork(redis):
    assert cli(redis, "save") == b"OK"
    assert cli(redis, "bgsave").startswith(b"ERR")
    redis.console.find("fork is absent")
    assert cli(redis, "ping") == b"PONG"


def durable(folder, *options):
    disk = {"mount": "/var/lib/redis", "required": True}
    table = redis_table("--dir", "/var/lib/redis", "--appendonly", "yes", *options, disk=disk)
    return project(folder, KILLER_TABLE, table, files=KILLER_FILES)


def push(run, numbers):
    commands = "".join(f"rpush numbers {number}\n" for number in numbers)
    assert cli(run, typed=commands.encode()).split()[-1] == b"%d" % (numbers[-1] + 1)


def pushed(run):
    return list(map(int, cli(run, "lrange", "numbers", 0, -1).split()))


def kill(run):
    run.type("redis\n")
    run.console.expect(READY)


@pytest.mark.parametrize("kind", ["fat16", "littlefs"])
def test_what_was_acknowledged_outlasts_a_kill_and_a_power_cut(kernel, tmp_path, kind):
    folder = durable(tmp_path / "project", "--appendfsync", "always")
    disk = make_image(tmp_path / "disk.img", kind)
    with boot(folder, kernel, "--disk", disk, ports=[PORT]) as run:
        run.console.expect(READY)
        push(run, range(50))
        kill(run)
        assert pushed(run) == list(range(50))
        push(run, range(50, 100))
    with boot(folder, kernel, "--disk", disk, ports=[PORT]) as run:
        run.console.expect(READY)
        assert pushed(run) == list(range(100))
    log = check_and_read(disk, kind)["appendonlydir/appendonly.aof.1.incr.aof"]
    assert log.count(b"rpush") == 100


def test_by_default_a_write_outlasts_a_kill_once_the_thread_has_synced_it(kernel, tmp_path):
    disk = make_image(tmp_path / "disk.img", "fat16")
    with boot(durable(tmp_path / "project"), kernel, "--disk", disk, ports=[PORT]) as run:
        run.console.expect(READY)
        push(run, range(50))
        # It waits for the sync that is due each second, and does not hasten it.
        assert cli(run, typed=b"rpush numbers 50\nwaitaof 1 0 0\n").split() == [b"51", b"1", b"0"]
        kill(run)
        assert pushed(run) == list(range(51))
