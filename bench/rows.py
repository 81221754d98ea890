"""Every row of the benchmark. Neighbours with one workload and one machine share a boot."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from bench import growth, programs, servers, sqlite
from bench.guest import Guest, Machine
from bench.loads import Load
from bench.loads.console import Idle, LargeFile, PerfBenchmark, SmallFiles
from bench.loads.datagrams import ECHO_PORT, Datagrams
from bench.loads.iperf import Transfer
from bench.loads.overload import DatagramFlood, VisitorFlood
from bench.loads.redis import Gets, Sets
from bench.loads.streams import Echo, Get, SecureStreams, Streams
from bench.sides import LIONPY, SIDES
from bench.workloads import (
    CEcho,
    FatDisk,
    Iperf,
    PerfBench,
    PythonServers,
    Site,
    Workload,
    content,
    perf_benchmarks,
)
from lionpy.system.values import MIB

USER, TAP = Machine(), Machine(on_tap=True)
APPS_MAX = 24  # Each has a copier, and Microkit has room for 26 such.
PERF_BENCH = "perf-bench"
PERF_BENCH_TARGET = 0.9
GROWTH, COLLECTION = "growth", "collection"
OVERLOADS = (1, 3, 10)
INWARD, OUTWARD = partial(Transfer, from_guest=False), partial(Transfer, from_guest=True)

MakeLoad = Callable[[Guest], Load]


@dataclass(frozen=True)
class Row:
    name: str
    title: str  # of a point on a curve: its place along the axis
    workload: Workload
    machine: Machine
    load: MakeLoad
    target: float | None = None  # lionpy's cost over Linux's
    group: str = ""
    sides: tuple[str, ...] = SIDES


@dataclass(frozen=True)
class Curve:
    title: str
    axis: str
    by_rate: bool = False  # Otherwise its chart shows instructions.


CURVES = {
    "connections": Curve("A 1 KiB file, with every connection busy", "connections"),
    "files": Curve("Files of 1 KiB, asked for in turn", "files in the site"),
    "clients": Curve("TCP echo in Python, from each app in turn", "network clients"),
    "cores": Curve("Four Microdot apps, with app.run()", "cores", by_rate=True),
    "overload-file": Curve("New visitors for a 1 KiB file", "times capacity", by_rate=True),
    "overload-route": Curve("New visitors for a Microdot route", "times capacity", by_rate=True),
    "overload-udp": Curve("UDP echo in C", "times capacity", by_rate=True),
    "overload-shared": Curve("UDP echo in C, beside an idle app", "times capacity", by_rate=True),
    "overload-capped": Curve("The same, with network_rx capped", "times capacity", by_rate=True),
}
CAPPED_RX = '[services.network_rx]\ncpu = { budget = "10%", period = "1ms" }\n'


def get_file(size: str) -> Get:
    return Get(f"{size}.bin", Site().files()[f"{size}.bin"])


def file_load(size: str, count: int, connections: int = 1) -> MakeLoad:
    return lambda guest: Streams(guest, 80, [get_file(size)], count, connections=connections)


def _pages(site: Site) -> MakeLoad:
    return lambda guest: Streams(guest, 80, [Get(*file) for file in site.files().items()], 500)


def _route(count: int, apps: int = 1) -> MakeLoad:
    get = [Get("", programs.GREETING)]
    return lambda guest: Streams(guest, 80, get, count, connections=apps, apps=apps)


def _echoes(apps: int = 1) -> MakeLoad:
    echo = [Echo(content("echo", 1200))]
    return lambda guest: Streams(
        guest, ECHO_PORT, echo, 500, connections=apps, at_once=1, apps=apps
    )


def _secure(size: str, count: int, *, keep_alive: bool = False, resume: bool = False) -> MakeLoad:
    return partial(
        SecureStreams, get=get_file(size), count=count, keep_alive=keep_alive, resume=resume
    )


def _point(group: str, place: int, workload: Workload, machine: Machine, load: MakeLoad) -> Row:
    return Row(f"{group}-{place}", f"{place:,}", workload, machine, load, group=group)


def _static_rows() -> Iterator[Row]:
    site = Site()
    yield Row("static-1k", "1 KiB file", site, USER, file_load("1k", 500), 0.5)
    yield Row("static-16k", "16 KiB file", site, USER, file_load("16k", 200), 0.5)
    yield Row("static-1m", "1 MiB file", site, USER, file_load("1m", 8), 0.5)
    yield Row("idle", "a second of idling", site, USER, lambda g: Idle(file_load("1k", 1)(g)))
    many = file_load("1k", 2000, 64)
    yield Row("static-1k-64", "1 KiB file, 64 connections", site, TAP, many, 0.33)
    for count in (1, 10, 100, 1000):
        yield _point("connections", count, site, TAP, file_load("1k", 500 + 3 * count, count))
    for multiple in OVERLOADS:
        flood = partial(VisitorFlood, get=get_file("1k"), multiple=multiple)
        yield _point("overload-file", multiple, site, TAP, flood)
    for count in (100, 1000, 10_000):
        yield _point("files", count, Site(count), TAP, _pages(Site(count)))


def _python_server_rows() -> Iterator[Row]:
    plain = programs.MICRODOT + programs.APP_RUN
    native = PythonServers(plain, 80, lionpy_code=programs.MICRODOT + programs.LIONS_HTTP)
    yield Row("route", "Microdot route on `lions.http`", native, USER, _route(200), 0.2)
    for multiple in OVERLOADS:
        flood = partial(VisitorFlood, get=Get("", programs.GREETING), multiple=multiple)
        yield _point("overload-route", multiple, native, TAP, flood)
    title = "Microdot route with `app.run()`"
    yield Row("route-app-run", title, PythonServers(plain, 80), USER, _route(200), 0.7)
    echo = PythonServers(programs.TCP_ECHO, ECHO_PORT)
    yield Row("tcp-echo-python", "TCP echo in Python, 1,200 bytes", echo, TAP, _echoes(), 0.7)
    for count in (1, 4, APPS_MAX):
        echoes = PythonServers(programs.TCP_ECHO, ECHO_PORT, count)
        yield _point("clients", count, echoes, TAP, _echoes(count))
    for count in (1, 2, 4):
        machine = Machine(on_tap=True, cores=count, counted=False)
        yield _point("cores", count, PythonServers(plain, 80, 4), machine, _route(200, apps=4))


def _c_server_rows() -> Iterator[Row]:
    single, bursts = (
        partial(Datagrams, count=1000, burst=1),
        partial(Datagrams, count=3200, burst=16),
    )
    yield Row("udp-echo", "UDP echo in C, 1,400 bytes", CEcho(), TAP, single, 0.5)
    yield Row("udp-echo-burst", "the same, in bursts of 16", CEcho(), TAP, bursts, 0.5)
    yield Row("tcp-echo", "TCP echo in C, 1,200 bytes", CEcho(), TAP, _echoes())
    floods = {"udp": CEcho(), "shared": CEcho(apps=2), "capped": CEcho(apps=2, services=CAPPED_RX)}
    for name, echo in floods.items():
        for multiple in OVERLOADS:
            flood = partial(DatagramFlood, multiple=multiple)
            yield _point(f"overload-{name}", multiple, echo, TAP, flood)
    yield Row("iperf-in", "iperf3 to the guest, a MiB", Iperf(), TAP, INWARD, 0.7)
    yield Row("iperf-out", "iperf3 from the guest, a MiB", Iperf(), TAP, OUTWARD, 0.7)


def _debian_rows() -> Iterator[Row]:
    def row(name: str, title: str, server: servers.Server, load: MakeLoad) -> Row:
        return Row(f"debian-{name}", f"Debian's {title}", server, TAP, load, 0.7)

    for verb, load in (("GET", Gets), ("SET", Sets)):
        name, title = f"redis-{verb.lower()}", f"Redis, {verb}"
        yield row(name, title, servers.REDIS, partial(load, count=100, connections=1))
        many = partial(load, count=2000, connections=50)
        yield row(f"{name}-50", f"{title}, 50 connections", servers.REDIS, many)
    yield row("nginx", "nginx, 1 KiB", servers.NGINX, file_load("1k", 500))
    yield row("nginx-64", "nginx, 64 connections", servers.NGINX, file_load("1k", 2000, 64))
    yield row("iperf-in", "iperf3, a MiB to the guest", servers.IPERF, INWARD)
    yield row("iperf-out", "iperf3, a MiB from it", servers.IPERF, OUTWARD)


def _secure_rows() -> Iterator[Row]:
    site = Site(tls=True)
    yield Row("https-handshake", "HTTPS: handshake and 1 KiB", site, TAP, _secure("1k", 10))
    resumed = _secure("1k", 10, resume=True)
    yield Row("https-resumption", "HTTPS: resumption and 1 KiB", site, TAP, resumed)
    yield Row("https-bulk", "HTTPS: 1 MiB file", site, TAP, _secure("1m", 3, keep_alive=True), 1.5)


def _local_rows() -> Iterator[Row]:
    yield Row(
        "fat-small", "FAT: open, read, close, of 1,000 files", FatDisk(), USER, SmallFiles, 0.7
    )
    yield Row("fat-sequential", "FAT: sequential read, a MiB", FatDisk(), USER, LargeFile, 0.7)
    title = "SQLite: 43,200 readings summed by the hour"
    yield Row(sqlite.NAME, title, sqlite.Readings(), USER, sqlite.HourlySums, 1.5)
    for path in perf_benchmarks():
        load = partial(PerfBenchmark, benchmark=path)
        yield Row(f"{PERF_BENCH}-{path.stem}", path.stem, PerfBench(), USER, load, group=PERF_BENCH)


def _growth_rows() -> Iterator[Row]:
    for name in growth.work_names():
        for size in growth.SIZES:
            load = partial(growth.SizedWork, name=name, size=size)
            yield Row(f"{GROWTH}-{name}-{size}", name, growth.Everyday(), USER, load, group=GROWTH)
    for name, size in growth.COLLECTED_HEAPS.items():
        row = Row(f"{COLLECTION}-{name}", name, growth.Everyday(size), USER, growth.Collection)
        yield replace(row, title=f"{size // MIB:,} MiB", group=COLLECTION, sides=(LIONPY,))


def all_rows() -> list[Row]:
    kinds = (_static_rows, _python_server_rows, _c_server_rows, _debian_rows, _secure_rows)
    return [row for rows in (*kinds, _local_rows, _growth_rows) for row in rows()]
