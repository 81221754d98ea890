"""An app that runs checks for us. It is restarted when one of them hangs."""

import json
import time

from lions import channel, system

START_PATIENCE_FACTOR = 3


class Checker:
    has_timer = False  # Until the timer has passed its check, a wait that used it might never end.

    def __init__(self, app: str, patience_s: int) -> None:
        self.app, self._patience_s = app, patience_s
        self._orders, self._replies = channel.open(f"to_{app}"), channel.open(f"from_{app}")
        self._is_ready: bool | None = None  # not known yet

    def _reply_to(self, subject: str, patience_s: int) -> list[str] | None:
        """A late reply to an earlier order is passed over."""
        deadline = time.ticks_add(time.ticks_ms(), patience_s * 1000)
        while (left_ms := time.ticks_diff(deadline, time.ticks_ms())) > 0:
            try:
                reply: list[str] = json.loads(self._replies.recv(left_ms / 1000 * self.has_timer))
            except OSError:
                continue
            if reply[0] == subject:
                return reply[1:]
        return None

    def is_ready(self) -> bool:
        if self._is_ready is None:
            patience_s = START_PATIENCE_FACTOR * self._patience_s
            self._is_ready = self._reply_to("ready", patience_s) is not None
        return self._is_ready

    def restart(self) -> None:
        self._is_ready = None
        system.restart(self.app)

    def check(self, kind: str, device: str, boot_time: int) -> list[str] | None:
        """Return the verdict and its cause, or None if the check has hung."""
        self._orders.send(json.dumps([kind, device, self._patience_s, boot_time]))
        return self._reply_to(device, self._patience_s)

    def end(self) -> None:
        self._orders.send("")
