"""A rollback() during the store of an update. No board can time that, so this is on the host."""

import subprocess

from tests.support.harness import ROOT

STAND_INS = ROOT / "tests/updates/late_rollback"


def test_it_is_carried_out_unless_the_update_is_kept(compile_c):
    program = compile_c("updates/late_rollback.c", "-iquote", STAND_INS, "-Wno-unused-function")
    runs = [int(subprocess.check_output([program, each])) for each in ("sound", "broken")]
    assert runs == [2, 0]
