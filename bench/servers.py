"""Debian's own servers. Both sides run the same binaries, with the same files and arguments."""

import json
import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bench.guest import Machine
from bench.linux.image import Job
from bench.linux.packages import lock_file, locked_packages
from bench.workloads import ACCOUNTS, LINUX_FILES, Site, app_table, write_files
from lionpy.build.debian.installing import install


@dataclass(frozen=True)
class Server:
    package: str
    command: str
    files: Mapping[str, bytes] = field(default_factory=dict)  # in /rom

    def for_lionpy(self, folder: Path, machine: Machine) -> list[str]:
        settings = f'language = "linux"\npackages = ["{self.package}"]\nheap = "64MiB"\n'
        settings += f"command = {json.dumps(shlex.split(self.command))}\n"
        settings += 'source = "rom"' if self.files else ""
        write_files(folder / "rom", self.files)
        (folder / "system.toml").write_text(app_table(0, machine, settings))
        shutil.copy(lock_file(self.package), folder / "system.lock")
        return ["run", str(folder)]

    def for_linux(self, root: Path) -> Job:
        root.rmdir()
        install(locked_packages(self.package), root)
        write_files(root, ACCOUNTS)
        write_files(root / "rom", self.files)
        return Job([], f"{self.command} &", has_libraries=True)


# Redis's housekeeping goes by the clock, so at its usual 10 Hz a slow host would decide the count.
REDIS = Server("redis-server", "/usr/bin/redis-server --save '' --protected-mode no --hz 1")
NGINX = Server(
    "nginx",
    "/usr/sbin/nginx -e stderr -p /rom -c nginx.conf -g 'daemon off; master_process off;'",
    {"nginx.conf": (LINUX_FILES / "nginx.conf").read_bytes()}
    | {f"site/{name}": data for name, data in Site().files().items()},
)
IPERF = Server("iperf3", "/usr/bin/iperf3 --server --version4 --interval 0")
SERVERS = (REDIS, NGINX, IPERF)
