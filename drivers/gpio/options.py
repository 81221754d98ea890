"""The option that puts chips on an emulated board's pins."""

from argparse import ArgumentParser


def add_system_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--pin",
        action="append",
        default=[],
        metavar="MODEL@PIN",
        help="attach a model of a chip to pins, such as ds18b20@4 or ds3231@5:4:0x68",
    )
