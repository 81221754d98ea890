"""Reads the same .system file that the Microkit tool reads."""

import xml.etree.ElementTree as ET
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple


class Region(NamedTuple):
    size: int
    physical_address: int | None
    prefill: Path | None


class Mapping(NamedTuple):
    region: str
    address: int
    writable: bool


class Irq(NamedTuple):
    number: int
    channel: int
    edge: bool


class Domain(NamedTuple):
    name: str
    programs: dict[int, Path]  # its own, and by their addresses any that may take its place
    priority: int
    parent: str | None
    child_id: int
    mappings: list[Mapping]
    irqs: list[Irq]


class End(NamedTuple):
    domain: str
    channel: int
    may_notify: bool
    may_call: bool


class Description(NamedTuple):
    regions: dict[str, Region]
    domains: list[Domain]
    channels: list[list[End]]


def _number(element: ET.Element, name: str) -> int:
    return int(element.get(name, "0"), 0)


def _programs(domain: ET.Element, folder: Path) -> dict[int, Path]:
    """An executable region is named after the file of its program, with a suffix added."""
    return {0: folder / domain.findall("program_image")[0].attrib["path"]} | {
        _number(each, "vaddr"): folder / Path(each.attrib["mr"]).stem
        for each in domain.findall("map[@perms='rx']")
    }


def _domains(parent: ET.Element, folder: Path) -> Iterator[Domain]:
    for element in parent.findall("protection_domain"):
        yield Domain(
            name=element.attrib["name"],
            programs=_programs(element, folder),
            priority=_number(element, "priority"),
            parent=parent.get("name"),
            child_id=_number(element, "id"),
            mappings=[
                Mapping(each.attrib["mr"], _number(each, "vaddr"), "w" in each.get("perms", "rw"))
                for each in element.findall("map")
            ],
            irqs=[
                Irq(_number(each, "irq"), _number(each, "id"), each.get("trigger") == "edge")
                for each in element.findall("irq")
            ],
        )
        yield from _domains(element, folder)


def _region(element: ET.Element, folder: Path) -> Region:
    return Region(
        _number(element, "size"),
        _number(element, "phys_addr") if "phys_addr" in element.attrib else None,
        folder / element.attrib["prefill_path"] if "prefill_path" in element.attrib else None,
    )


def _end(element: ET.Element) -> End:
    return End(
        element.attrib["pd"],
        _number(element, "id"),
        may_notify=element.get("notify", "true") == "true",
        may_call=element.get("pp", "false") == "true",
    )


def read_description(path: Path) -> Description:
    """Files that it names are taken to be beside it."""
    root = ET.parse(path).getroot()
    return Description(
        {each.attrib["name"]: _region(each, path.parent) for each in root.findall("memory_region")},
        list(_domains(root, path.parent)),
        [[_end(end) for end in channel] for channel in root.findall("channel")],
    )
