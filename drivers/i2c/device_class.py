"""I2C: for each bus in use, a driver, and a virtualiser that shares its addresses out."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, PlainValidator, WithJsonSchema

from lionpy.headers import Header
from lionpy.messages import UserError
from lionpy.system import forms
from lionpy.system.board import Board, Device, DeviceExtras
from lionpy.system.grant import Grant
from lionpy.system.model import System
from lionpy.system.problems import Place, Problem
from lionpy.system.program import service
from lionpy.system.schema import App, SystemFile
from lionpy.system.table import Table, tables
from lionpy.wiring.apps import Client, wake_on
from lionpy.wiring.graph import Graph
from lionpy.wiring.parts import PAGE_BYTES, Config, Domain, Priority
from lionpy.wiring.steps import Order, holders, wiring

from ..adc.converter import converter_on, converters_on
from ..gpio.device_class import grant_pins
from ..soc.set_up import SetUp
from .chips import (
    ADDRESSES,
    BUSES_MAX,
    HEADER,
    STAND_INS,
    Chip,
    check_bus,
    check_chip,
    claim,
    has_stand_in,
    parse_address,
    parse_chip,
)

# The further page is for a register's number.
DATA_BYTES = Header("runtime/i2c.h").number("I2C_TRANSFER_BYTES_MAX") + PAGE_BYTES
DRIVER_PRIORITY = Priority.DRIVER - 2  # The stand-in calls the clock's driver.
DRIVER_CONFIG = HEADER.structure("i2c_driver_config_t")
VIRTUALISER = service(
    "services/i2c/virt.c", Header("services/i2c/config.h").structure("i2c_virt_config_t")
)

ADDRESS_FORM = forms.whole(ADDRESSES[0], ADDRESSES[-1])
CHIP_FORM = forms.either(
    forms.text("(?:[a-z][a-z0-9_-]*@)?(?:[1-6]:)?[0-9][0-9a-fA-FxX]*(?:,.+)?"), ADDRESS_FORM
)


class I2c(Table):
    bus: int = 1
    """The bus, as the SoC's manual numbers them."""
    addresses: list[Annotated[int, PlainValidator(parse_address), WithJsonSchema(ADDRESS_FORM)]]
    """The 7-bit addresses that the app may reach, from 0x08 to 0x77."""
    emulate: list[Annotated[Chip, PlainValidator(parse_chip), WithJsonSchema(CHIP_FORM)]] = []
    """Models of chips to put on the bus under emulation, such as "tmp105@0x48"."""

    @property
    def chips(self) -> list[Chip]:
        return [chip._replace(bus=self.bus) for chip in self.emulate]


class BusGrant(Grant):
    needs_device = False  # check_file names the bus that is missing.

    i2c: Annotated[list[I2c], BeforeValidator(tables)] = []
    """Addresses on an I2C bus, or a list of such tables for several buses."""

    @classmethod
    def of(cls, settings: App) -> Self:
        """With the address of the app's converter."""
        grant = super().of(settings)
        if not (adc := converter_on("i2c", settings)):
            return grant
        return cls.model_construct(i2c=[*grant.i2c, I2c(bus=adc.bus, addresses=[adc.place])])

    def claims(self) -> Iterator[tuple[Place, str]]:
        for index, table in enumerate(self.i2c):
            for address in table.addresses:
                yield ("i2c", index, "addresses"), claim(table.bus, address)

    @classmethod
    def check_file(cls, file: SystemFile, board: Board, folder: Path) -> Iterator[Problem]:
        chips: list[Chip] = []
        for name, app in file.apps.items():
            for index, table in enumerate(super().of(app).i2c):
                key = "bus"
                try:
                    check_bus(board, table.bus)
                    key = "emulate"
                    for chip in table.chips:
                        check_chip(board, chip, chips)
                        for adc in converters_on("i2c", file.apps.values()):
                            adc.check_beside(chip.model, chip.bus, chip.address)
                        chips.append(chip)
                except ValueError as error:
                    yield Problem(("apps", name, "i2c", index, key), *error.args)

    @classmethod
    def with_options(cls, system: System, options: Namespace) -> System:
        in_file = [chip for table in _tables(system) for chip in table.chips]
        chips: list[Chip] = []
        for text in options.i2c:
            try:
                chip = parse_chip(text)
                kept = [c for c in in_file if (c.bus, c.address) != (chip.bus, chip.address)]
                check_chip(system.board, chip, [*chips, *kept])
                for adc in converters_on("i2c", (app.settings for app in system.apps)):
                    adc.check_beside(chip.model, chip.bus, chip.address)
            except ValueError as error:
                raise UserError(f"--i2c {text}: {'; '.join(error.args)}") from None
            chips.append(chip)
        return replace(system, attached={**system.attached, "i2c": chips})

    @classmethod
    def for_script(cls, system: System, options: Namespace) -> Self:
        """Of each bus only what was named: a real board has its power chip on one."""
        return cls(i2c=[I2c(bus=c.bus, addresses=[c.address]) for c in system.attached["i2c"]])


def _tables(system: System) -> list[I2c]:
    return [table for app in system.apps for table in BusGrant.of(app.settings).i2c]


