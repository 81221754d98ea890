"""What the models of chips sense, from the text that `lionpy set` is given."""

import math
import re

from lionpy.messages import UserError

FIRST_VALUES = {"tmp105": "21", "ds3231": "21", "holds-clock": "65535"}


def number_of(text: str, least: float, most: float, unit: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not least <= value <= most:
        raise UserError(f'"{text}" is not a number of {unit} from {least} to {most}')
    return value


def celsius_of(text: str) -> float:
    return number_of(text, -128, 127.9375, "degrees Celsius")


def stand_in_input(model: str, name: str, text: str) -> bytes:
    """As the models in models/ read it."""
    if model == "ds3231":
        return round(celsius_of(text) * 256).to_bytes(2, "little", signed=True)
    if model == "holds-clock":
        return round(number_of(text, 0, 65535, "milliseconds")).to_bytes(2, "little")
    if model != "pn532":
        raise UserError(f"{name} senses nothing")
    digits = "" if text == "none" else text.replace(":", "")
    if not re.fullmatch(r"[0-9a-fA-F]*", digits) or len(digits) not in (0, 8, 14, 20):
        raise UserError(f'"{text}" is not a card: write 4, 7 or 10 bytes in hexadecimal, or none')
    return bytes([len(digits) // 2]) + bytes.fromhex(digits)
