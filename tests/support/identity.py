"""The addresses of a board with a serial number, as docs/reference/formats.md derives them."""

import hashlib


def fingerprint(serial_number):
    value = 0xCBF29CE484222325
    for byte in serial_number.encode():
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return (value ^ value >> 40) % 2**40


def app_mac(name):
    """An app's default. The update receiver's name here is SYSTEM.updates."""
    return b"\x02" + hashlib.sha256(name.encode()).digest()[:5]


def derived_mac(default, serial_number):
    return (int.from_bytes(default) ^ fingerprint(serial_number)).to_bytes(6)


def derived_hostname(default, serial_number):
    return f"{default}-{fingerprint(serial_number):010x}"
