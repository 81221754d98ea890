"""The tool's own words. They all go to standard error: standard output is the app's."""

import contextlib
import sys


class UserError(Exception):
    """Something that the user can put right. It is shown as it is, with no traceback."""


def say(text: str) -> None:
    emit(f"lionpy: {text}")


def emit(text: str) -> None:
    # The terminal may be raw, or gone.
    with contextlib.suppress(OSError):
        ending = "\r\n" if sys.stderr.isatty() else "\n"
        sys.stderr.write(text.replace("\n", ending) + ending)
        sys.stderr.flush()
