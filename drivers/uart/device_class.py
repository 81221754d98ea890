"""Serial ports beyond the console. Each has a driver of its own, and belongs to one app."""

import re
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Self

from pydantic import BeforeValidator

from lionpy.headers import Header
from lionpy.messages import UserError
from lionpy.system.board import Board, Device, DeviceExtras
from lionpy.system.grant import Grant
from lionpy.system.model import System
from lionpy.system.problems import Place, Problem
from lionpy.system.table import Table, tables
from lionpy.wiring.apps import Client, add_part, wake_on
from lionpy.wiring.graph import Graph
from lionpy.wiring.parts import PAGE_BYTES, Config, Domain, Priority
from lionpy.wiring.steps import holders, wiring

from ..gpio.device_class import Gpio, Pin, PinGrant, grant_pins
from .destinations import Destination, parse_destination

PROTOCOL = Header("lib/uart.h")
PORTS_MAX = PROTOCOL.number("UART_PORTS_MAX")
RING_BYTES = PROTOCOL.number("UART_RING_BYTES")
CLIENT_CONFIG = PROTOCOL.structure("uart_client_config_t")
DRIVER_CONFIG = Header("drivers/uart/config.h").structure("uart_driver_config_t")


class Uart(Table):
    port: int = 1
    """The port's number, as machine.UART takes it."""
    direction_pin: Pin | None = None
    """For RS-485: a pin that the driver holds high while the port sends."""


def _check_port(board: Board, port: int) -> None:
    names = [device.name for device in board.instances("uart")]
    if f"uart{port}" not in names:
        fix = f"choose from its free ports: {', '.join(names)}" if names else "it has no free port"
        raise ValueError(f"{board.name} has no uart{port} for apps", fix)


class PortGrant(Grant):
    noun = "serial port for apps"

    uart: Annotated[list[Uart], BeforeValidator(tables)] = []
    """A serial port, or a list of such tables for several ports."""

    def check(self, board: Board) -> Iterator[Problem]:
        for index, table in enumerate(self.uart):
            try:
                _check_port(board, table.port)
            except ValueError as error:
                yield Problem(("uart", index, "port"), *error.args)
            if table.port in (other.port for other in self.uart[:index]):
                what = f"uart{table.port} is granted twice"
                yield Problem(("uart", index, "port"), what, "remove one of the tables")
            if table.direction_pin is not None:
                for _, what, fix in PinGrant(gpio=Gpio(pins=[table.direction_pin])).check(board):
                    yield Problem(("uart", index, "direction_pin"), what, fix)

    def claims(self) -> Iterator[tuple[Place, str]]:
        for index, table in enumerate(self.uart):
            yield ("uart", index, "port"), f"the serial port uart{table.port}"

    @classmethod
    def with_options(cls, system: System, options: Namespace) -> System:
        attached: dict[int, Destination | None] = {}
        for text in options.uart:
            try:
                port, destination = _parse_option(system, text)
                if port in attached:
                    raise ValueError(f"uart{port} is named twice", "give one --uart for each port")
            except ValueError as error:
                raise UserError(f"--uart {text}: {'; '.join(error.args)}") from None
            attached[port] = destination
        return replace(system, attached={**system.attached, "uart": attached})

    @classmethod
    def for_script(cls, system: System, options: Namespace) -> Self:
        return cls(uart=[Uart(port=port) for port in system.attached["uart"]])


def ports_in_use(system: System) -> list[int]:
    return sorted(table.port for app in system.apps for table in PortGrant.of(app.settings).uart)


def _parse_option(system: System, text: str) -> tuple[int, Destination | None]:
    if not (found := re.fullmatch(r"(?:uart)?([0-9]{1,3})(?:=(.*))?", text, re.DOTALL)):
        raise ValueError("this names no port", "write its number first, as in --uart 1=pty")
    port = int(found[1])
    _check_port(system.board, port)
    if not system.is_script and port not in ports_in_use(system):
        fix = f"add uart = {{ port = {port} }} to an app in system.toml"
        raise ValueError(f"no app is granted uart{port}", fix)
    return port, None if found[2] is None else parse_destination(found[2])


class PortKeys(DeviceExtras):
    def check(self, device: Device, board: Board) -> Iterator[Problem]:
        if device.name not in (f"uart{number}" for number in range(PORTS_MAX)):
            fix = f"name it from uart0 to uart{PORTS_MAX - 1}"
            yield Problem((), f'apps cannot ask for a port named "{device.name}"', fix)
        if not device.timer:
            yield Problem((), "its driver needs the timer", "add timer = true")
        if not device.settings.get("clock_hz"):
            yield Problem((), "its clock is not known", "add settings = { clock_hz = ... }")


def _add_port(graph: Graph, client: Domain, table: Uart) -> Config:
    name = f"uart{table.port}"
    driver = graph.add_driver(name, DRIVER_CONFIG, Priority.DRIVER)
    driver.config["state"] = graph.private(driver, "state")
    if table.direction_pin is not None:
        driver.config["direction_pin"] = table.direction_pin
        driver.config["gpio"], _ = grant_pins(graph, driver, [table.direction_pin])
    # Two have fixed addresses, so that the tool can follow an emulated port.
    by_client = {
        "requests": graph.hardware.add_dma_region(f"{name}.requests", PAGE_BYTES),
        "output": graph.add_region(f"{name}.output", RING_BYTES),
    }
    by_driver = {
        "status": graph.hardware.add_dma_region(f"{name}.status", PAGE_BYTES),
        "input": graph.add_region(f"{name}.input", PROTOCOL.structure("struct uart_input").size),
    }

    def end(domain: Domain, channel: int) -> Config:
        writes = by_client if domain is client else by_driver
        regions = (by_client | by_driver).items()
        return {key: domain.map(region, writable=key in writes) for key, region in regions} | {
            "channel": channel,
            "number": table.port,
            "has_direction_pin": table.direction_pin is not None,
        }

    near, far = graph.connect(client, driver)
    graph.let_attach(client, wake_on(client, near))  # which also lets it make the other calls
    driver.config["port"] = end(driver, far)
    return end(client, near)


@wiring()
def wire(graph: Graph, clients: list[Client]) -> None:
    for grant, client in holders(PortGrant, clients):
        ports = [_add_port(graph, client, table) for table in grant.uart]
        add_part(graph, client, "uart", CLIENT_CONFIG, {"ports": ports, "port_count": len(ports)})
