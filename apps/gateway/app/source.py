"""What is known of one device: its last reading, how old that is, and what has gone wrong since."""

import _thread
import time
from collections.abc import Callable, Iterator

import settings

Reading = tuple[float, ...]


class Source:
    def __init__(self, name: str, title: str, link: str, units: dict[str, str]) -> None:
        """`units` names the numbers of a reading, in their order."""
        self.name, self.title, self.link, self.units = name, title, link, units
        # Each is replaced as a whole, so another thread needs no lock to read it.
        self._last: tuple[Reading, int] = (), time.ticks_ms()
        self._error: object = None

    def report(self, reading: Reading) -> None:
        self._last, self._error = (reading, time.ticks_ms()), None

    def fail(self, error: object) -> None:
        """It allocates nothing, so it works with a full heap too."""
        self._error = error

    def status(self) -> dict[str, object]:
        (reading, taken_ms), error = self._last, self._error
        age_ms = time.ticks_diff(time.ticks_ms(), taken_ms)
        if error is not None:
            state, cause = "failed", str(error) or type(error).__name__
        elif age_ms > settings.STALE_MS:
            state, cause = "stale", f"nothing has come over {self.link} for {age_ms // 1000} s"
        else:
            state, cause = "ok" if reading else "waiting", None
        return {
            "state": state,
            "cause": cause,
            "values": dict(zip(self.units, reading)),
            "age_s": age_ms // 1000 if reading else None,
        }

    def fresh_values(self) -> dict[str, float]:
        """Empty unless the state is ok."""
        return dict(zip(self.units, self._last[0])) if self.status()["state"] == "ok" else {}

    def follow(self, readings: Callable[[], Iterator[Reading]]) -> "Source":
        """Run `readings` in a thread, where it may block, and start it again whenever it fails."""
        _thread.start_new_thread(self._follow, (readings,))
        return self

    def _follow(self, readings: Callable[[], Iterator[Reading]]) -> None:
        while True:
            try:
                for reading in readings():
                    self.report(reading)
            except Exception as error:  # A library raises all kinds at a garbled reply.
                self.fail(error)
            time.sleep_ms(settings.PERIOD_MS)
