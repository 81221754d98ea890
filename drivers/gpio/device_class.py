"""Pins: one driver, which knows whose each is."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import PlainValidator, WithJsonSchema

from lionpy.headers import Header, Pointer
from lionpy.messages import UserError
from lionpy.system import forms
from lionpy.system.board import Board
from lionpy.system.grant import Grant
from lionpy.system.model import System
from lionpy.system.problems import Place, Problem
from lionpy.system.schema import SystemFile
from lionpy.system.table import Table
from lionpy.wiring.apps import Client, add_part, wake_on
from lionpy.wiring.graph import Graph
from lionpy.wiring.parts import CHANNELS_MAX, PAGE_BYTES, Domain, EdgeLine, Priority, Region
from lionpy.wiring.steps import Order, holders, wiring

from ..soc.set_up import taken_pins
from ..soc.sharing import pads_in_use, place_of_use
from .chips import Chip, add_chip, parse_chip, placed
from .pins import (
    HEADER,
    PIN_FORM,
    PINS_MAX,
    Banks,
    Pin,
    board_pins,
    check_names,
    choice_of_pins,
    described,
    has_stand_in,
    led_of,
    parse_pin,
)

__all__ = ["Banks", "Pin", "PinGrant", "grant_app_pins", "grant_pins", "map_levels"]

PRIORITY = Priority.DRIVER + 2  # Other drivers call it too.
TIME_SLICE_US = 10_000_000  # The kernel's interrupt at the end of each slice can stretch a pulse.
DRIVER_CONFIG = HEADER.structure("gpio_driver_config_t")
APP_CONFIG = Header("runtime/gpio_config.h").structure("app_gpio_config_t")
WAVEFORM = Header("lib/waveform.h").structure("struct waveform")
INPUTS, OUTPUTS = (HEADER.structure(f"struct gpio_{name}") for name in ("inputs", "outputs"))
STATE_BYTES = 4 * PAGE_BYTES
NOBODY = 0  # in the place of a client's channel

PinOrLed = Annotated[
    int | Literal["LED"],
    PlainValidator(lambda value: value if value == "LED" else parse_pin(value)),
    WithJsonSchema(PIN_FORM),
]
CHIP_FORM = forms.text("[a-z][a-z0-9-]*@(?:GP|GPIO)?[0-9].*")


class Gpio(Table):
    pins: list[PinOrLed]
    """Numbers, or names such as "GPIO2_IO05", "LED" and, on a `virt` board, "GP5"."""
    emulate: list[Annotated[Chip, PlainValidator(parse_chip), WithJsonSchema(CHIP_FORM)]] = []
    """Models of chips to put on those pins on a `virt` board, such as "ds18b20@4"."""
    waveforms: bool = True
    """Whether the app may have the driver play signals, such as 1-Wire's, while others wait."""


