"""A protected call that its server's restart interrupts, which both kernels must treat alike."""

from tests.support.devices import EVK
from tests.support.harness import Run, write_files

DRIVER = """
#include "lib/gpio.h"
#include "lib/pd.h"
void init(void) {}
void notified(microkit_channel channel) { (void)channel; }
microkit_msginfo protected(microkit_channel channel, microkit_msginfo request)
{
    (void)channel;
    PD_REQUIRE(microkit_msginfo_get_label(request) != GPIO_PLAY);
    return microkit_msginfo_new(0, 0);
}
"""
SYSTEM = """
drivers.gpio.source = "stops.c"
apps.main = { source = "app", gpio = { pins = [6] } }
"""
MAIN = """
import machine
try:
    machine.SoftSPI(sck=6).write(b"x")
except OSError as error:
    print("told:", error)
"""


def test_the_caller_is_told_and_the_call_is_not_served_again(kernel, tmp_path):
    files = {"system.toml": SYSTEM, "stops.c": DRIVER, "app/main.py": MAIN}
    with Run("run", write_files(tmp_path, files), *kernel, *EVK) as run:
        run.console.expect("told: .*driver was restarted in the middle of a signal")
