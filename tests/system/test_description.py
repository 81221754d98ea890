"""The description has room for more than today's systems use."""

import re
import xml.etree.ElementTree as ET

import pytest

from lionpy.build.variant import board_variant, hosted_variant
from lionpy.image.assemble import assemble
from lionpy.image.description import write_description
from lionpy.messages import UserError
from lionpy.places import SYSTEM_FILE
from lionpy.system.board_file import load_board
from lionpy.system.model import System
from lionpy.system.schema import DEFAULT_BOARD
from lionpy.wiring.file_servers import SERVER
from lionpy.wiring.graph import Graph
from lionpy.wiring.parts import (
    Domain,
    EdgeLine,
    Mapping,
    MessageInterrupt,
    VirtualMachine,
)
from tests.support.kernels import sdk_for


@pytest.fixture
def graph():
    """The supervisor has two children, and the first of those has one."""
    graph = Graph(System(load_board(DEFAULT_BOARD), []))
    host = graph.add_domain("host", SERVER, 100)
    graph.domains.append(Domain("guest", SERVER, 90, parent=host))
    graph.add_domain("other", SERVER, 100)
    return graph


def test_each_parent_numbers_its_own_children(graph, tmp_path):
    def family(element):
        children = element.findall("protection_domain")
        return {(each.get("name"), each.get("id")): family(each) for each in children}

    assert family(ET.parse(write_description(graph, tmp_path))) == {
        ("supervisor", None): {("host", "0"): {("guest", "0"): {}}, ("other", "1"): {}}
    }


def test_microkit_takes_a_grandchild_with_a_new_kind_of_interrupt(graph, tmp_path):
    graph.named("guest").add_interrupt(EdgeLine(77))
    assemble(graph, board_variant(graph.board, sdk_for(DEFAULT_BOARD)), tmp_path)
    report = (tmp_path / "report.txt").read_text()
    assert "guest" in report and "Number: 77" in report and "Trigger: edge" in report


def test_an_interrupt_of_x86_has_the_attributes_in_microkits_manual(graph, tmp_path):
    """The SDK that the tests have may lack x86, so its tool cannot judge this one."""
    channel = graph.named("host").add_interrupt(MessageInterrupt("00:03.0", handle=0, vector=5))
    (irq,) = ET.parse(write_description(graph, tmp_path)).iter("irq")
    assert irq.attrib == {"id": str(channel), "pcidev": "00:03.0", "handle": "0", "vector": "5"}


def test_microkit_takes_a_virtual_machine_beside_a_child(graph, tmp_path):
    machine = graph.named("host").virtual_machine = VirtualMachine("linux", 80, cpu_count=2)
    memory = graph.add_region("linux.memory", 0x20_0000)
    machine.add_mapping(Mapping(memory, 0x4000_0000, writable=True, executable=True))
    assemble(graph, board_variant(graph.board, sdk_for(DEFAULT_BOARD)), tmp_path)
    assert set(re.findall(r"vcpu_linux_(\d)", (tmp_path / "report.txt").read_text())) == {"1", "2"}
    (mapped,) = ET.parse(tmp_path / SYSTEM_FILE).findall(".//virtual_machine/map")
    assert (mapped.get("mr"), mapped.get("perms")) == ("linux.memory", "rwx")


def test_io_ports_are_numbered_in_their_domain(graph, tmp_path):
    graph.named("host").io_ports += [range(0x3F8, 0x400), range(0x70, 0x72)]
    assert [
        each.attrib for each in ET.parse(write_description(graph, tmp_path)).iter("ioport")
    ] == [
        {"id": "0", "addr": "0x3f8", "size": "8"},
        {"id": "1", "addr": "0x70", "size": "2"},
    ]


@pytest.mark.parametrize(
    ("field", "value", "what"),
    [
        ("virtual_machine", VirtualMachine("linux", 80), "the virtual machine"),
        ("io_ports", [range(0x70, 0x72)], "the I/O ports"),
        ("interrupts", {1: MessageInterrupt("00:03.0", 0, 5)}, "the kind of interrupt"),
    ],
)
def test_the_simulator_refuses_by_name_what_it_lacks(graph, tmp_path, field, value, what):
    setattr(graph.named("host"), field, value)
    with pytest.raises(UserError, match=f"cannot simulate {what} of host"):
        assemble(graph, hosted_variant(sanitize=True), tmp_path)
