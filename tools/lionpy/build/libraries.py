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
    """Its core/timeouts.c is part of micropython-port/net/timers.c."""
    top = source("lwip")
    patterns = ["core/*.c", "core/ipv[46]/*.c", "apps/mdns/*.c", "netif/ethernet.c"]
    sources = {path for pattern in patterns for path in top.glob(pattern)}
    return Library(
        sorted(sources - {top / "core/timeouts.c"}),
        [f"-isystem{top}/include", f"-I{ROOT}/micropython-port/net"],
    )


def _fatfs() -> Library:
    """Its main file is part of micropython-port/storage/fat_library.c."""
    unicode_tables = source("micropython") / "lib/oofatfs/ffunicode.c"
    return Library([unicode_tables], ['-DFFCONF_H="micropython-port/storage/ffconf.h"'])


def _littlefs() -> Library:
    top = source("micropython") / "lib/littlefs"
    unwanted = ["MALLOC", "DEBUG", "WARN", "ERROR", "ASSERT"]
    return Library(
        sorted(top.glob("lfs*.c")),
        [f"-DLFS{version}_NO_{each}" for version in (1, 2) for each in unwanted],
    )


def _llhttp() -> Library:
    top = source("llhttp")
    return Library(sorted(top.glob("src/*.c")), [f"-isystem{top}/include"])


def libraries() -> list[Library]:
    return [_lwip(), _fatfs(), _littlefs(), Library(mbedtls.sources(), mbedtls.flags()), _llhttp()]
