"""The arguments of `lionpy publish`."""

import argparse
import re
from decimal import Decimal
from pathlib import Path

from lionpy.commands.arguments import argument


def parse_share(text: str) -> Decimal:
    """In per cent."""
    if not re.fullmatch(r"[0-9]{1,3}(\.[0-9]{1,2})?%", text) or Decimal(text[:-1]) > 100:
        raise ValueError("is not a share of the fleet", "write one from 0% to 100%, such as 2.5%")
    return Decimal(text[:-1])


def add_publish_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    target = "a system's folder, or a signed update; without it, --share changes what is there"
    add("target", type=Path, nargs="?", metavar="TARGET", help=target)
    add("--out", type=Path, required=True, metavar="DIR", help="the folder that is served")
    share = "of the boards that are to take it, such as 10%%; default: all"
    add("--share", type=argument(parse_share), metavar="N%", help=share)
    add("--image", action="store_true", help="the whole image, and not the apps' files")
    add("--app", action="append", default=[], metavar="NAME", help="default: all that are updated")
    add("--key", type=Path, metavar="FILE", help="default: the one that `lionpy keygen` kept")
    add("--boot-key", type=Path, metavar="FILE", help="for --image; default: the one beside --key")
    add("--version", type=int, metavar="N", help="default: the milliseconds since 1970")
    add("--anyway", action="store_true", help="even if system.toml or native code has changed")
    add("--board", metavar="NAME", help="the kind of board; default: the system file's")