class PinGrant(Grant):
    noun = "pins"
    device_name = "gpio"

    gpio: Gpio | None = None
    """The pins that the app may use."""

    @property
    def _written(self) -> list[int | Literal["LED"]]:
        return self.gpio.pins if self.gpio else []

    @property
    def chips(self) -> list[Chip]:
        return self.gpio.emulate if self.gpio else []

    def pins_on(self, board: Board) -> list[int]:
        numbers = (led_of(board) if pin == "LED" else pin for pin in self._written)
        return [pin for pin in numbers if pin is not None]

    def check(self, board: Board) -> Iterator[Problem]:
        yield from check_names(board, self._written, ("gpio", "pins"))
        if "LED" in self._written and led_of(board) is None:
            yield Problem(("gpio", "pins"), f"{board.name} has no LED", "write a pin's number")
        for pin in self.pins_on(board):
            if pin not in board_pins(board):
                what = f"{board.name} has no {described(pin)}"
                yield Problem(("gpio", "pins"), what, choice_of_pins(board))
            if device := taken_pins(board).get(pin):
                what = f'{described(pin)} belongs to the board\'s device "{device}"'
                yield Problem(("gpio", "pins"), what, "choose another pin")

    def claims(self) -> Iterator[tuple[Place, str]]:
        for pin in self._written:
            yield ("gpio", "pins"), "the LED" if pin == "LED" else described(pin)

    @classmethod
    def check_file(cls, file: SystemFile, board: Board, folder: Path) -> Iterator[Problem]:
        chips: list[Chip] = []
        for name, app in file.apps.items():
            grant, place = cls.of(app), ("apps", name, "gpio", "emulate")
            for chip in grant.chips:
                for pin in chip.needed_pins - set(grant.pins_on(board)):
                    what = f"{chip.name} is on pin {pin}, which the app is not granted"
                    yield Problem(place, what, f"add {pin} to gpio.pins")
                try:
                    chips.append(placed(chip, chips))
                except ValueError as error:
                    yield Problem(place, *error.args)

    @classmethod
    def with_options(cls, system: System, options: Namespace) -> System:
        chips = chips_on_pins(system)
        for text in options.pin:
            if not has_stand_in(system.board):
                what = f"{system.board.name} has no models on its pins"
                raise UserError(f"--pin {text}: {what}; use --board qemu_virt_aarch64")
            try:
                chips.append(placed(parse_chip(text), chips))
            except ValueError as error:
                raise UserError(f"--pin {text}: {'; '.join(error.args)}") from None
        return replace(system, attached={**system.attached, "gpio": chips})

    @classmethod
    def for_script(cls, system: System, options: Namespace) -> Self:
        """The wiring takes away those of the devices that the script uses."""
        taken = taken_pins(system.board)
        free = [pin for pin in board_pins(system.board) if pin not in taken]
        return cls(gpio=Gpio(pins=list(free)) if free else None)


def chips_on_pins(system: System) -> list[Chip]:
    """The file's, and then the command line's. A board with real pins has none."""
    if "gpio" in system.attached:
        return list(system.attached["gpio"])
    chips: list[Chip] = []
    for app in system.apps if has_stand_in(system.board) else []:
        for chip in PinGrant.of(app.settings).chips:
            chips.append(placed(chip, chips))
    return chips


def _equip_stand_in(graph: Graph, driver: Domain) -> None:
    """No device lowers its interrupt, so the tool signals by edges."""
    driver.interrupts[driver.config["device"]["irq"]] = EdgeLine(
        graph.board.devices["gpio"].irqs[0]
    )
    inputs = graph.hardware.add_dma_region(f"{driver.name}.inputs", INPUTS.size)
    outputs = graph.hardware.add_dma_region(f"{driver.name}.outputs", OUTPUTS.size)
    driver.config["inputs"] = driver.map(inputs, writable=False)
    driver.config["outputs"] = driver.map(outputs, writable=True)
    chips = chips_on_pins(graph.system)
    driver.config["chips"] = [add_chip(graph, driver, c, str(n)) for n, c in enumerate(chips)]
    driver.config["chip_count"] = len(chips)


def _driver(graph: Graph) -> Domain:
    if "gpio" not in graph.hardware.owners:
        driver = graph.add_driver("gpio", DRIVER_CONFIG, PRIORITY)
        driver.time_slice_us = TIME_SLICE_US
        driver.config |= {
            "state": graph.private(driver, "state", STATE_BYTES),
            "owners": [NOBODY] * PINS_MAX,
            "news": [Pointer(0)] * CHANNELS_MAX,
            "waveforms": [Pointer(0)] * CHANNELS_MAX,
            "player_count": 0,
        }
        if has_stand_in(graph.board):
            _equip_stand_in(graph, driver)
    return graph.hardware.owners["gpio"]


def stand_in_region(graph: Graph, purpose: str) -> Region:
    name = f"{_driver(graph).name}.{purpose}"
    return next(region for region in graph.regions if region.name == name)


def map_levels(graph: Graph, domain: Domain) -> Pointer:
    """Let another stand-in see the stand-in's pins: a byte for each, with the level in bit 0."""
    return domain.map(stand_in_region(graph, "outputs"), writable=False)


def _clients(graph: Graph) -> dict[int, Domain]:
    """By the driver's channel."""
    driver = _driver(graph)
    return {far.channel: near.domain for near, far in graph.channels if far.domain is driver}


def _place_of(graph: Graph, holder: Domain) -> Place:
    """Where the system file asks for what gives this PD a pin."""
    for device, owner in graph.hardware.owners.items():
        if owner is holder:
            return place_of_use(graph.system, device)
    return ("apps", holder.name, "gpio", "pins")


