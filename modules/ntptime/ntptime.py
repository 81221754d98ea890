"""The time of day from an NTP server, once. `lions.ntp` keeps the clock in step.

ntptime.host = "192.168.1.1"
ntptime.settime()
"""

import errno
import socket
from time import gmtime as gmtime  # Earlier releases offered these two.
from time import ticks_ms as ticks_ms

import _lions_time
from _ntp import BURST, NS_PER_S, Exchange, quickest, server_times_ns

host = "pool.ntp.org"
port = 123
timeout: float = 1

_FURTHER_WAIT_S = 0.1  # beyond the first reply's delay


def _connect() -> socket.socket:
    address = socket.getaddrinfo(host, port, 0, socket.SOCK_DGRAM)[0]
    server = socket.socket(address[0], socket.SOCK_DGRAM)
    try:
        server.connect(address[-1])
    except OSError:
        server.close()
        raise
    return server


def _ask(server: socket.socket, timeout_s: float) -> Exchange:
    server.settimeout(timeout_s)
    exchange = Exchange(server)
    while not exchange.receive():
        if (left_s := exchange.left_s(timeout_s)) <= 0:
            raise OSError(errno.ETIMEDOUT)
        server.settimeout(left_s)
    return exchange


def time() -> int:
    """Return the seconds since 1970. Raises OSError if no valid reply comes within `timeout`."""
    with _connect() as server:
        return server_times_ns(_ask(server, timeout).reply)[1] // NS_PER_S


def settime() -> None:
    """Step the board's clock to the server's time."""
    with _connect() as server:
        samples = [_ask(server, timeout).sample()]
        wait_s = min(timeout, samples[0].delay_ns / NS_PER_S + _FURTHER_WAIT_S)
        try:
            while len(samples) < BURST:
                samples.append(_ask(server, wait_s).sample())
        except OSError:
            pass  # A server that limits its rate answers only the first.
    best = quickest(samples)
    _lions_time.steer(best.counter_ns, best.time_ns, _lions_time.reading()[2], True)
