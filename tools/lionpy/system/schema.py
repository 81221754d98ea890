"""The keys of system.toml, but for those that the classes of device add: see grants.py.

`network` and `disk` are here because updates, NFS and `lionpy serve` are built on them.
A parser's ValueError holds what is wrong, and then the fix.
"""

from ipaddress import IPv4Address, IPv4Interface
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, PlainValidator

from lionpy.system import values
from lionpy.system.card import CardSettings
from lionpy.system.dependencies.keys import Dependency, from_text
from lionpy.system.journal import JournalSettings, SyslogSettings
from lionpy.system.operators import OperatorSettings
from lionpy.system.roots import parse_roots
from lionpy.system.supervision import Placement, Supervised, Transmit, parse_rate
from lionpy.system.table import Table, size, table_or_switch, tables, tables_or_switch
from lionpy.system.timezones import parse_timezones
from lionpy.system.updates import UpdateSettings
from lionpy.system.values import GIB, KIB, MIB, Forward

DEFAULT_BOARD = "qemu_virt_aarch64"

Name = Annotated[str, PlainValidator(values.parse_name)]
MountPoint = Annotated[str, PlainValidator(values.parse_mount_point)]
Address = Annotated[IPv4Address | None, PlainValidator(values.parse_address)]
MessageSize = Annotated[int, size(1, 1 * MIB)]


class Network(Table):
    ip: Annotated[IPv4Interface | None, PlainValidator(values.parse_interface)] = None
    """"dhcp", which is the default, or an address such as "10.0.2.50/24"."""
    gateway: Address = None
    """The router, with a fixed address."""
    dns: Address = None
    """The name server, with a fixed address."""
    mac: Annotated[bytes | None, PlainValidator(values.parse_mac)] = None
    """The MAC address. The default comes from the app's name, and from `identity`."""
    hostname: Name | None = None
    """The name given to DHCP servers. The default comes from the app's, and from `identity`."""
    forward: list[Annotated[Forward, PlainValidator(values.parse_forward)]] = []
    """Ports of the host that lead to the app under emulation, such as "8080:80" or "53:53/udp"."""
    wait: bool = True
    """Wait for an address, for up to 10 s, before the app starts."""
    memory: Annotated[int, size(1 * MIB, 64 * MIB)] = 4 * MIB
    """Memory for packets, from "1MiB" to "64MiB". The default is "4MiB"."""
    copier: bool = True
    """With false, frames are not copied, and the app can read everyone's."""
    any_source_mac: bool = False
    """The app may send frames from addresses that are not its own."""
    priority: Annotated[int, Field(ge=0, le=255)] = 0
    """For the transmit policy "priority": the higher goes first."""
    bandwidth: Annotated[int, PlainValidator(parse_rate)] = 0
    """For the transmit policy "bandwidth": a limit such as "10Mbit"."""


class Mountable(Table):
    mount: MountPoint | None = None
    """Where the file system is mounted, such as "/data"."""
    readonly: bool = False
    """The app cannot write to it."""
    required: bool = False
    """End the app with status 1 if the mount fails."""


class Disk(Mountable):
    device: int = 1
    """Which of the board's disks, from 1."""
    partition: Annotated[int | str, PlainValidator(values.parse_partition)] = "auto"
    """A number from 1 to 128; "whole" for the entire disk; or "auto", the default."""
    cache: Annotated[int, size(256 * KIB, 64 * MIB)] = 4 * MIB
    """The size of the cache, from "256KiB" to "64MiB". The default is "4MiB"."""
    format: Literal["fat", "exfat", "littlefs"] | None = None
    """The file system to make if the partition is blank."""
    contents: str | None = None
    """A folder that fills the disk when lionpy makes one for a run."""
    boards: list[str] | None = None
    """The boards on which this disk is granted. The default is all."""

    def is_for(self, board_name: str) -> bool:
        return self.boards is None or board_name in self.boards


class Nfs(Mountable):
    url: Annotated[str, PlainValidator(values.parse_nfs_url)]
    """The export, as nfs://HOST[:PORT]/EXPORT."""
    mount: MountPoint
    timeout: Annotated[int, Field(ge=1, le=3600)] = 30
    """Seconds to wait for the server."""


class SharedFolder(Table):
    source: str
    """The folder, relative to this file. Apps get one read-only copy between them."""


class Channel(Table):
    sender: Annotated[Name, Field(alias="from")]
    """The app that sends."""
    receiver: Annotated[Name, Field(alias="to")]
    """The app that receives."""
    depth: Annotated[int, Field(ge=1, le=4096)] = 64
    """How many messages may wait."""
    size: MessageSize = 4 * KIB
    """The longest message, up to "1MiB". The default is "4KiB"."""


