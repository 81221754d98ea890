"""The system's packages that lionpy needs, as packages.txt lists them."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple


class Package(NamedTuple):
    name: str
    needed_by: str
    signs: list[str]

    @property
    def is_required(self) -> bool:
        return self.needed_by == "always"

    def find(self) -> str | None:
        paths = (sign if os.path.isabs(sign) else shutil.which(sign) for sign in self.signs)
        return next((path for path in paths if path and os.path.isfile(path)), None)


def packages() -> list[Package]:
    lines = Path(__file__).with_name("packages.txt").read_text().splitlines()
    rows = [line.split() for line in lines if line and not line.startswith("#")]
    return [Package(name, needed_by, signs) for name, needed_by, *signs in rows]


def missing_packages() -> list[str]:
    return [each.name for each in packages() if each.is_required and not each.find()]


def install_command(names: Iterable[str]) -> str:
    return f"{'sudo ' if os.geteuid() else ''}apt-get install {' '.join(dict.fromkeys(names))}"
