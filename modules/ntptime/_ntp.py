"""One exchange with an NTP server (RFC 5905), timed by the processor's counter."""

import struct

from _lions_timer import time_ns as counter_ns

from lions.entropy import unique_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from socket import socket

PACKET_BYTES = 48
BURST = 4  # The quickest of several exchanges has waited least in queues, and is the truest.
NS_PER_S = 1_000_000_000

_VERSION_4_CLIENT = 0x23
_MODE_SERVER = 4
_LEAP_UNSYNCHRONISED = 3
_STRATUM_MAX = 15
_DISTANCE_MAX = 16 << 16  # in 65,536ths of a second
_FROM_1900_TO_1970 = 2_208_988_800 << 32
_HOLD_TOLERANCE_NS = 10_000_000  # for a server whose clock is coarse


class Refusal(OSError):
    """A kiss-o'-death."""

    code = b""


class Sample:
    """The server's time at one moment of the counter. It is true to within half the delay."""

    def __init__(self, moment_ns: int, time_ns: int, delay_ns: int) -> None:
        self.counter_ns = moment_ns
        self.time_ns = time_ns
        self.delay_ns = delay_ns


def _since_1970_ns(stamp: int) -> int:
    """NTP's seconds wrap in 2036. Taken modulo 2**32, they last from 1970 to 2106."""
    return (stamp - _FROM_1900_TO_1970) % (1 << 64) * NS_PER_S >> 32


def server_times_ns(reply: bytes) -> tuple[int, int]:
    """When the server received the request, and when it sent this."""
    first, stratum, root_delay, dispersion = struct.unpack_from("!BBxxII", reply)
    received, sent = struct.unpack_from("!QQ", reply, 32)
    is_from_server = first & 7 == _MODE_SERVER and 1 <= first >> 3 & 7 <= 4
    code = reply[12:16]
    # chrony says that it is not synchronised by stratum 0 too, but gives no code.
    if is_from_server and stratum == 0 and (any(code) or first >> 6 != _LEAP_UNSYNCHRONISED):
        refusal = Refusal(f"the NTP server refused, with the code {code!r}")
        refusal.code = code
        raise refusal
    if not (is_from_server and sent):
        raise OSError("the NTP server's reply is not valid")
    is_vague = root_delay // 2 + dispersion >= _DISTANCE_MAX
    if first >> 6 == _LEAP_UNSYNCHRONISED or stratum > _STRATUM_MAX or is_vague:
        raise OSError("the NTP server is not synchronised")
    return _since_1970_ns(received or sent), _since_1970_ns(sent)


class Exchange:
    """Making one sends the request."""

    def __init__(self, server: "socket") -> None:
        # A server echoes the transmit time, so a unique one tells its reply from other datagrams.
        self._nonce = unique_bytes(8)
        self._server = server
        self._ended_ns = 0
        self.reply = b""
        request = bytes([_VERSION_4_CLIENT]) + bytes(39) + self._nonce
        self.began_ns = counter_ns()
        server.send(request)

    def receive(self) -> bool:
        """Take one datagram, and return whether it is the reply."""
        self.reply = self._server.recv(PACKET_BYTES)
        self._ended_ns = counter_ns()
        return len(self.reply) == PACKET_BYTES and self.reply[24:32] == self._nonce

    def left_s(self, timeout_s: float) -> float:
        return timeout_s - (counter_ns() - self.began_ns) / NS_PER_S

    def sample(self) -> Sample:
        received_ns, sent_ns = server_times_ns(self.reply)
        trip_ns, held_ns = self._ended_ns - self.began_ns, sent_ns - received_ns
        if not -_HOLD_TOLERANCE_NS <= held_ns <= trip_ns + _HOLD_TOLERANCE_NS:
            raise OSError("the NTP server's reply is not valid: its times contradict each other")
        middle_ns = self.began_ns + trip_ns // 2
        return Sample(middle_ns, received_ns + held_ns // 2, max(0, trip_ns - held_ns))


def quickest(samples: list[Sample]) -> Sample:
    return min(samples, key=lambda sample: sample.delay_ns)
