"""Keeps the clock in step with NTP servers: for every app, if this one is granted set_time.

clock = ntp.Keeper("192.168.1.1")
asyncio.create_task(clock.run())
await clock.wait()
"""

import asyncio
import errno
import socket

import _lions_net
import _lions_time
from _ntp import BURST, NS_PER_S, Exchange, Refusal, Sample, quickest
from _ntp_estimate import Estimate

from lions._wait import readable

_PORT = 123
_FIRST_INTERVAL_S = 2
_POLITE_PAUSE_S = 2  # between requests, which is what servers that limit their rate allow
_SLOWED_S_MAX = 1024


class _Server:
    def __init__(self, text: str) -> None:
        host, port = text, str(_PORT)
        if text.count(":") == 1 or "]:" in text:
            host, _, port = text.rpartition(":")
        if not (host and port.isdigit() and 0 < int(port) < 65536):
            raise ValueError(f"{text!r} is not a server: write HOST or HOST:PORT")
        self.name, self.host, self.port = text, host.strip("[]"), int(port)
        self.pause_s = 0
        self.slowed_s = 0.0  # the least interval, once it has said RATE
        self.due_ns = 0
        self.is_denied = False

    async def _ask(self, connection: socket.socket) -> Sample:
        exchange = Exchange(connection)
        while True:
            await readable(connection)
            if exchange.receive():
                return exchange.sample()

    async def _burst(self, samples: list[Sample], timeout_s: float) -> None:
        lookup = _lions_net.Lookup(self.host)
        await readable(lookup)
        address = socket.getaddrinfo(lookup.result(), self.port, 0, socket.SOCK_DGRAM)[0]
        with socket.socket(address[0], socket.SOCK_DGRAM) as connection:
            connection.connect(address[-1])
            connection.setblocking(False)
            while len(samples) < BURST:
                await asyncio.sleep(self.pause_s if samples else 0)
                try:
                    samples.append(await asyncio.wait_for(self._ask(connection), timeout_s))
                except asyncio.TimeoutError:
                    raise OSError(errno.ETIMEDOUT) from None

    async def measure(self, timeout_s: float, interval_s: float) -> Sample:
        samples: list[Sample] = []
        try:
            await self._burst(samples, timeout_s)
        except OSError as error:
            code = error.code if isinstance(error, Refusal) else b""
            if code in (b"DENY", b"RSTR"):
                self.is_denied = True
            elif code == b"RATE" and (self.pause_s or not samples):
                self.slowed_s = min(2 * max(self.slowed_s, interval_s), _SLOWED_S_MAX)
                self.due_ns = _lions_time.reading()[0] + int(self.slowed_s * NS_PER_S)
            if self.is_denied or not samples:
                raise
            self.pause_s = _POLITE_PAUSE_S
        return quickest(samples)


class Keeper:
    """Asks the first of the servers that answers, each "HOST" or "HOST:PORT", every `interval_s`.

    The clock is stepped once, and from then on is only slewed, unless it is out by over `step_s`.
    """

    def __init__(
        self,
        *servers: str,
        interval_s: float = 64,
        timeout_s: float = 1,
        step_s: float | None = None,
    ) -> None:
        if not servers:
            raise ValueError("name at least one NTP server")
        if not (interval_s > 0 and timeout_s > 0):
            raise ValueError("interval_s and timeout_s must be positive")
        self.synchronised = False
        self.server: str | None = None
        self.offset_ns = self.delay_ns = self.updates = 0
        self.drift_ppm = 0.0
        self.last_error: Exception | None = None
        self._servers = [_Server(text) for text in servers]
        self._interval_s = interval_s
        self._timeout_s = timeout_s
        self._step_s = step_s
        self._estimate = Estimate(_lions_time.reading()[2])
        self._complaints: dict[str, str] = {}
        self._has_time = asyncio.Event()

    async def wait(self) -> None:
        """Return once a server has given the time."""
        await self._has_time.wait()

    async def run(self) -> None:
        """Poll until cancelled. Trouble is logged on the logger `ntp`, and is not raised."""
        pause_s = first_s = min(_FIRST_INTERVAL_S, self._interval_s)
        while True:
            try:
                # Until the rate is known, the clock drifts fast, so the first polls come sooner.
                if await self._poll() and len(self._estimate.samples) == 1:
                    pause_s = first_s
            except MemoryError:
                pass
            await asyncio.sleep(pause_s)
            pause_s = min(2 * pause_s, self._interval_s)

    async def _poll(self) -> bool:
        for server in self._servers:
            if server.is_denied or _lions_time.reading()[0] < server.due_ns:
                continue
            try:
                sample = await server.measure(self._timeout_s, self._interval_s)
            except OSError as error:
                self._complain(server.name, error)
                continue
            self._complaints.pop(server.name, None)
            if not self._estimate.add(sample):
                return False
            self.server, self.delay_ns = server.name, sample.delay_ns
            self._steer()
            return True
        return False

    def _steer(self) -> None:
        line = self._estimate
        counter_ns, time_ns, _, is_steered = _lions_time.reading()
        self.offset_ns = line.time_at_ns(counter_ns) - time_ns
        is_far = self._step_s is not None and abs(self.offset_ns) > self._step_s * NS_PER_S
        _lions_time.steer(line.counter_ns, line.time_ns, line.rate_ppb, is_far or not is_steered)
        self.drift_ppm = line.rate_ppb / 1000
        self.updates += 1
        self.synchronised = True
        self._has_time.set()

    def _complain(self, name: str, error: OSError) -> None:
        self.last_error = error
        if self._complaints.get(name) != str(error):
            import logging  # A keeper with no trouble does not pay for it.

            logging.getLogger("ntp").warning("NTP server %s: %s", name, error)
            self._complaints[name] = str(error)
