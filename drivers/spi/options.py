"""The option that puts chips on an emulated board's SPI buses."""

from argparse import ArgumentParser


def add_system_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--spi",
        action="append",
        default=[],
        metavar="MODEL@[BUS:]SELECT",
        help="attach a model of a chip, such as mcp3008@0, and grant its select to a script",
    )
