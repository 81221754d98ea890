"""Disks: for each one in use, a driver, and a virtualiser that shares its partitions out."""

from collections.abc import Iterator
from pathlib import Path

from lionpy.headers import Header
from lionpy.system.board import Board, Device, DeviceExtras
from lionpy.system.board_file import board_names
from lionpy.system.card import IMAGES_PARTITION
from lionpy.system.card_layout import CARD_DEVICE, partition_of
from lionpy.system.grant import Grant
from lionpy.system.problems import Place, Problem, nearest
from lionpy.system.program import service
from lionpy.system.schema import Disk, SystemFile
from lionpy.system.updates import UPDATER
from lionpy.system.values import KIB
from lionpy.wiring.apps import APP_HEADER, Client
from lionpy.wiring.file_servers import mount_config
from lionpy.wiring.graph import Graph
from lionpy.wiring.parts import PAGE_BYTES, Config, Domain, Priority
from lionpy.wiring.steps import Order, wiring

from ..gpio.device_class import grant_pins
from ..soc.pins import NamedPin
from ..soc.set_up import SetUp

SERVICE = Header("services/block/config.h")
QUEUE = Header("lib/block_queue.h")
REQUESTS, RESPONSES = (QUEUE.structure(f"struct block_{r}_ring") for r in ("request", "response"))
CLIENT_DEPTH = SERVICE.number("BLOCK_CLIENT_DEPTH")
PARTITIONS = {
    "whole": SERVICE.number("PARTITION_WHOLE_DISK"),
    "auto": SERVICE.number("PARTITION_AUTO"),
}
FORMATS = APP_HEADER.enum("app_format_t", "APP_FORMAT_")
RAM_DISK = APP_HEADER.number("APP_RAM_DISK")
RING_BYTES = 12 * KIB
TABLE_BYTES = 16 * KIB
UPDATER_BUFFER_BYTES = 256 * KIB
DRIVER_CONFIG = Header("drivers/block/config.h").structure("block_driver_config_t")
VIRTUALISER = service("services/block/virt.c", SERVICE.structure("block_virt_config_t"))


class Slot(DeviceExtras):
    power_pin: NamedPin | None = None
    """The pin, among its pads, that switches an SD card's power on when high."""

    def check(self, device: Device, board: Board) -> Iterator[Problem]:
        if self.power_pin is None:
            return
        if self.power_pin not in SetUp.of(device).pads:
            yield Problem(("power_pin",), "the pin is not among the slot's pads", "add it to them")
        if "gpio" not in board.devices:
            yield Problem(("power_pin",), "no driver can move the pin", "add [devices.gpio]")


def _device_name(number: int) -> str:
    return f"block{number}"


def _may_overlap(first: Disk, second: Disk) -> bool:
    numbered = isinstance(first.partition, int) and isinstance(second.partition, int)
    return first.device == second.device and not (numbered and first.partition != second.partition)


def _check_disk(place: Place, disk: Disk, board: Board, folder: Path) -> Iterator[Problem]:
    if disk.contents is not None and not (folder / disk.contents).is_dir():
        what = f'there is no folder "{disk.contents}" to fill the disk from'
        yield Problem((*place, "contents"), what, "give its path from this file")
    if _device_name(disk.device) not in board.devices:
        what = f"{board.name} has no disk {disk.device}"
        yield Problem((*place, "device"), what, "count its disks from 1")
    if disk.format and (disk.readonly or not disk.mount):
        what = "format is for a disk that is mounted for writing"
        yield Problem((*place, "format"), what, "remove it, or give a writable mount")


class DiskGrant(Grant):
    """Its key, `disk`, is in the system model, since mounts and updates are built on it."""

    @classmethod
    def check_file(cls, file: SystemFile, board: Board, folder: Path) -> Iterator[Problem]:
        granted: list[tuple[str, Disk]] = []
        boards = board_names(board.project)
        for name, app in file.apps.items():
            for index, disk in enumerate(app.disk):
                place = ("apps", name, "disk", index)
                for unknown in set(disk.boards or []) - set(boards):
                    what = f'there is no board "{unknown}"'
                    yield Problem((*place, "boards"), what, nearest(unknown, boards))
                if not disk.is_for(board.name):
                    continue
                yield from _check_disk(place, disk, board, folder)
                for other, held in granted:
                    if _may_overlap(disk, held) and not (disk.readonly and held.readonly):
                        what = f'app "{name}" could reach the blocks of app "{other}"'
                        fix = "give each its own partition by number, or make both readonly"
                        yield Problem(place, what, fix)
                granted.append((name, disk))


