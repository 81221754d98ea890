"""A rollback() during the store of an update. No board can time that, so this is on the host."""

import subprocess

from tests.support.harness import write_files

REPLACED = ("children", "conversation", "disk", "storage", "trial", "waiting")


def test_it_is_carried_out_unless_the_update_is_kept(compile_c, tmp_path):
    empty = write_files(tmp_path, {f"services/update/{name}.h": "" for name in REPLACED})
    program = compile_c("updates/late_rollback.c", "-iquote", empty, "-Wno-unused-function")
    runs = [int(subprocess.check_output([program, each])) for each in ("sound", "broken")]
    assert runs == [2, 0]
