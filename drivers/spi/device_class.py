"""SPI: for each bus in use, a driver, and a virtualiser that shares its chip selects out."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, PlainValidator, WithJsonSchema

from lionpy.headers import Header
from lionpy.messages import UserError
from lionpy.system import forms, schema
from lionpy.system.board import Board
from lionpy.system.grant import Grant
from lionpy.system.model import System
from lionpy.system.problems import Place, Problem
from lionpy.system.program import service
from lionpy.system.table import Table, tables
from lionpy.wiring.apps import Client, add_part, wake_on
from lionpy.wiring.graph import Graph
from lionpy.wiring.parts import Config, Domain, Priority
from lionpy.wiring.steps import Order, holders, wiring

from ..adc.converter import converter_on, converters_on
from ..gpio.device_class import PinGrant, grant_pins, map_levels
from ..gpio.pins import described
from .chips import (
    HEADER,
    SELECTS_MAX,
    Bus,
    Chip,
    check_bus,
    check_chip,
    check_select,
    claim,
    has_stand_in,
    parse_chip,
    select_pins,
)
from .stand_ins import DISPLAY_IDENTITIES, Model, add_model

__all__ = ["Bus", "SelectGrant", "chips_on_buses", "wire"]

MAILBOX = Header("lib/spi_mailbox.h").structure("struct spi_mailbox")
CLIENT_CONFIG = Header("runtime/spi_config.h").structure("spi_client_config_t")
DRIVER_CONFIG = HEADER.structure("spi_driver_config_t")
VIRTUALISER = service(
    "services/spi/virt.c", Header("services/spi/config.h").structure("spi_virt_config_t")
)

CHIP_FORM = forms.text("[a-z][a-z0-9_-]*@[0-9]+(?:,.+)?")


def _parse_emulated(text: object) -> Chip:
    chip = parse_chip(text)
    if not chip.model.name or ":" in str(text):
        raise ValueError("is not a chip", 'write MODEL@SELECT, such as "mcp3008@0"')
    return chip


class Spi(Table):
    bus: int = 1
    """The bus, as the board's file numbers them."""
    selects: Annotated[list[int], Field(min_length=1)]
    """The chip selects that the app may use, from 0."""
    hold_ms: Annotated[int, Field(ge=1, le=600_000)] = 1000
    """How long the app may keep a select low while another chip waits for the bus."""
    emulate: list[Annotated[Chip, PlainValidator(_parse_emulated), WithJsonSchema(CHIP_FORM)]] = []
    """Models of chips to put on the bus under emulation, such as "mcp3008@0"."""

    @property
    def chips(self) -> list[Chip]:
        return [chip._replace(bus=self.bus) for chip in self.emulate]


