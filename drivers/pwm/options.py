"""The option that grants a PWM output to a script."""

from argparse import ArgumentParser


def add_system_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--pwm",
        action="append",
        default=[],
        metavar="PIN",
        help="grant a script the PWM output of this pin; on a virt board it has them all",
    )
