"""The option that gives a script a converter."""

from argparse import ArgumentParser


def add_system_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--adc",
        metavar="CHIP[@[BUS:]PLACE]",
        help="give a script a converter for machine.ADC, such as mcp3008@0 or ads1115@0x48",
    )
