"""Whose crashes take an image back. Nothing can make the receiver crash, so this is on the host."""

import subprocess

from lionpy.system.updates import UPDATER
from lionpy.wiring import wire_system
from tests.support.harness import ROOT
from tests.support.operating import Desk
from tests.support.updates import Project

STAND_INS = ROOT / "tests/updates/crashes"


def test_the_crashes_of_any_domain_count_but_an_exposed_ones(compile_c):
    program = compile_c("updates/crashes.c", "-iquote", STAND_INS, "-Wno-unused-function")
    verdicts = [subprocess.check_output([program, child], text=True).strip() for child in "012"]
    assert verdicts == ["back", "stays", "back"]


def test_the_built_in_apps_that_face_the_network_are_the_exposed_ones(tmp_path):
    tables = f"""
        [apps.web]
        source = "web"
        network = true
        [journal]
        disk = {{ partition = 2 }}
        syslog = {{ server = "udp://10.0.2.2:5514" }}
        [operator]
        keys.alice = "{Desk.make(tmp_path / "alice").public}"
        status = true
    """
    project = Project.make(tmp_path, tables, "disk = { partition = 1 }")
    graph = wire_system(project.system(), "hosted", crlf=False)
    bits = graph.named(UPDATER).config["exposed"]
    exposed = {each.name for number, each in enumerate(graph.children) if bits >> number & 1}
    assert exposed == {"update_receiver", "operator_agent", "journal_syslog"}
