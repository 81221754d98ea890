"""The keys of system.toml. A parser's ValueError holds what is wrong, and then the fix."""

from functools import partial
from ipaddress import IPv4Address, IPv4Interface
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, PlainValidator

from lionpy.system import values
from lionpy.system.roots import parse_roots
from lionpy.system.values import GIB, KIB, MIB, Forward

DEFAULT_BOARD = "qemu_virt_aarch64"

Name = Annotated[str, PlainValidator(values.parse_name)]
Address = Annotated[IPv4Address | None, PlainValidator(values.parse_address)]


def _size(least: int, most: int) -> PlainValidator:
    return PlainValidator(partial(values.parse_size, least=least, most=most))


def _table_or_switch(value: object) -> object:
    return ({} if value else None) if isinstance(value, bool) else value


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class Network(Table):
    ip: Annotated[IPv4Interface | None, PlainValidator(values.parse_interface)] = None
    gateway: Address = None
    dns: Address = None
    mac: Annotated[bytes | None, PlainValidator(values.parse_mac)] = None
    hostname: Name | None = None
    forward: list[Annotated[Forward, PlainValidator(values.parse_forward)]] = []
    wait: bool = True
    memory: Annotated[int, _size(1 * MIB, 64 * MIB)] = 4 * MIB


class App(Table):
    source: str
    heap: Annotated[int, _size(256 * KIB, 1 * GIB)] = 16 * MIB
    console: bool = False
    network: Annotated[Network | None, BeforeValidator(_table_or_switch)] = None
    entropy: bool = True
    roots: Annotated[bool | str, PlainValidator(parse_roots)] = False
    restart: Literal["never"] = "never"


class SystemFile(Table):
    board: str = DEFAULT_BOARD
    apps: dict[Name, App]
