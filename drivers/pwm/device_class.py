"""PWM: a driver for each block in use, which knows whose each of its pins is."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from typing import Self

from lionpy.headers import Header
from lionpy.messages import UserError
from lionpy.system.board import Board, Device, DeviceExtras
from lionpy.system.grant import Grant
from lionpy.system.model import System
from lionpy.system.problems import Place, Problem
from lionpy.system.table import Table
from lionpy.wiring.apps import Client, add_part
from lionpy.wiring.graph import Graph
from lionpy.wiring.parts import PAGE_BYTES, Domain, Priority
from lionpy.wiring.steps import holders, wiring

from ..gpio.device_class import grant_app_pins
from ..gpio.pins import Pin, board_pins, check_names, described, pin_named
from ..soc.pins import pin_name
from ..soc.set_up import SetUp

HEADER = Header("drivers/pwm/config.h")
PINS_MAX = HEADER.number("PWM_PINS")


def _is_stand_in(device: Device) -> bool:
    return device.driver == "stand_in"


def outputs(board: Board) -> dict[int, Device]:
    """Each pin that has a PWM output, and the device that drives it."""
    return {
        pin: device
        for device in board.instances("pwm")
        for pin in (board_pins(board) if _is_stand_in(device) else SetUp.of(device).pads)
    }


def _check_pin(board: Board, pin: int) -> None:
    if pin in (known := outputs(board)):
        return
    names = [pin_name(each) for each in sorted(known)]
    if not names:
        fix = f"choose another board; its devices are {', '.join(board.device_names)}"
    elif _is_stand_in(known[min(known)]):
        fix = f"choose a pin from {names[0]} to {names[-1]}, which are {min(known)} to {max(known)}"
    else:
        fix = f"choose from: {', '.join(names)}"
    raise ValueError(f"{board.name} has no PWM on {described(pin)}", fix)


class Pwm(Table):
    pins: list[Pin]
    """Names such as "GPIO1_IO01", or numbers. The app may also use each as a plain pin."""


class PwmGrant(Grant):
    noun = "PWM"

    pwm: Pwm | None = None
    """The pins whose PWM outputs the app may use."""

    @property
    def pins(self) -> list[int]:
        return self.pwm.pins if self.pwm else []

    def check(self, board: Board) -> Iterator[Problem]:
        yield from check_names(board, self.pins, ("pwm", "pins"))
        for pin in self.pins:
            try:
                _check_pin(board, pin)
            except ValueError as error:
                yield Problem(("pwm", "pins"), *error.args)

    def claims(self) -> Iterator[tuple[Place, str]]:
        for pin in self.pins:  # as the grant `gpio` does, so that the two exclude each other
            yield ("pwm", "pins"), described(pin)

    @classmethod
    def with_options(cls, system: System, options: Namespace) -> System:
        pins = []
        for text in options.pwm:
            if (pin := pin_named(system.board, text)) is None:
                raise UserError(f"--pwm {text}: write a pin's number, or a name such as GPIO1_IO01")
            pins.append(pin)
            try:
                _check_pin(system.board, pin)
            except ValueError as error:
                raise UserError(f"--pwm {text}: {'; '.join(error.args)}") from None
        return replace(system, attached={**system.attached, "pwm": pins})

    @classmethod
    def for_script(cls, system: System, options: Namespace) -> Self:
        """A real block costs a domain, and may be a backlight's, so it must be asked for."""
        free = [pin for pin, device in outputs(system.board).items() if _is_stand_in(device)]
        pins = free or system.attached["pwm"]
        return cls(pwm=Pwm(pins=pins) if pins else None)


class Block(DeviceExtras):
    def check(self, device: Device, board: Board) -> Iterator[Problem]:
        if not _is_stand_in(device) and len(SetUp.of(device).pads) != 1:
            yield Problem(("pads",), "a PWM block has one pad", "give that of its output")
        if "gpio" not in board.devices:
            yield Problem(("driver",), "no driver can move the output's pin", "add [devices.gpio]")


def _driver(graph: Graph, device: Device) -> Domain:
    if device.name not in graph.hardware.owners:
        layout = HEADER.structure("pwm_driver_config_t")
        driver = graph.add_driver(device.name, layout, Priority.DRIVER)
        shown = graph.hardware.add_dma_region(f"{driver.name}.shown", PAGE_BYTES)
        driver.config |= {
            "owners": [0] * PINS_MAX,
            "settings": graph.private(driver, "state.settings")["start"],
            "shown": driver.map(shown, writable=True),
        }
        if not _is_stand_in(device):
            driver.config["state"] = graph.private(driver, "state")
    return graph.hardware.owners[device.name]


@wiring()
def wire(graph: Graph, clients: list[Client]) -> None:
    devices = outputs(graph.board)
    for grant, client in holders(PwmGrant, clients):
        channels = [0] * PINS_MAX
        for device in graph.board.instances("pwm"):
            if pins := [pin for pin in grant.pins if devices[pin] is device]:
                driver = _driver(graph, device)
                far = driver.channel_count
                near = graph.connect_caller(client, driver, may_notify_back=False)
                graph.let_attach(client, near)
                for pin in pins:
                    driver.config["owners"][pin], channels[pin] = far, near
        # A script's stand-in outputs include the pins that other stand-ins may have taken.
        is_unasked = graph.system.is_script and _is_stand_in(devices[grant.pins[0]])
        grant_app_pins(graph, client, [] if is_unasked else grant.pins)
        layout = HEADER.structure("pwm_client_config_t")
        add_part(graph, client, "pwm", layout, {"drivers": channels})
