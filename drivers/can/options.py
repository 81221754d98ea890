"""The option that grants a script a CAN bus, and says where an emulated one leads."""

from argparse import ArgumentParser


def add_system_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--can",
        action="append",
        default=[],
        metavar="BUS[=dump|socketcan:NAME]",
        help="grant a CAN bus to a script; also print what it sends, or join it to a real bus",
    )
