"""An app links the classes of the buses that it is granted, and a system has only their domains."""

import re

import pytest

from tests.support.harness import write_files
from tests.support.wired import graph_of

BUSES = re.compile("uart|spi|can|pwm|pci|gpio|i2c")


@pytest.mark.parametrize(
    ("grant", "classes", "devices"),
    [
        ("", "", ""),
        ("uart = { port = 1 }", "uart", "pci uart"),
        ('can = { receive = ["all"] }', "can", "can pci"),
        ("gpio = { pins = [3] }", "gpio", "gpio"),
        # An output is also a pin, and a select takes one.
        ("pwm = { pins = [3] }", "gpio pwm", "gpio pwm"),
        ("spi = { selects = [0] }", "spi", "gpio spi"),
        ('adc = { chip = "mcp3008" }', "adc spi", "gpio spi"),
        ('adc = { chip = "ads1115" }', "adc", "i2c"),
    ],
)
def test_a_grant_brings_only_what_it_needs(tmp_path, grant, classes, devices):
    write_files(tmp_path, {"main.py": ""})
    graph = graph_of(tmp_path, f'[apps.a]\nsource = "."\n{grant}')
    assert list(graph.named("a").program.machine_parts) == classes.split()
    found = {bus[0] for domain in graph.domains if (bus := BUSES.match(domain.name))}
    assert sorted(found) == devices.split()