def _give(graph: Graph, channel: int, pins: list[int]) -> None:
    owners, clients = _driver(graph).config["owners"], _clients(graph)
    for pin in pins:
        if owners[pin] not in (NOBODY, channel):
            first, second = clients[owners[pin]], clients[channel]
            what = f'"{first.name}" and "{second.name}" both need {described(pin)}'
            problem = Problem(_place_of(graph, second), what, "choose another pin for one of them")
            raise graph.system.refusal(problem)
        owners[pin] = channel


def grant_pins(graph: Graph, client: Domain, pins: list[int]) -> tuple[int, int]:
    """For a driver that moves pins. Return its channel, and the GPIO driver's."""
    driver = _driver(graph)
    far = driver.channel_count
    near = graph.connect_caller(client, driver, may_notify_back=True)
    _give(graph, far, pins)
    return near, far


def _share_waveform(graph: Graph, client: Domain, channel: int) -> Pointer:
    """Return where the app writes its steps, which is nowhere if it may play none."""
    app = next(app for app in graph.system.apps if app.name == client.name)
    if (grant := PinGrant.of(app.settings).gpio) and not grant.waveforms:
        return Pointer(0)
    driver = _driver(graph)
    waveform = graph.add_region(f"{client.name}.gpio_waveform", WAVEFORM.size)
    driver.config["waveforms"][channel] = driver.map(waveform, writable=True)
    driver.config["player_count"] += 1
    return client.map(waveform, writable=True)


def _connect_app(graph: Graph, client: Domain) -> int:
    """Return the driver's channel. A second call adds nothing."""
    if known := [channel for channel, each in _clients(graph).items() if each is client]:
        return known[0]
    driver, led = _driver(graph), led_of(graph.board)
    near, far = grant_pins(graph, client, [])
    news = graph.add_region(f"{client.name}.gpio_news", PAGE_BYTES)
    driver.config["news"][far] = driver.map(news, writable=True)
    client.config["peripherals"]["gpio"] = wake_on(client, near)
    client.config["peripherals"]["gpio_news"] = client.map(news, writable=False)
    part = {
        "waveform": _share_waveform(graph, client, far),
        "has_plain_numbers": has_stand_in(graph.board),
        "has_led": led is not None,
        "led": led or 0,
    }
    add_part(graph, client, "gpio", APP_CONFIG, part)
    return far


def grant_app_pins(graph: Graph, client: Domain, pins: list[int]) -> None:
    """For a class whose device takes turns with the app's `Pin` on these pads."""
    _give(graph, _connect_app(graph, client), pins)


@wiring(Order.PERIPHERALS + 30)
def wire(graph: Graph, clients: list[Client]) -> None:
    for _, client in holders(PinGrant, clients):
        _connect_app(graph, client)
    if chips_on_pins(graph.system):
        _driver(graph)


def _refuse_pad(graph: Graph, holder: Domain, pin: int, device: str) -> None:
    what = f'"{holder.name}" and the device "{device}" both need {described(pin)}'
    fix = f"choose another pin, or do without {device}"
    raise graph.system.refusal(Problem(_place_of(graph, holder), what, fix))


@wiring(Order.AFTER_DRIVERS + 5)
def share_out(graph: Graph, clients: list[Client]) -> None:
    """Only now is it known which devices are in use, and so which pads are left for the apps."""
    pads = pads_in_use(graph)
    if "gpio" not in graph.hardware.owners:
        return
    owners, pin_holders = _driver(graph).config["owners"], _clients(graph)
    for pin, device in pads.items():
        if owners[pin] == NOBODY:
            continue
        holder = pin_holders[owners[pin]]
        if holder in graph.hardware.owners.values() and holder is not graph.hardware.owners[device]:
            _refuse_pad(graph, holder, pin, device)
    for grant, client in holders(PinGrant, clients):
        channel = _connect_app(graph, client)
        pins = [pin for pin in grant.pins_on(graph.board) if owners[pin] != channel]
        if graph.system.is_script:
            pins = [pin for pin in pins if pin not in pads and owners[pin] == NOBODY]
        for pin in pins:
            if pin in pads:
                _refuse_pad(graph, client, pin, pads[pin])
        _give(graph, channel, pins)
