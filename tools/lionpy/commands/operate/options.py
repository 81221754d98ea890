"""The arguments of `lionpy status`, `logs`, `shell` and `trust`."""

import argparse
from pathlib import Path

from lionpy.commands.arguments import argument

HISTORY_RECORDS = 100
EVERY_RECORD = 2**64 - 1


@argument
def _seconds(text: str) -> int:
    if not (text.isascii() and text.isdigit() and 1 <= int(text) <= 3600):
        raise ValueError("is not a time", "write a number of seconds from 1 to 3600")
    return int(text)


@argument
def _records(text: str) -> int:
    if text != "all" and not (text.isascii() and text.isdigit()):
        raise ValueError("is not a number of records", 'write a number, or "all"')
    return EVERY_RECORD if text == "all" else min(int(text), EVERY_RECORD)


def _add_boards(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    boards = "where each board takes operators; @FILE reads a list, one to a line"
    add("boards", nargs="+", metavar="HOST[:PORT]", help=boards)
    add("--key", type=Path, metavar="FILE", help="default: ~/.config/lionpy/operator.key")
    add("--strict", action="store_true", help="refuse a board whose key is not known yet")
    add("--timeout", type=_seconds, default=20, metavar="S", help="for an answer; default: 20")


def add_status_options(parser: argparse.ArgumentParser) -> None:
    _add_boards(parser)
    parser.add_argument("--all", action="store_true", help="list drivers and services too")
    parser.add_argument("--json", action="store_true", help="print a list, with one object a board")


def add_logs_options(parser: argparse.ArgumentParser) -> None:
    _add_boards(parser)
    add = parser.add_argument
    add("--app", action="append", default=[], metavar="NAME", help="default: all of the system")
    history = f'earlier records to start with, or "all"; default: {HISTORY_RECORDS}'
    add("-n", "--lines", type=_records, default=HISTORY_RECORDS, metavar="N", help=history)
    add("--no-follow", action="store_true", help="end after the earlier records")
    add("--json", action="store_true", help="print each record as an object, on one line")


def add_shell_options(parser: argparse.ArgumentParser) -> None:
    _add_boards(parser)
    parser.add_argument("--app", default="", metavar="NAME", help="if several allow a shell")
    parser.add_argument("--pty", action="store_true", help="make a pty a board, for mpremote")


def add_trust_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("board", nargs="?", metavar="HOST[:PORT]", help="default: list all that are known")
    add("fingerprint", nargs="?", metavar="SHA256:...", help="as the board's console prints it")
    add("--forget", action="store_true", help="take whichever key the board shows next")
