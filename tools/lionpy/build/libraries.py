"""The third-party libraries that an app links beside MicroPython."""

from pathlib import Path
from typing import NamedTuple

from lionpy.build import mbedtls
from lionpy.build.sources import source
from lionpy.places import ROOT


class Library(NamedTuple):
    sources: list[Path]
    flags: list[str]  # for it, and for all code that includes its headers


def _lwip() -> Library:
    top = source("lwip")
    return Library(
        sorted([*top.glob("core/*.c"), *top.glob("core/ipv4/*.c"), top / "netif/ethernet.c"]),
        [f"-isystem{top}/include", f"-I{ROOT}/micropython-port/net"],
    )


def _fatfs() -> Library:
    """MicroPython includes its header even where it is not built."""
    return Library([], ['-DFFCONF_H="lib/oofatfs/ffconf.h"'])


def libraries() -> list[Library]:
    return [_lwip(), _fatfs(), Library(mbedtls.sources(), mbedtls.flags())]
