"""A serial number's driver gives the hardware's number, from outside the image."""

from tests.support.identity import app_mac, derived_mac
from tests.support.probe import boot_probe

SERIAL_NUMBER = "0F1E2D3C4B5A69781C2D3E4F80A1B2C3"  # of a form that every driver has room for


def test_an_app_derives_its_id_from_the_number(kernel, driver, tmp_path):
    key, options = 'identity = "serial-number"\n', ["--serial-number", SERIAL_NUMBER]
    with boot_probe(tmp_path, kernel, driver.board, top=key, options=options) as probe:
        assert int(probe.ask("id")).to_bytes(6) == derived_mac(app_mac("probe"), SERIAL_NUMBER)
