"""The arguments of `lionpy keygen` and `lionpy deploy`."""

import argparse
from pathlib import Path


def add_keygen_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("target", type=Path, metavar="FOLDER", help="whose system.toml gets the public key")
    add(
        "--operator",
        dest="function",
        action="store_const",
        const="lionpy.commands.operate.keygen:keygen",
        default=parser.get_default("function"),
        help="turn on status, logs and shell instead, with ~/.config/lionpy/operator.key",
    )
    add("--boot-only", action="store_true", help="make only the key that signs images for cards")
    add("--key", type=Path, metavar="FILE", help="default: a new file in ~/.config/lionpy/keys")
    add("--replace", action="store_true", help="make a new key, and an update that installs it")
    add("--old-key", type=Path, metavar="FILE", help="with --replace; default: the one kept")
    add("--out", type=Path, metavar="FILE", help="for that update; default: beside the new key")


def add_deploy_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("target", type=Path, metavar="TARGET", help="a system's folder, or a file from --out")
    boards = "where each board takes updates; @FILE reads a list, one to a line"
    add("boards", nargs="*", metavar="HOST[:PORT]", help=boards)
    add("--image", action="store_true", help="send the whole system, to boards that have a card")
    add("--app", action="append", default=[], metavar="NAME", help="default: all that are updated")
    add("--key", type=Path, metavar="FILE", help="default: the one that `lionpy keygen` kept")
    add("--boot-key", type=Path, metavar="FILE", help="with --image; default: beside --key")
    add("--out", type=Path, metavar="FILE", help="write the signed update, to send later")
    add("--version", type=int, metavar="N", help="default: the milliseconds since 1970")
    add("--anyway", action="store_true", help="even if system.toml or native code has changed")
    add("--watch", action="store_true", help="deploy again whenever a file is saved")
    add("--board", metavar="NAME", help="the kind of board; default: the system file's")
