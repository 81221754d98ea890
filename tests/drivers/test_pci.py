"""A bus's driver gives each card to its own driver, or says what is wrong with it."""

import pytest

from lionpy.messages import UserError
from lionpy.system.board_file import BOARDS, load_board
from tests.support.harness import write_files
from tests.support.probe import boot_probe

# A class whose driver tries QEMU's `edu` card, with values from that card's specification.
TRIAL = {
    "drivers/trial/device_class.py": """
from pathlib import Path
from lionpy.headers import Header
from lionpy.wiring.steps import wiring

@wiring()
def wire(graph, clients):
    config = Header(Path(__file__).with_name("config.h")).structure("trial_driver_config_t")
    for device in graph.board.instances("trial"):
        driver = graph.add_driver(device.name, config, 240)
        driver.config["has_run"] = graph.private(driver, "state")["start"]
""",
    "drivers/trial/config.h": """
#include "lib/pci_config.h"
typedef struct { device_t device; pci_card_t pci; bool *has_run; } trial_driver_config_t;
""",
    "drivers/trial/edu.c": """
#include "drivers/registers.h"
#include "drivers/trial/config.h"
#include "lib/pci.h"

static const trial_driver_config_t *const config = PD_CONFIG;

void init(void)
{
    pci_prepare(&config->pci);
    if (!*config->has_run) {
        *config->has_run = true;
        write_register(0x04, 0x12345678);
        pd_exit(0);
    }
    PD_REQUIRE(read_register(0x00) == 0x010000ed && read_register(0x04) == ~0x12345678U);
    write_register(0x60, 1);
}

void notified(microkit_channel channel)
{
    if (channel == config->device.irq) {
        pd_notice("the card kept its state and has interrupted");
    }
}
""",
}
EDU = 'id = "1234:11e8", bars = ["memory:0x100000"]'


def card(number, keys, qemu=""):
    model = f'qemu = ["-device", "{qemu}"]' if qemu else ""
    return f'[devices.trial{number}]\ndriver = "edu"\ncard = {{ {keys} }}\n{model}\n'


def write_board(folder, name, cards):
    """Ours, with these in the place of its own cards."""
    tables = (BOARDS / f"{name}.toml").read_text().split("\n[")
    kept = "\n[".join(table for table in tables if "\ncard" not in table)
    return write_files(folder, TRIAL | {f"boards/{name}.toml": f"{kept}\n{cards}"})


def test_a_card_outlasts_its_drivers_restart_and_a_wrong_one_is_reported(kernel, driver, tmp_path):
    quiet = 'interrupt_pin = "none"'
    cards = [
        card(1, f"slot = 13, {EDU}", "edu,addr=d"),
        card(2, f"slot = 12, {EDU}, {quiet}"),
        card(3, f"slot = 3, {EDU}, {quiet}", "pci-testdev,addr=3"),
        card(4, f'slot = 4, id = "1234:11e8", bars = ["memory:4096"], {quiet}', "edu,addr=4"),
        card(5, f'slot = 5, {EDU}, interrupt_pin = "B"', "edu,addr=5"),
        card(
            6,
            f'slot = 6, id = "10e8:8406", bars = ["io:128"], {quiet}',
            "kvaser_pci,addr=6,canbus=b",
        ),
    ]
    cards[5] = cards[5].replace("qemu = [", 'qemu = ["-object", "can-bus,id=b", ')
    write_board(tmp_path, driver.board.name, "".join(cards))
    with boot_probe(tmp_path, kernel, driver.board) as run:
        for report in (
            "the card kept its state and has interrupted",
            "trial2 should be the card 1234:11e8 in PCI slot 12, but that slot is empty",
            "trial3 .* slot 3, but that slot holds 1b36:0005",
            "trial4 .* wrong kind or size for its BAR 0",
            "trial5 .* its interrupt pin is not the one",
            "trial6 .* wrong kind or size for its BAR 1",
        ):
            run.messages.find(report)


@pytest.mark.parametrize(
    ("cards", "refusal"),
    [
        (card(1, f"slot = 1, {EDU}") + card(2, f"slot = 1, {EDU}"), "slot 1 already holds trial1"),
        (card(1, f"slot = 1, {EDU}") + card(2, f"slot = 5, {EDU}"), "36 is already that of trial1"),
        (card(1, f"slot = 1, {EDU}") + "irq = 99", "lionpy chooses the irq of a card"),
        (card(1, 'slot = 1, id = "edu", bars = []'), "names no card"),
        (card(1, 'slot = 1, id = "1234:11e8", bars = ["io:12"]'), "a size that no BAR has"),
        (card(1, 'slot = 1, id = "1234:11e8", bars = ["io:0x10000"]'), "io window is full"),
    ],
    ids=["slot", "line", "irq", "id", "size", "window"],
)
def test_a_wrong_card_in_a_boards_file_is_refused(tmp_path, cards, refusal):
    write_board(tmp_path, "qemu_virt_aarch64", cards)
    with pytest.raises(UserError, match=refusal):
        load_board("qemu_virt_aarch64", tmp_path)