class App(Supervised):
    source: str | None = None
    """The app's folder, relative to this file. It is at /rom; boot.py and then main.py run."""
    language: Literal["python", "c", "linux"] = "python"
    """What the app is written in; or "linux", for a program that was built for Linux on arm64."""
    packages: list[str] = []
    """For Linux: the packages of Debian 13 that hold the program, such as "redis-server"."""
    command: list[str] = []
    """For Linux: the program, and then its arguments."""
    trace: bool = False
    """For C and Linux: print every system call on the console."""
    exclude: list[str] = []
    """Patterns of further files and folders of `source` and `packages` to leave out."""
    dependencies: list[Annotated[Dependency, BeforeValidator(from_text)]] = []
    """Files from elsewhere that go into the image: each a path, NAME==VERSION, or a table."""
    native: list[str] = []
    """Files or folders of C, relative to this file, with modules for the app to import."""
    sqlite: bool | None = None
    """Whether the app has `sqlite3`. By default it does if its code imports that."""
    gzip: list[str] = []
    """Folders of `source` whose text files get a compressed copy, for the web server."""
    env: dict[
        Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")],
        Annotated[str, Field(pattern=r"^[^\x00]*$")],
    ] = {}
    """Environment variables, for getenv."""
    timezones: Annotated[bool | list[str], PlainValidator(parse_timezones)] = False
    """The time zones that the app carries: names such as "Europe/*", or true for all."""
    env_file: str | None = None
    """A file on the app's disk, such as "/data/settings.toml", whose settings override `env`."""
    heap: Annotated[int, size(256 * KIB, 1 * GIB)] = 16 * MIB
    """The size of the heap, from "256KiB" to "1GiB". The default is "16MiB"; for Linux, "64MiB"."""
    console: bool = False
    """The app may read the console, and gets the REPL when main.py ends."""
    network: Annotated[Network | None, BeforeValidator(table_or_switch)] = None
    """A network interface of the app's own: a table, or true for the defaults."""
    address_file: str | None = None
    """A file on the app's disk in which lions.addresses keeps addresses that override `network`."""
    set_addresses: list[Literal["updates", "operator", "journal"]] = []
    """The built-in apps whose addresses this app may set, and keeps in its `address_file`."""
    roots: Annotated[bool | str, PlainValidator(parse_roots)] = False
    """The certificates that TLS trusts: true for this machine's, or a file."""
    disk: Annotated[list[Disk], BeforeValidator(tables)] = []
    """A partition of a disk, or a list of them."""
    nfs: Annotated[list[Nfs] | None, BeforeValidator(tables_or_switch)] = None
    """An NFS export to mount, or a list of them; true lets the app mount its own."""
    shared: dict[Name, MountPoint] = {}
    """Where to mount each shared folder, by its name."""
    ramdisk: Annotated[int, size(64 * KIB, 256 * MIB)] = 1 * MIB
    """The size of the writable /, "64KiB" to "256MiB". The default is "1MiB"; for Linux, "8MiB"."""
    rollback: bool = False
    """The app may go back to an earlier version, or image, with lions.update.rollback()."""

    def mount_points(self) -> list[str]:
        grants = [*self.disk, *(self.nfs or [])]
        return [*(grant.mount for grant in grants if grant.mount), *self.shared.values()]


class Driver(Table):
    source: str
    """A .c file or a folder of them, relative to this file."""
    boards: list[str] | None = None
    """The boards that it is for. The default is all."""
    address: Annotated[int, Field(ge=0, lt=2**40)] | None = None
    """The address of the device's registers. The default is the board's."""
    irq: Annotated[int, Field(ge=0, le=1019)] | None = None
    """The device's interrupt. The default is the board's."""


class Updates(UpdateSettings):
    network: Network = Network()
    """The interface on which the board takes updates, apart from any app's."""


class Syslog(SyslogSettings):
    network: Network = Network()
    """The interface from which the entries are sent, apart from any app's."""


class Journal(JournalSettings):
    syslog: Syslog | None = None
    """A syslog server to send the entries to."""


class Operator(OperatorSettings):
    network: Network = Network()
    """The interface on which the board takes operators, apart from any app's."""


class SystemFile(Table):
    board: str = DEFAULT_BOARD
    """The board that the image is for."""
    identity: Literal["name", "serial-number"] = "name"
    """With "serial-number", each board derives its own MAC addresses, host names and ids."""
    apps: dict[Name, App]
    """The apps, by name. Each runs in a protection domain of its own."""
    shared: dict[Name, SharedFolder] = {}
    """Folders that several apps may mount, by name."""
    channels: dict[Name, Channel] = {}
    """One-way queues of messages between apps, by name."""
    services: dict[str, Placement] = {}
    """Cores, budgets and hardening for drivers and services, by name or as `all`."""
    drivers: dict[str, Driver] = {}
    """Your own drivers, by class of device, in place of the board's."""
    transmit: Transmit = Transmit()
    """How the apps share the network's outgoing side."""
    card: CardSettings = CardSettings()
    """Sizes and keys for `lionpy build --format card`."""
    operator: Operator | None = None
    """Turns `lionpy status`, `logs` and `shell` on. `lionpy keygen --operator` writes it."""
    journal: Journal | None = None
    """The size of the journal, its disk and its syslog server."""
    updates: Updates | None = None
    """Turns `lionpy deploy` on. `lionpy keygen` writes it."""
