"""What a guest runs, in the form that each side takes."""

import functools
import random
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from bench import programs
from bench.guest import Machine
from bench.linux.image import Job, compile_program
from lionpy.build.sources import unpacked
from lionpy.build.third_party import source
from lionpy.disk.tools import run_tool
from lionpy.places import ROOT, program
from lionpy.system.values import KIB, MIB

LIONPY_SUBNET = "10.9.1"
LINUX_FILES = Path(__file__).with_name("linux")
DISK_FILE = "disk.img"
CERTIFICATE_FILE = "certificate.pem"
HEAP_BYTES = 2 * MIB  # the unix port's default, at which every round holds collections
FILE_SIZES = {"1k": KIB, "16k": 16 * KIB, "1m": MIB}
SMALL_FILES = 1000
LARGE_FILE_BYTES = 32 * MIB
ACCOUNTS = {"etc/passwd": b"root::0:0::/:\n", "etc/group": b"root::0:\n"}
NGINX_TLS = """
listen 443 ssl;
ssl_protocols TLSv1.3;
ssl_certificate /certificate.pem;
ssl_certificate_key /key.pem;
ssl_prefer_server_ciphers on;
ssl_conf_command Ciphersuites TLS_AES_128_GCM_SHA256;
"""


class Workload(Protocol):
    def for_lionpy(self, folder: Path, machine: Machine) -> list[str]:
        """Write what it needs in `folder`, and return the command's arguments."""

    def for_linux(self, root: Path) -> Job:
        """Write what it needs in `root`, the guest's. What the host needs goes beside that."""


@functools.cache
def content(name: str, size: int) -> bytes:
    """No two files are alike, and none can be compressed."""
    return random.Random(name).randbytes(size)


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def app_table(number: int, machine: Machine, settings: str) -> str:
    address = f"{LIONPY_SUBNET}.{2 + number}/24" if machine.on_tap else "dhcp"
    core = f"core = {number % machine.cores}\n" if machine.cores > 1 else ""
    return f'[apps.app{number}]\nnetwork = {{ ip = "{address}" }}\n{core}{settings}\n'


@dataclass(frozen=True)
class Site:
    """Static files: one of each size, or `page_count` of 1 KiB, a hundred to a folder."""

    page_count: int = 0
    tls: bool = False

    def files(self) -> dict[str, bytes]:
        pages = {f"{number // 100}/{number}.bin": KIB for number in range(self.page_count)}
        sizes = pages or {f"{name}.bin": size for name, size in FILE_SIZES.items()}
        return {name: content(name, size) for name, size in sizes.items()}

    def _write_certificate(self, folder: Path) -> None:
        command = [program("openssl", package="openssl"), "req", "-x509", "-nodes", "-newkey", "ec"]
        command += ["-pkeyopt", "ec_paramgen_curve:P-256", "-subj", "/CN=bench"]
        command += ["-keyout", "key.pem", "-out", CERTIFICATE_FILE]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)

    def for_lionpy(self, folder: Path, machine: Machine) -> list[str]:
        write_files(folder / "site", self.files())
        arguments = ["serve", str(folder / "site"), "--access-log", "off"]
        if self.tls:
            self._write_certificate(folder)
            arguments += ["--tls", str(folder / CERTIFICATE_FILE), str(folder / "key.pem")]
        return arguments

    def for_linux(self, root: Path) -> Job:
        write_files(root, ACCOUNTS)
        write_files(root / "site", self.files())
        shutil.copy(LINUX_FILES / "nginx.conf", root)
        if self.tls:
            self._write_certificate(root)
            shutil.copy(root / CERTIFICATE_FILE, root.parent)
            (root / "tls.conf").write_text(NGINX_TLS)
        return Job(["nginx"], "/bin/nginx -e stderr -p / -c /nginx.conf")


@dataclass(frozen=True)
class PythonServers:
    """`count` interpreters: apps on lionpy, and processes on Linux."""

    code: str
    port: int
    count: int = 1
    lionpy_code: str | None = None  # where it differs

    def for_lionpy(self, folder: Path, machine: Machine) -> list[str]:
        code = f"PORT = {self.port}\n{self.lionpy_code or self.code}"
        settings = f'source = "app"\nheap = "{HEAP_BYTES // KIB}KiB"'
        tables = "".join(app_table(number, machine, settings) for number in range(self.count))
        write_files(folder, {"app/main.py": code.encode(), "system.toml": tables.encode()})
        return ["run", str(folder)]

    def for_linux(self, root: Path) -> Job:
        # Linux runs Microdot as it is published, since our patches need `lions`.
        shutil.copytree(unpacked("microdot") / "microdot", root / "app/microdot")
        script = "cd /app\n"
        for number in range(self.count):
            (root / f"app/main{number}.py").write_text(f"PORT = {self.port + number}\n{self.code}")
            script += f"/bin/micropython -X heapsize={HEAP_BYTES} main{number}.py &\n"
        return Job(["micropython"], script)


