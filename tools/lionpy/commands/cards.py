"""The parts of `lionpy build` and `lionpy keygen` that are for cards."""

from argparse import Namespace
from pathlib import Path

from lionpy.card.boot_key import add_boot_key, beside
from lionpy.card.writing import CARD_FILE, refuse_hosted, write_card
from lionpy.disk import sparse
from lionpy.messages import UserError, say
from lionpy.places import scratch
from lionpy.system.card_layout import card_settings, for_card
from lionpy.system.model import System
from lionpy.system.system_file import read_system_file


def build_card(system: System, options: Namespace) -> None:
    refuse_hosted(options.kernel, sanitize=options.sanitize)
    system = for_card(system)
    with scratch() as folder:  # So that a failure leaves nothing half written.
        write_card(system, options.boot_key or beside(options.key), folder)
        options.out.mkdir(parents=True, exist_ok=True)
        for path in folder.iterdir():
            (options.out / path.name).unlink(missing_ok=True)  # A board may be running from it.
            sparse.copy(path, options.out / path.name)
    say(f"wrote {options.out / CARD_FILE}")


def give_boot_key(system_file: Path, options: Namespace) -> None:
    """Unless the system has one."""
    if not card_settings(read_system_file(system_file, None)).boot_key:
        add_boot_key(system_file, beside(options.key))
    elif options.boot_only:
        raise UserError(f"{system_file} has a boot key already, and its cards take no other")


def lacks_only_boot_key(system_file: Path) -> bool:
    """As does a project that turned updates on before there were cards."""
    system = read_system_file(system_file, None)
    return bool(system.updates) and not card_settings(system).boot_key
