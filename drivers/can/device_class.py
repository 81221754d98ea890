"""CAN: for each bus in use, a driver, and a virtualiser that shares its identifiers out."""

import re
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, PlainValidator, WithJsonSchema

from lionpy.headers import Header
from lionpy.messages import UserError
from lionpy.system import forms
from lionpy.system.board import Board, Device, DeviceExtras
from lionpy.system.grant import Grant
from lionpy.system.model import System
from lionpy.system.problems import Place, Problem
from lionpy.system.program import service
from lionpy.system.schema import SystemFile
from lionpy.system.table import Table, tables
from lionpy.wiring.apps import Client, add_part, wake_on
from lionpy.wiring.graph import Graph
from lionpy.wiring.parts import Config, Domain, Priority
from lionpy.wiring.steps import holders, wiring

from .identifiers import EXTENDED_MAX, HEADER, RULE_PATTERN, Rule, parse_rule

USUAL_BITRATE = 500_000
BUSES = range(1, HEADER.number("CAN_BUSES_MAX") + 1)
STATE_BYTES_PER_CLIENT = 512  # The virtualiser checks that it is enough.
DRIVER_CONFIG = Header("drivers/can/config.h").structure("can_driver_config_t")
VIRTUALISER = service(
    "services/can/virt.c", Header("services/can/config.h").structure("can_virt_config_t")
)

RULE_FORM = forms.either(forms.text(RULE_PATTERN), forms.whole(0, EXTENDED_MAX))
Rules = Annotated[
    list[Annotated[Rule, PlainValidator(parse_rule), WithJsonSchema(RULE_FORM)]],
    Field(max_length=HEADER.number("CAN_RULES_MAX")),
]


class Can(Table):
    bus: int = 1
    """The bus: 1 for the board's can1."""
    receive: Rules = []
    """Identifiers that the app may hear: 0x123, a range "100-1FF", a mask "100/700", or "all"."""
    send: Rules = []
    """Identifiers that the app may send, in the same forms."""
    bitrate: Annotated[int, Field(ge=1, le=HEADER.number("CAN_BITRATE_MAX"))] | None = None
    """The bus's rate, in bits a second. A shared bus has 500,000 unless some app states it."""
    configure: bool | None = None
    """The app may choose the rate and the mode. By default, only if it is alone with no bitrate."""


def _numbers(board: Board) -> list[int]:
    return [int(device.name.removeprefix("can")) for device in board.instances("can")]


def _check_bus(board: Board, bus: int) -> None:
    if bus in (numbers := _numbers(board)):
        return
    if numbers:
        fix = f"choose from: {', '.join(map(str, numbers))}"
        raise ValueError(f"{board.name} has no CAN bus {bus}", fix)
    what = f"{board.name} has no CAN bus; its devices are {', '.join(board.device_names)}"
    raise ValueError(what, "choose a board that has one, such as qemu_virt_aarch64")


