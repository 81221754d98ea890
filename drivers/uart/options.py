"""The option that leads an emulated board's serial ports to the host."""

from argparse import ArgumentParser


def add_system_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--uart",
        action="append",
        default=[],
        metavar="PORT[=END]",
        help="lead a serial port to pty, tcp:PORT, tcp:HOST:PORT, loopback or an adapter such as"
        " /dev/ttyUSB0, and grant it to a script",
    )