class SelectGrant(Grant):
    needs_device = False  # check_file names the bus that is missing.

    spi: Annotated[list[Spi], BeforeValidator(tables)] = []
    """Chip selects of an SPI bus, or a list of such tables for several buses."""

    @classmethod
    def of(cls, settings: schema.App) -> Self:
        """With the select of the app's converter, which comes last and so is not its default."""
        grant = super().of(settings)
        if not (adc := converter_on("spi", settings)):
            return grant
        return cls.model_construct(spi=[*grant.spi, Spi(bus=adc.bus, selects=[adc.place])])

    def claims(self) -> Iterator[tuple[Place, str]]:
        for index, table in enumerate(self.spi):
            for select in table.selects:
                yield ("spi", index, "selects"), claim(table.bus, select)

    @classmethod
    def check_file(cls, file: schema.SystemFile, board: Board, folder: Path) -> Iterator[Problem]:
        chips: list[Chip] = []
        for name, app in file.apps.items():
            for index, table in enumerate(super().of(app).spi):
                key = "bus"
                try:
                    check_bus(board, table.bus)
                    key = "selects"
                    for select in table.selects:
                        check_select(board, table.bus, select)
                    key = "emulate"
                    for chip in table.chips:
                        check_chip(board, chip, chips)
                        _check_use(board, chip, list(file.apps.values()))
                        chips.append(chip)
                except ValueError as error:
                    yield Problem(("apps", name, "spi", index, key), *error.args)
                    return
            for what, fix in _selects_among_pins(board, app):
                yield Problem(("apps", name, "gpio", "pins"), what, fix)

    @classmethod
    def with_options(cls, system: System, options: Namespace) -> System:
        in_file = [chip for table in _tables(system) for chip in table.chips]
        chips: list[Chip] = []
        for text in options.spi:
            try:
                chip = parse_chip(text)
                kept = [c for c in in_file if (c.bus, c.select) != (chip.bus, chip.select)]
                check_chip(system.board, chip, [*chips, *kept])
                if not system.is_script and _is_bus_granted(system, chip.bus):
                    _check_use(system.board, chip, [app.settings for app in system.apps])
            except ValueError as error:
                raise UserError(f"--spi {text}: {'; '.join(error.args)}") from None
            if not system.is_script and not _is_bus_granted(system, chip.bus):
                fix = f"add spi = {{ selects = [{chip.select}] }} to system.toml"
                raise UserError(f"--spi {text}: no app is granted SPI bus {chip.bus}; {fix}")
            chips.append(chip)
        return replace(system, attached={**system.attached, "spi": chips})

    @classmethod
    def for_script(cls, system: System, options: Namespace) -> Self:
        """Only what was named, since a bus in use takes pins."""
        return cls(spi=[Spi(bus=c.bus, selects=[c.select]) for c in system.attached["spi"]])


def _tables(system: System) -> list[Spi]:
    return [table for app in system.apps for table in SelectGrant.of(app.settings).spi]


def _is_bus_granted(system: System, bus: int) -> bool:
    return any(table.bus == bus for table in _tables(system))


def _selects_of(app: schema.App) -> list[tuple[int, int]]:
    return [(table.bus, select) for table in SelectGrant.of(app).spi for select in table.selects]


def _check_use(board: Board, chip: Chip, apps: list[schema.App]) -> None:
    """A model must be in no converter's place, and some app must be able to use it."""
    if not chip.model.name:
        return
    for adc in converters_on("spi", apps):
        adc.check_beside(chip.model.name, chip.bus, chip.select)
    holder = next((app for app in apps if (chip.bus, chip.select) in _selects_of(app)), None)
    if holder is None:
        what = f"{chip.name} is on select {chip.select}, which no app is granted"
        raise ValueError(what, f"add {chip.select} to spi.selects")
    pin = chip.model.dc
    is_display = chip.model.name in DISPLAY_IDENTITIES and has_stand_in(board, chip.bus)
    if is_display and pin not in PinGrant.of(holder).pins_on(board):
        what = f"{chip.name} has pin {pin} for data/command, which its app is not granted"
        raise ValueError(what, f"add {pin} to gpio.pins, or name another: {chip.name},dc=PIN")


def _selects_among_pins(board: Board, app: schema.App) -> Iterator[tuple[str, str]]:
    """A program for a Pico moves its select as a pin, so its author lists that under gpio too."""
    for bus, select in _selects_of(app):
        if (pin := select_pins(board, bus)[select]) in PinGrant.of(app).pins_on(board):
            what = f"{claim(bus, select)} and gpio.pins both need {described(pin)}"
            yield what, f"remove {pin} from gpio.pins: select {select} includes it"


def chips_on_buses(system: System) -> dict[int, list[Chip]]:
    """Each bus in use. At one select, an option beats `emulate`, which beats a converter's own."""
    listed = [
        Chip(Model(adc.chip, adc.reference), adc.bus, adc.place)
        for app in system.apps
        if (adc := converter_on("spi", app.settings))
        if adc.emulate and has_stand_in(system.board, adc.bus)
    ]
    listed += [chip for table in _tables(system) for chip in table.chips]
    listed += system.attached.get("spi", [])
    chips = {(chip.bus, chip.select): chip for chip in listed if chip.model.name}.values()
    buses = sorted({table.bus for table in _tables(system)})
    return {bus: [chip for chip in chips if chip.bus == bus] for bus in buses}