def _connection(
    graph: Graph, name: str, client: Domain, server: Domain, capacity: int
) -> tuple[Config, Config]:
    requests = graph.add_region(f"{name}.requests", REQUESTS.size_with(capacity))
    responses = graph.add_region(f"{name}.responses", RESPONSES.size_with(capacity))
    info = graph.add_region(f"{name}.info", PAGE_BYTES)

    def end(domain: Domain, channel: int) -> Config:
        return {
            "requests": domain.map(requests, writable=True),
            "responses": domain.map(responses, writable=True),
            "info": domain.map(info, writable=domain is server),
            "capacity": capacity,
            "channel": channel,
        }

    client_channel, server_channel = graph.connect(client, server)
    return end(client, client_channel), end(server, server_channel)


def _add_virtualiser(graph: Graph, number: int, client_count: int) -> Domain:
    driver = graph.add_driver(_device_name(number), DRIVER_CONFIG, Priority.DRIVER)
    ring = graph.hardware.add_descriptor_region(f"{driver.name}.ring", RING_BYTES)
    driver.config["dma"] = driver.dma_region(ring, writable=True)
    driver.config["state"] = graph.private(driver, "state")
    if (pin := Slot.of(graph.board.devices[_device_name(number)]).power_pin) is not None:
        driver.config["power_pin"] = pin
        driver.config["gpio"], _ = grant_pins(graph, driver, [pin])
    name = f"{_device_name(number)}_virt"
    virt = graph.add_domain(name, VIRTUALISER, Priority.VIRTUALISER)
    virt.config = {
        "table": virt.dma_region(
            graph.hardware.add_dma_region(f"{name}.table", TABLE_BYTES), writable=False
        ),
        "state": graph.private(virt, "state", PAGE_BYTES + client_count * 2 * KIB),
        "clients": [],
        "client_count": client_count,
    }
    room_for_all = CLIENT_DEPTH << (client_count - 1).bit_length()
    virt.config["driver"], driver.config["virt"] = _connection(
        graph, driver.name, virt, driver, room_for_all
    )
    return virt


def _grant(graph: Graph, virt: Domain, client: Domain, index: int, disk: Disk) -> Config:
    name = f"{client.name}.disk{index}"
    cache = graph.hardware.add_dma_region(f"{name}.cache", disk.cache)
    to_virt, from_client = _connection(graph, name, client, virt, CLIENT_DEPTH)
    partition = partition_of(graph.system, client.name, disk)
    virt.config["clients"].append(
        {
            "connection": from_client,
            "data": virt.dma_region(cache, writable=False),
            "partition": PARTITIONS.get(str(partition), partition),
            "read_only": disk.readonly,
        }
    )
    return {
        "connection": to_virt,
        "data": client.region(cache, writable=True) | {"bytes": disk.cache},
        "mount": mount_config(disk),
        "format_if_blank": FORMATS[disk.format or "none"],
    }


def _grant_updater(
    graph: Graph, virts: dict[int, Domain], index: int, device: int, partition: int | str
) -> Config:
    disk = Disk(device=device, partition=partition, cache=UPDATER_BUFFER_BYTES)
    grant = _grant(graph, virts[device], graph.named(UPDATER), index, disk)
    return {"queues": grant["connection"], "buffer": grant["data"]}


@wiring(Order.UPDATER + 10)
def wire(graph: Graph, clients: list[Client]) -> None:
    numbers = [disk.device for app, _ in clients for disk in app.settings.disk]
    updates = graph.system.updates
    numbers += [updates.disk.device] if updates else []
    numbers += [CARD_DEVICE] if updates and graph.system.card else []
    virts = {n: _add_virtualiser(graph, n, numbers.count(n)) for n in sorted(set(numbers))}
    for app, client in clients:
        disks: list[Config] = [{} for _ in range(RAM_DISK + 1)]
        for index, disk in enumerate(app.settings.disk):
            disks[index] = _grant(graph, virts[disk.device], client, index, disk)
            graph.let_attach(client, disks[index]["connection"]["channel"])
        if "/" not in app.settings.mount_points():
            memory = graph.private(client, "ramdisk", app.settings.ramdisk)
            disks[RAM_DISK] = {"data": memory, "mount": {"path": b"/"}}
        client.config["disks"] = disks
    if updates:
        config = graph.named(UPDATER).config
        config["partition"] = _grant_updater(graph, virts, 0, **dict(updates.disk))
        if graph.system.card:
            images = _grant_updater(graph, virts, 1, CARD_DEVICE, IMAGES_PARTITION)
            config["card"]["partition"] = images
