"""Whose crashes take an image back. Nothing can make the receiver crash, so this is on the host."""

import subprocess

from lionpy.system.updates import RECEIVER, UPDATER
from lionpy.wiring import wire_system
from tests.support.harness import write_files
from tests.support.updates import Project

REPLACED = ("children", "disk", "state", "storage")


def test_the_crashes_of_any_domain_count_but_the_receivers(compile_c, tmp_path):
    empty = write_files(tmp_path, {f"services/update/{name}.h": "" for name in REPLACED})
    program = compile_c("updates/crashes.c", "-iquote", empty, "-Wno-unused-function")
    verdicts = [subprocess.check_output([program, child], text=True).strip() for child in "012"]
    assert verdicts == ["back", "stays", "back"]


def test_the_updater_knows_which_domain_is_the_receiver(tmp_path):
    project = Project.make(tmp_path, '[apps.web]\nsource = "web"\n')
    graph = wire_system(project.system(), "hosted", crlf=False)
    assert graph.children[graph.named(UPDATER).config["receiver"]].name == RECEIVER
