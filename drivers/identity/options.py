"""The option that gives an emulated board a serial number."""

import re
from argparse import ArgumentParser, ArgumentTypeError


def _serial_number(text: str) -> str:
    if not re.fullmatch(r"[ -~]{1,63}", text):
        raise ArgumentTypeError(
            f"{text!r} is not a serial number; use 1 to 63 printable characters of ASCII"
        )
    return text


def add_run_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--serial-number",
        type=_serial_number,
        metavar="TEXT",
        help="give the board the number that silicon has in its fuses",
    )
