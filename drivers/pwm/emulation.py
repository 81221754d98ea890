"""What an emulated board's PWM outputs are set to, as their drivers show it."""

from lionpy.headers import Header
from lionpy.messages import UserError
from lionpy.run.emulation import Emulation
from lionpy.wiring.graph import Graph

from ..gpio.pins import pin_named
from .device_class import outputs

DUTY_FULL = Header("lib/pwm.h").number("PWM_DUTY_FULL")
SETTING_BYTES = 8
PREFIX = "pwm@"


def _describe(setting: int) -> str:
    """The bits are those of pwm_setting_t."""
    hz, duty, invert = setting >> 8 & 2**25 - 1, setting >> 33 & 2**30 - 1, setting >> 63
    percent = round(100 * duty / DUTY_FULL, 3)
    return f"{hz} Hz {percent:g}%{' inverted' * invert}" if hz else "off"


class Outputs(Emulation):
    def attach(self, graph: Graph) -> None:
        pages = {region.name: region.physical_address for region in graph.regions}
        self._addresses = {
            pin: page + pin * SETTING_BYTES
            for pin, device in outputs(graph.board).items()
            if (page := pages.get(f"{device.name}_driver.shown"))
        }
        self.has_controls = bool(self._addresses)

    def set(self, name: str, value: str) -> bool:
        if name.startswith(PREFIX):
            raise UserError(f"{name} is an output; read it with lionpy get")
        return False

    def get(self, name: str) -> str | None:
        if not name.startswith(PREFIX):
            return None
        text = name.removeprefix(PREFIX)
        pin = pin_named(self.system.board, text)
        if pin not in self._addresses:
            raise UserError(f'this system has no PWM output on pin "{text}"')
        return _describe(self.bus.ask(f"readq {self._addresses[pin]}"))
