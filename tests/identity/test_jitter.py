"""Entropy on a board with no device for it."""

import re
import subprocess

import pytest

from lionpy.build.third_party import dependencies
from lionpy.system.board_file import load_board
from tests.support.devices import Bench
from tests.support.harness import PATIENCE_S, ROOT, write_files
from tests.support.probe import boot_probe
from tests.support.seeds import seed_for, seeded

pytestmark = pytest.mark.long

START_UP_READINGS = 17 * 1125  # of the counter, in the library's tests as it starts
# A thousand ticks a second, of which a sample takes less than one.
COARSE_COUNTER = ["--qemu", "-cpu cortex-a53,cntfrq=1000"]


def test_the_health_tests_refuse_a_counter_that_turns_regular_at_any_stage(compile_c):
    library = dependencies()["jitterentropy"]
    sources = [ROOT / "runtime/jitter/jitter.c", *library.sources()]
    flags = ["-w", f"-I{library.folder}", *library.flags, *library.own_flags]
    program = compile_c("identity/jitter_counter.c", *flags, *sources)

    def gather(irregular_readings, purpose):
        command = [program, str(irregular_readings), str(seed_for(purpose))]
        done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S)
        return done.returncode, done.stdout

    (status, first), (_, second) = gather(10**9, "first"), gather(10**9, "second")
    assert (status, len(first), len(second), first == second) == (0, 64, 64, False)
    for readings in (0, START_UP_READINGS + 5000, 2 * START_UP_READINGS + 5000):
        status, output = gather(readings, "first")
        assert (status, "failed its health tests" in output) == (1, True), readings


def test_an_app_in_c_draws_secrets_that_differ_from_boot_to_boot(kernel, tmp_path):
    drawn = set()
    for _ in range(2):
        with boot_probe(tmp_path, kernel, load_board("imx8mp_evk")) as probe:
            drawn.add(probe.ask("draw"))
    assert len(drawn) == 2  # It would be an errno twice.


@pytest.mark.only_kernel("sel4")
def test_with_a_bad_counter_only_a_seed_file_will_do(kernel, tmp_path):
    virt = (ROOT / "systems/boards/qemu_virt_aarch64.toml").read_text()
    files = {
        "boards/qemu_virt_aarch64.toml": re.sub(r"\[devices.entropy\]\n(.+\n)+", "", virt),
        "system.toml": '[apps.a]\nsource = "."\nconsole = true',
    }
    options = [*kernel, "--board", "qemu_virt_aarch64", *COARSE_COUNTER]
    with Bench("run", write_files(tmp_path, files), *options) as run:
        run.console.expect(">>> ")
        run.fresh("import os, ssl; from lions import entropy")
        assert b"jitterentropy" not in run.messages.data  # A boot does not gather.
        uses = "failure_of(os.urandom, 1), failure_of(ssl.SSLContext, 0)"
        assert run.value(uses) == ("ENODEV", "ENODEV")
        run.messages.find("jitterentropy has failed its health tests: the counter is too coarse")
        run.execute(f"with open('/seed', 'wb') as f: f.write({seeded('seed').randbytes(32)})")
        run.execute("entropy.use_seed_file('/seed')")
        assert run.value(uses) == (None, None)
