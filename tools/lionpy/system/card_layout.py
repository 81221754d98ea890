"""Which partitions a system needs on a disk, and where its grants lie on a card."""

import hashlib
import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from lionpy.messages import UserError
from lionpy.system.card import BOOT_PARTITION, IMAGES_PARTITION, CardLayout, CardSettings
from lionpy.system.model import System
from lionpy.system.problems import Problem
from lionpy.system.schema import Disk
from lionpy.system.update_checks import updated_apps
from lionpy.system.updates import UPDATER
from lionpy.system.values import MIB, format_size

CARD_DEVICE = 1
USUAL_BYTES = 64 * MIB
_READERS = "read-only apps"  # Those that name no partition share one.


class Need(NamedTuple):
    """A partition to make."""

    name: str
    bytes: int
    grants: list[Disk]


def card_settings(system: System) -> CardSettings:
    return system.file.card if system.file else CardSettings()


def whole_mibs(size: int) -> int:
    return size + -size % MIB


def bytes_for_updates(system: System, slots_each: int = 3) -> int:
    """No less than blocks_for() in services/update/slots.h wants, and a whole number of MiB."""
    assert system.updates
    count = len(updated_apps(system.updates, {app.name: app.settings for app in system.apps}))
    banks = 2 if system.card else 1
    return (banks * slots_each * count * system.updates.size // MIB + 2) * MIB


def grants_on(system: System, device: int) -> Iterator[tuple[str, Disk]]:
    """Each with its owner's name. The updater's is among them."""
    for app in system.apps:
        yield from ((app.name, disk) for disk in app.settings.disk if disk.device == device)
    if system.updates and system.updates.disk.device == device:
        yield UPDATER, Disk(**dict(system.updates.disk))


def has_layout(system: System, device: int) -> bool:
    """Whether the system says what that disk must be like."""
    grants = grants_on(system, device)
    return any(owner == UPDATER or isinstance(disk.partition, int) for owner, disk in grants)


def _holder(owner: str, disk: Disk) -> str:
    return _READERS if disk.readonly else owner


def partition_of(system: System, owner: str, disk: Disk) -> int | str:
    """The one that the grant names, or that it has been given on a card."""
    if system.card and disk.device == CARD_DEVICE and isinstance(disk.partition, str):
        return system.card.placed[_holder(owner, disk)]
    return disk.partition


def _size(system: System, owner: str, given: int | None) -> int:
    if owner != UPDATER:
        return whole_mibs(given or USUAL_BYTES)
    least, usual = bytes_for_updates(system, 2), bytes_for_updates(system)
    if given and given < least:
        what = f"the partition for updates needs {format_size(least)}"
        raise system.refusal(Problem(("card", "partitions"), what, "raise its size"))
    # On a card, a later image may have more apps, and cannot change the size.
    roomy = max(USUAL_BYTES, 1 << (usual - 1).bit_length())
    return whole_mibs(given or (roomy if system.card else usual))


def needs_of(system: System, device: int) -> dict[int, Need]:
    """By number. Off a card, a grant that gives no number needs none."""
    sizes = card_settings(system).partitions if device == CARD_DEVICE else {}
    needs: dict[int, Need] = {}
    for owner, disk in grants_on(system, device):
        if isinstance(number := partition_of(system, owner, disk), int):
            need = Need(owner, _size(system, owner, sizes.get(number)), [])
            needs.setdefault(number, need).grants.append(disk)
    spare = {number: Need("spare", whole_mibs(size), []) for number, size in sizes.items()}
    return dict(sorted((spare | needs).items()))


def _placed(system: System) -> dict[str, int]:
    grants = list(grants_on(system, CARD_DEVICE))
    named = {disk.partition for _, disk in grants}
    own = {BOOT_PARTITION, IMAGES_PARTITION}
    for number in sorted(own & (named | card_settings(system).partitions.keys())):
        raise UserError(f"partition {number} of a card is for booting; choose another number")
    free = (number for number in itertools.count(1) if number not in named | own)
    holders = [_holder(owner, disk) for owner, disk in grants if isinstance(disk.partition, str)]
    return dict(zip(dict.fromkeys(holders), free, strict=False))


def for_card(system: System) -> System:
    """The same system, as it is when it boots from a card."""
    board, settings = system.board, card_settings(system)
    if not board.card or board.card.unsupported:
        reason = board.card.unsupported if board.card else "its file has no [card] table"
        raise UserError(f"lionpy cannot make a card for {board.name}: {reason}")
    if not board.arch.target.startswith("aarch64"):
        raise UserError(f"lionpy cannot make a card for {board.name}: cards are for AArch64")
    layout = CardLayout(whole_mibs(settings.slot), settings.tries, {}, _placed(system), b"")
    needs = needs_of(replace(system, card=layout), CARD_DEVICE)
    sizes = {number: need.bytes for number, need in needs.items()}
    updaters = [number for number, need in needs.items() if need.name == UPDATER]
    device = system.updates.disk.device if system.updates else 0
    # The updater makes do with the size that it finds, so an image may have more apps.
    others = [(number, size) for number, size in sizes.items() if number not in updaters]
    agreed = board.name, settings.boot_key, layout.slot_bytes, others, updaters, device
    digest = hashlib.sha256(ascii(agreed).encode()).digest()
    return replace(system, card=layout._replace(partitions=sizes, digest=digest))
