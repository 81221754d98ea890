"""Boots tests/drivers/apps/probe. It is in C, so a further processor needs no interpreter."""

import contextlib

from tests.support.harness import ROOT, Run, write_files
from tests.support.kernels import options_for, prepare_c_app

SOURCE = ROOT / "tests/drivers/apps/probe"
SYSTEM = f"""
[apps.probe]
source = "{SOURCE}"
language = "c"
console = true
restart = "on-failure"
"""


class Probe(Run):
    def ask(self, command, number=0):
        self.type(f"{command} {number}\n")
        return self.console.expect("(.*?)\n")[1].decode()


@contextlib.contextmanager
def boot_probe(folder, kernel, board, grants="", *, top="", options=()):
    """`top` is for keys at the top of the system file."""
    options = [*options_for(kernel, board), *options]
    prepare_c_app(kernel[1], board.name, SOURCE)
    write_files(folder, {"system.toml": top + SYSTEM + grants})
    with Probe("run", folder, *options) as probe:
        probe.console.expect("ready\n")
        yield probe