def perf_benchmarks() -> list[Path]:
    """But for those of the viper emitter, which neither side has for this processor."""
    folder = source("micropython") / "tests/perf_bench"
    return sorted(path for path in folder.glob("*_*.py") if not path.name.startswith("viper"))


def _evaluator_job(script: str = "", modules: tuple[str, ...] = ()) -> Job:
    foreground = f"cd /app; exec /bin/micropython -X heapsize={HEAP_BYTES} main.py"
    return Job(["micropython"], script, modules, foreground)


def evaluator_system(
    folder: Path, machine: Machine, settings: str = "", heap_bytes: int = HEAP_BYTES
) -> list[str]:
    settings = f'source = "app"\nheap = "{heap_bytes // KIB}KiB"\nconsole = true\n{settings}'
    (folder / "system.toml").write_text(app_table(0, machine, settings))
    return ["run", str(folder)]


@dataclass(frozen=True)
class PerfBench:
    def _write_app(self, folder: Path) -> None:
        files = {path.name: path.read_bytes() for path in perf_benchmarks()}
        main = programs.PERF_BENCH + programs.EVALUATOR
        write_files(folder / "app", files | {"main.py": main.encode()})

    def for_lionpy(self, folder: Path, machine: Machine) -> list[str]:
        self._write_app(folder)
        return evaluator_system(folder, machine)

    def for_linux(self, root: Path) -> Job:
        self._write_app(root)
        return _evaluator_job()


@dataclass(frozen=True)
class FatDisk:
    """FAT16 with 4 KiB clusters. The small files fit in either side's cache."""

    def small_files(self) -> dict[str, bytes]:
        names = [f"small/a page {number}.html" for number in range(SMALL_FILES)]
        return {name: content(name, KIB) for name in names}

    def large_file(self) -> bytes:
        return content("large", LARGE_FILE_BYTES)

    def _write_all(self, folder: Path, host: Path) -> None:
        write_files(folder, {"app/main.py": (programs.FILES + programs.EVALUATOR).encode()})
        write_files(host / "files", self.small_files() | {"large": self.large_file()})
        run_tool("mkfs.vfat", "-C", "-s", "8", host / DISK_FILE, str(64 * KIB))
        run_tool("mcopy", "-s", "-i", host / DISK_FILE, *(host / "files").iterdir(), "::")

    def for_lionpy(self, folder: Path, machine: Machine) -> list[str]:
        self._write_all(folder, folder)
        disk = 'disk = { mount = "/disk", cache = "8MiB", readonly = true, required = true }'
        return [*evaluator_system(folder, machine, disk), "--disk", str(folder / DISK_FILE)]

    def for_linux(self, root: Path) -> Job:
        self._write_all(root, root.parent)
        modules = ("virtio_blk", "fat", "vfat", "nls_cp437", "nls_ascii")
        return _evaluator_job("mount -t vfat -o ro,noatime /dev/vda /disk", modules)


def _c_system(
    name: str, folder: Path, machine: Machine, apps: int = 1, services: str = ""
) -> list[str]:
    settings = f'source = "{ROOT / "apps" / name}"\nlanguage = "c"'
    tables = (app_table(number, machine, settings) for number in range(apps))
    (folder / "system.toml").write_text("".join(tables) + services)
    return ["run", str(folder)]


@dataclass(frozen=True)
class CEcho:
    apps: int = 1  # All but the first are idle, so Linux has no need of them.
    services: str = ""  # more of lionpy's system file

    def for_lionpy(self, folder: Path, machine: Machine) -> list[str]:
        return _c_system("c-echo", folder, machine, self.apps, self.services)

    def for_linux(self, root: Path) -> Job:
        (root / "bin").mkdir()
        compile_program(LINUX_FILES / "echo.c", root / "bin/echo-server")
        return Job([], "/bin/echo-server &")


@dataclass(frozen=True)
class Iperf:
    def for_lionpy(self, folder: Path, machine: Machine) -> list[str]:
        return _c_system("iperf3", folder, machine)

    def for_linux(self, root: Path) -> Job:
        server = "/bin/iperf3 --server --version4 --interval 0 --logfile /tmp/log --forceflush &"
        return Job(["iperf3"], f"{server}\nuntil grep -qs listening /tmp/log; do sleep 0.1; done")
