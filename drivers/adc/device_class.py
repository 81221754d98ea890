"""Analogue inputs: a converter on an SPI or I2C bus, which the app's own library drives.

The class has no driver. The grant of each bus includes the converter's select or address.
"""

import re
from argparse import Namespace
from collections.abc import Iterator
from typing import Self

from pydantic import ValidationError

from lionpy.headers import Header
from lionpy.messages import UserError
from lionpy.system.board import Board
from lionpy.system.grant import Grant
from lionpy.system.model import System
from lionpy.system.problems import Place, Problem
from lionpy.wiring.apps import Client, add_part
from lionpy.wiring.graph import Graph
from lionpy.wiring.steps import holders, wiring

from ..i2c import chips as i2c
from ..spi import chips as spi
from .converter import KINDS, Converter

CLIENT_CONFIG = Header("runtime/adc_config.h").structure("adc_client_config_t")
PLACE_KEYS = {"spi": "select", "i2c": "address"}


def _parse_option(text: str) -> Converter:
    match = re.fullmatch(
        r"(\w+)(?:@(?:([0-9]):)?(0[xX][0-9a-fA-F]{1,2}|0|[1-9][0-9]?))?"
        r"(?:,reference=([0-9]+\.?[0-9]*))?",
        text,
    )
    if not match or match[1] not in KINDS:
        fix = f"write CHIP[@PLACE][,reference=VOLTS] with one of: {', '.join(KINDS)}"
        raise UserError(f"--adc {text}: is not a converter; {fix}")
    keys = {
        "chip": match[1],
        "bus": match[2] and int(match[2]),
        PLACE_KEYS[KINDS[match[1]].bus]: match[3] and int(match[3], 0),
        "reference": match[4] and float(match[4]),
    }
    try:
        return Converter.model_validate(
            {k: value for k, value in keys.items() if value is not None}
        )
    except ValidationError:
        fix = "an address is from 0x48 to 0x4b, and a reference from 0.25 to 5.5 volts"
        raise UserError(f"--adc {text}: {fix}") from None


class ConverterGrant(Grant):
    needs_device = False

    adc: Converter | None = None
    """The converter behind machine.ADC. The app is also granted its select or its address."""

    def check(self, board: Board) -> Iterator[Problem]:
        if not (adc := self.adc):
            return
        key = PLACE_KEYS[adc.kind.bus]
        for other in adc.model_fields_set & set(PLACE_KEYS.values()) - {key}:
            what = f"{adc.chip} is on {adc.kind.bus.upper()}, so it has no {other}"
            yield Problem(("adc", other), what, f"give its {key}")
        try:
            if adc.kind.bus == "spi":
                spi.check_select(board, adc.bus, adc.place)
            else:
                i2c.check_bus(board, adc.bus)
        except ValueError as error:
            yield Problem(("adc",), *error.args)

    def claims(self) -> Iterator[tuple[Place, str]]:
        """In the buses' own words, so that a clash is reported at this key."""
        if self.adc and self.adc.kind.bus == "spi":
            yield ("adc",), spi.claim(self.adc.bus, self.adc.place)
        elif self.adc:
            yield ("adc",), i2c.claim(self.adc.bus, self.adc.place)

    @classmethod
    def with_options(cls, system: System, options: Namespace) -> System:
        if options.adc and not system.is_script:
            raise UserError('--adc is for a script; in system.toml, write adc = { chip = "..." }')
        return system

    @classmethod
    def for_script(cls, system: System, options: Namespace) -> Self:
        grant = cls(adc=_parse_option(options.adc) if options.adc else None)
        for _, what, fix in grant.check(system.board):
            raise UserError(f"--adc {options.adc}: {what}; {fix}")
        if adc := grant.adc:
            try:
                for chip in system.attached.get(adc.kind.bus, []):
                    if adc.kind.bus == "spi":
                        adc.check_beside(chip.model.name, chip.bus, chip.select)
                    else:
                        adc.check_beside(chip.model, chip.bus, chip.address)
            except ValueError as error:
                fix = f"move one of them; the converter's place follows an @: {adc.chip}@PLACE"
                raise UserError(f"--adc {options.adc}: {error.args[0]}; {fix}") from None
        return grant


@wiring()
def wire(graph: Graph, clients: list[Client]) -> None:
    for grant, client in holders(ConverterGrant, clients):
        assert grant.adc
        values = {
            "chip": grant.adc.chip.encode(),
            "bus": grant.adc.bus,
            "place": grant.adc.place,
            "channel_count": grant.adc.kind.channels,
            "reference_uv": round(grant.adc.reference * 1e6),
        }
        add_part(graph, client, "adc", CLIENT_CONFIG, values)
