"""The inputs of a model of a converter, for `lionpy set`. Each is a word of microvolts."""

import math

from lionpy.messages import UserError
from lionpy.run.qtest import Qtest

from .converter import KINDS

VOLTS_MAX = 10
INPUT_BYTES = 4


def input_name(chip: str, given: str) -> str:
    """MODEL@PLACE.CHANNEL, for the chip MODEL@PLACE. A name with no channel means channel 0."""
    count = KINDS[chip.partition("@")[0]].channels
    channel = given.partition(".")[2] if "." in given else "0"
    if channel not in map(str, range(count)):
        raise UserError(f'{chip} has no channel "{channel}"; it has 0 to {count - 1}')
    return f"{chip}.{channel}"


def set_voltage(bus: Qtest, inputs_address: int, name: str, text: str) -> None:
    """`name` is from input_name."""
    try:
        volts = float(text)
    except ValueError:
        volts = math.nan
    if not -VOLTS_MAX <= volts <= VOLTS_MAX:
        raise UserError(f'"{text}" is not a number of volts from -{VOLTS_MAX} to {VOLTS_MAX}')
    address = inputs_address + INPUT_BYTES * int(name.partition(".")[2])
    bus.ask(f"writel {address} {round(volts * 1e6) % 2**32}")
