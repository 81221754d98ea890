"""An SPI controller reaches the chip that is there. tests/devices has the rest of machine.SPI.

QEMU's flash never sees its select rise, so the tests use commands that end by themselves, and a
read comes last.
"""

import pytest

IDENTITY = b"\xef\x40\x17"  # the W25Q64's, from its data sheet


@pytest.fixture(scope="module")
def run(boot):
    with boot('spi = { selects = [0], emulate = ["w25q64@0"] }') as run:
        run.execute(r"""
            spi = machine.SPI(1)
            def identity():
                frame = bytearray(b"\x9f" + bytes(6))
                spi.write_readinto(frame, frame)
                return bytes(frame[1:4])
        """)
        yield run


def test_the_chip_answers_in_both_of_its_modes(run):
    assert run.value("identity()") == IDENTITY
    assert run.value("spi.init(50_000, polarity=1, phase=1) or identity()") == IDENTITY


def test_it_answers_after_a_restart(run):
    assert run.value("system.restart(DRIVER) or identity(), restarts()") == (IDENTITY, 1)


def test_a_select_that_is_not_granted_is_refused(run):
    assert run.value("failure_of(machine.SPI, 1, select=1), failure_of(machine.SPI, 2)") == (
        "EPERM",
        "EPERM",
    )


def test_a_read_is_longer_than_a_fifo(run):
    run.execute(r"frame = bytearray(b'\3' + bytes(203)); spi.write_readinto(frame, frame)")
    assert run.value("set(frame[4:])") == {0xFF}