def _can_make(device: Device, bitrate: int) -> bool:
    """It rounds as services/can/timing.h does, which could not start with any other rate."""
    most_quanta = 1 + HEADER.number("CAN_TSEG1_MAX") + HEADER.number("CAN_TSEG2_MAX")
    clock, tolerance = device.settings["clock_hz"], bitrate // HEADER.number("CAN_RATE_TOLERANCE")
    prescalers = {
        quanta: (clock + bitrate * quanta // 2) // (bitrate * quanta)
        for quanta in range(HEADER.number("CAN_QUANTA_MIN"), most_quanta + 1)
    }
    return any(
        abs(clock // (prescaler * quanta) - bitrate) <= tolerance
        for quanta, prescaler in prescalers.items()
        if 1 <= prescaler <= HEADER.number("CAN_PRESCALER_MAX")
    )


class CanGrant(Grant):
    needs_device = False  # check names the bus that is missing.

    can: Annotated[list[Can], BeforeValidator(tables)] = []
    """Identifiers on a CAN bus, or a list of such tables for several buses."""

    def claims(self) -> Iterator[tuple[Place, str]]:
        for index, table in enumerate(self.can):
            if table.configure:
                yield ("can", index, "configure"), f"the rate and mode of CAN bus {table.bus}"

    def check(self, board: Board) -> Iterator[Problem]:
        for index, table in enumerate(self.can):
            place = ("can", index)
            try:
                _check_bus(board, table.bus)
            except ValueError as error:
                yield Problem((*place, "bus"), *error.args)
                continue
            if table.bus in (other.bus for other in self.can[:index]):
                yield Problem((*place, "bus"), f"bus {table.bus} is granted twice", "join the two")
            if not (table.receive or table.send or table.configure):
                fix = 'add receive or send, such as receive = ["all"]'
                yield Problem(place, "this grants no CAN identifier", fix)
            if table.bitrate and not _can_make(board.devices[f"can{table.bus}"], table.bitrate):
                what = f"the clock of can{table.bus} cannot make {table.bitrate} bits a second"
                yield Problem((*place, "bitrate"), what, "use a usual rate, such as 250_000")

    @classmethod
    def check_file(cls, file: SystemFile, board: Board, folder: Path) -> Iterator[Problem]:
        stated: dict[int, tuple[int, str]] = {}
        for name, app in file.apps.items():
            for index, table in enumerate(cls.of(app).can):
                if table.bitrate:
                    rate, first = stated.setdefault(table.bus, (table.bitrate, name))
                    if rate != table.bitrate:
                        what = f'app "{first}" gives CAN bus {table.bus} the rate {rate}'
                        place = ("apps", name, "can", index, "bitrate")
                        yield Problem(place, what, "a bus has one rate, so state the same or none")

    @classmethod
    def with_options(cls, system: System, options: Namespace) -> System:
        """Notes each bus that is named, with what follows its "="."""
        ends: dict[int, str] = {}
        for text in options.can:
            try:
                if not (found := re.fullmatch(r"([0-9]{1,9})(?:=(dump|socketcan:\S+))?", text)):
                    raise ValueError("write 1, 1=dump or 1=socketcan:INTERFACE")
                _check_bus(system.board, bus := int(found[1]))
                if bus in ends:
                    raise ValueError(f"bus {bus} is named twice")
                if not system.is_script and bus not in tables_by_bus(system):
                    raise ValueError("no app is granted that bus", "add can to one in system.toml")
            except ValueError as error:
                raise UserError(f"--can {text}: {'; '.join(error.args)}") from None
            ends[bus] = found[2] or ""
        return replace(system, attached={**system.attached, "can": list(ends.items())})

    @classmethod
    def for_script(cls, system: System, options: Namespace) -> Self:
        whole = {"receive": ["all"], "send": ["all"]}
        return cls(can=[Can.model_validate({"bus": n, **whole}) for n, _ in system.attached["can"]])


def tables_by_bus(system: System) -> dict[int, list[Can]]:
    granted = [table for app in system.apps for table in CanGrant.of(app.settings).can]
    buses = sorted({table.bus for table in granted})
    return {bus: [table for table in granted if table.bus == bus] for bus in buses}


class Controller(DeviceExtras):
    def check(self, device: Device, board: Board) -> Iterator[Problem]:
        if device.name not in (f"can{bus}" for bus in BUSES):
            yield Problem((), "no grant can name this bus", f"call it can1, up to can{BUSES[-1]}")
        if not (isinstance(clock := device.settings.get("clock_hz"), int) and clock > 0):
            fix = "add settings = { clock_hz = N }; an SJA1000's is half of its crystal's rate"
            yield Problem(("settings",), "the controller's clock is not stated", fix)
        elif not _can_make(device, USUAL_BITRATE):
            what = f"this clock cannot make {USUAL_BITRATE} bits a second, at which a bus starts"
            yield Problem(("settings",), what, "correct clock_hz")


def _join(graph: Graph, ends: dict[str, Domain], name: str) -> tuple[Config, Config]:
    """Two domains, by the name of the structure that each writes and the other only reads."""
    first, second = ends.values()
    configs: list[Config] = [{"channel": channel} for channel in graph.connect(first, second)]
    for role, writer in ends.items():
        region = graph.add_region(f"{name}.{role}", HEADER.structure(f"struct can_{role}").size)
        for config, domain in zip(configs, ends.values(), strict=True):
            config[role] = domain.map(region, writable=domain is writer)
    return configs[0], configs[1]


def _add_virtualiser(graph: Graph, bus: int, granted: list[Can]) -> Domain:
    driver = graph.add_driver(f"can{bus}", DRIVER_CONFIG, Priority.DRIVER)
    driver.config["state"] = graph.private(driver, "state")
    virt = graph.add_domain(f"can{bus}_virt", VIRTUALISER, Priority.VIRTUALISER)
    virt.config = {
        "clock_hz": driver.config["clock_hz"],
        "bitrate": next((table.bitrate for table in granted if table.bitrate), USUAL_BITRATE),
        "state": graph.private(virt, "state", STATE_BYTES_PER_CLIENT * len(granted)),
        "clients": [],
        "client_count": len(granted),
    }
    ends = {"orders": virt, "report": driver}
    virt.config["driver"], driver.config["virt"] = _join(graph, ends, driver.name)
    return virt


def _grant(graph: Graph, virt: Domain, client: Domain, table: Can) -> Config:
    name = f"{client.name}.can{table.bus}"
    near, far = _join(graph, {"requests": client, "news": virt}, name)
    has_it_alone = virt.config["client_count"] == 1 and not table.bitrate
    packed = HEADER.structure("can_grant_t").pack(
        {
            "receive": [rule._asdict() for rule in table.receive],
            "receive_count": len(table.receive),
            "send": [rule._asdict() for rule in table.send],
            "send_count": len(table.send),
            "may_configure": has_it_alone if table.configure is None else table.configure,
        }
    )
    grant = graph.add_region(f"{name}.grant", len(packed), packed)
    virt.config["clients"].append(far | {"grant": virt.map(grant, writable=False)})
    graph.let_attach(client, wake_on(client, near["channel"]))  # which also lets it call
    return near | {"grant": client.map(grant, writable=False)}


@wiring()
def wire(graph: Graph, clients: list[Client]) -> None:
    in_use = tables_by_bus(graph.system)
    virts = {bus: _add_virtualiser(graph, bus, granted) for bus, granted in in_use.items()}
    for grant, client in holders(CanGrant, clients):
        own = {table.bus: _grant(graph, virts[table.bus], client, table) for table in grant.can}
        part = {
            "buses": [own.get(bus, {}) for bus in BUSES],
            "last_bus": max(_numbers(graph.board)),
        }
        add_part(graph, client, "can", HEADER.structure("can_client_config_t"), part)
