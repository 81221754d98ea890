"""What Adafruit's drivers ask for only so that they run on Linux. Blinka would hide our `board`."""

import re

_FOR_LINUX = {"adafruit-blinka", "adafruit-circuitpython-typing"}


def _name_in(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", requirement.partition("==")[0]).lower()


def is_for_linux(requirement: str) -> bool:
    return _name_in(requirement) in _FOR_LINUX


def is_needed(name: str, asked_by: str) -> bool:
    """The drivers import typing_extensions only for annotations, and go on if it is missing."""
    if _name_in(asked_by).startswith("adafruit-") and _name_in(name) == "typing-extensions":
        return False
    return not is_for_linux(name)