def _equip_host(graph: Graph, driver: Domain, bus: int) -> None:
    """It takes every select, granted or not, so that no app can lower one as a pin."""
    pins = select_pins(graph.board, bus)
    driver.config["gpio"], _ = grant_pins(graph, driver, pins)
    driver.config["select_pins"], driver.config["select_count"] = pins, len(pins)


def _equip_stand_in(graph: Graph, driver: Domain, bus: int, chips: list[Chip]) -> None:
    """It moves no pin. It takes those of the granted selects so that each has one meaning."""
    pins, on_bus = select_pins(graph.board, bus), [t for t in _tables(graph.system) if t.bus == bus]
    grant_pins(graph, driver, [pins[select] for table in on_bus for select in table.selects])
    driver.config["chips"] = [{} for _ in range(SELECTS_MAX)]
    for chip in chips:
        driver.config["chips"][chip.select] = add_model(graph, driver, chip.model, str(chip.select))
    if any(chip.model.name in DISPLAY_IDENTITIES for chip in chips):
        driver.config["levels"] = map_levels(graph, driver)


def _connect(
    graph: Graph, name: str, ends: tuple[Domain, Domain], channels: tuple[int, int]
) -> list[Config]:
    mailbox = graph.add_region(f"{name}.mailbox", MAILBOX.size)
    return [
        {"mailbox": end.map(mailbox, writable=True), "channel": channel}
        for end, channel in zip(ends, channels, strict=True)
    ]


def _add_virtualiser(graph: Graph, bus: int, chips: list[Chip]) -> Domain:
    driver = graph.add_driver(f"spi{bus}", DRIVER_CONFIG, Priority.DRIVER)
    driver.config["state"] = graph.private(driver, "state")
    if has_stand_in(graph.board, bus):
        _equip_stand_in(graph, driver, bus, chips)
    else:
        _equip_host(graph, driver, bus)
    virt = graph.add_domain(f"spi{bus}_virt", VIRTUALISER, Priority.VIRTUALISER)
    near, driver.config["virt"] = _connect(
        graph, driver.name, (virt, driver), graph.connect(virt, driver)
    )
    virt.config = {
        "driver": near,
        "timer": graph.connect_caller(virt, graph.hardware.owners["timer"], may_notify_back=True),
        "state": graph.private(virt, "state"),
        "clients": [],
    }
    return virt


def _grant(graph: Graph, virt: Domain, client: Domain, on_bus: list[Spi]) -> Iterator[Config]:
    channels, bus = graph.connect(client, virt), on_bus[0].bus
    graph.let_attach(client, wake_on(client, channels[0]))
    for select in dict.fromkeys(select for table in on_bus for select in table.selects):
        hold_ms = next(table.hold_ms for table in on_bus if select in table.selects)
        near, far = _connect(graph, f"{client.name}.spi{bus}.{select}", (client, virt), channels)
        virt.config["clients"].append({"connection": far, "select": select, "hold_ms": hold_ms})
        virt.config["client_count"] = len(virt.config["clients"])
        pin = select_pins(graph.board, bus)[select]
        yield {"connection": near, "bus": bus, "number": select, "pin": pin}


@wiring(Order.PERIPHERALS + 45)
def wire(graph: Graph, clients: list[Client]) -> None:
    in_use = chips_on_buses(graph.system)
    virts = {bus: _add_virtualiser(graph, bus, chips) for bus, chips in in_use.items()}
    for grant, client in holders(SelectGrant, clients):
        selects: list[Config] = []
        for bus in dict.fromkeys(table.bus for table in grant.spi):
            on_bus = [table for table in grant.spi if table.bus == bus]
            selects += _grant(graph, virts[bus], client, on_bus)
        add_part(graph, client, "spi", CLIENT_CONFIG, {"selects": selects, "count": len(selects)})