def buses_in_use(system: System) -> dict[int, list[Chip]]:
    """With the models on each. One on the command line replaces the file's at that address."""
    listed = [
        Chip(adc.chip, adc.bus, adc.place)
        for app in system.apps
        if (adc := converter_on("i2c", app.settings))
        if adc.emulate and has_stand_in(system.board, adc.bus)
    ]
    listed += [chip for table in _tables(system) for chip in table.chips]
    listed += system.attached.get("i2c", [])
    chips = {(chip.bus, chip.address): chip for chip in listed if chip.model}.values()
    buses = sorted({table.bus for table in _tables(system)})
    return {bus: [chip for chip in chips if chip.bus == bus] for bus in buses}


class Bus(DeviceExtras):
    def check(self, device: Device, board: Board) -> Iterator[Problem]:
        pads = SetUp.of(device).pads
        if len(pads) not in (0, 2):
            yield Problem(("pads",), "a bus has two pads", "give the clock's, and then the data's")
        if pads and "gpio" not in board.devices:
            yield Problem(("pads",), "no driver can move the bus's pins", "add [devices.gpio]")
        if device.driver == "stand_in" and "rtc" not in board.devices:
            yield Problem(("driver",), "the stand-in's chips need a clock", "add [devices.rtc]")


def _connection(graph: Graph, name: str, client: Domain, server: Domain) -> tuple[Config, Config]:
    requests, responses = (
        graph.add_region(f"{name}.{role}", PAGE_BYTES) for role in ("requests", "responses")
    )
    data = graph.add_region(f"{name}.data", DATA_BYTES)

    def end(domain: Domain, channel: int) -> Config:
        return {
            "requests": domain.map(requests, writable=True),
            "responses": domain.map(responses, writable=True),
            "data": domain.region(data, writable=True),
            "channel": channel,
        }

    near, far = graph.connect(client, server)
    return end(client, near), end(server, far)


def _equip_stand_in(graph: Graph, driver: Domain, chips: list[Chip]) -> None:
    inputs = graph.hardware.add_dma_region(f"{driver.name}.inputs", PAGE_BYTES)
    driver.config["inputs"] = driver.region(inputs, writable=False)
    clock = graph.hardware.owners["rtc"]
    driver.config["rtc"] = graph.connect_caller(driver, clock, may_notify_back=False)
    driver.config["chip_count"] = len(chips)
    driver.config["chips"] = [
        {"model": STAND_INS[chip.model], "address": chip.address} for chip in chips
    ]


def _equip_host(graph: Graph, driver: Domain, bus: int) -> None:
    """With its two pins, a driver can clear a bus that a chip holds."""
    if pins := list(SetUp.of(graph.board.devices[f"i2c{bus}"]).pads):
        driver.config["clock_pin"], driver.config["data_pin"] = pins
        driver.config["gpio"], _ = grant_pins(graph, driver, pins)


def _add_virtualiser(graph: Graph, bus: int, chips: list[Chip]) -> Domain:
    driver = graph.add_driver(f"i2c{bus}", DRIVER_CONFIG, DRIVER_PRIORITY)
    driver.config["state"] = graph.private(driver, "state")
    if has_stand_in(graph.board, bus):
        _equip_stand_in(graph, driver, chips)
    else:
        _equip_host(graph, driver, bus)
    virt = graph.add_domain(f"i2c{bus}_virt", VIRTUALISER, Priority.VIRTUALISER)
    virt.config["driver"], driver.config["virt"] = _connection(graph, driver.name, virt, driver)
    virt.config |= {
        "data_in_driver": int(driver.config["virt"]["data"]["start"]),
        "timer": graph.connect_caller(virt, graph.hardware.owners["timer"], may_notify_back=True),
        "state": graph.private(virt, "state", 2 * PAGE_BYTES),
        "clients": [],
    }
    return virt


def _grant(graph: Graph, virt: Domain, client: Domain, bus: int, addresses: set[int]) -> Config:
    near, far = _connection(graph, f"{client.name}.i2c{bus}", client, virt)
    bits = sum(1 << address for address in addresses)
    virt.config["clients"].append(
        {
            "connection": far,
            "data_in_client": int(near["data"]["start"]),
            "addresses": [bits % 2**64, bits >> 64],
        }
    )
    virt.config["client_count"] = len(virt.config["clients"])
    graph.let_attach(client, wake_on(client, near["channel"]))  # which also lets it claim
    return near


@wiring(Order.PERIPHERALS + 40)
def wire(graph: Graph, clients: list[Client]) -> None:
    in_use = buses_in_use(graph.system)
    virts = {bus: _add_virtualiser(graph, bus, chips) for bus, chips in in_use.items()}
    for grant, client in holders(BusGrant, clients):
        buses: list[Config] = [{} for _ in range(BUSES_MAX)]
        for bus in sorted({table.bus for table in grant.i2c}):
            addresses = {a for table in grant.i2c if table.bus == bus for a in table.addresses}
            buses[bus - 1] = _grant(graph, virts[bus], client, bus, addresses)
        client.config["peripherals"]["i2c"] = buses
