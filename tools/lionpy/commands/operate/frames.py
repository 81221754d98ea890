"""The frames that pass between an operator and a board. None that a board sends is believed."""

from enum import IntEnum
from typing import Any, NamedTuple

from lionpy.commands.operate.text import name_in
from lionpy.headers import Header

PROTOCOL = Header("apps/operator-agent/protocol.h")
FORMAT = PROTOCOL.number("OPERATOR_FORMAT")
PAYLOAD_BYTES_MAX = PROTOCOL.number("FRAME_PAYLOAD_BYTES_MAX")
HEADER = PROTOCOL.structure("frame_header_t")


class Kind(IntEnum):
    ASK_STATUS = PROTOCOL.number("FRAME_ASK_STATUS")
    ASK_LOGS = PROTOCOL.number("FRAME_ASK_LOGS")
    ASK_SHELL = PROTOCOL.number("FRAME_ASK_SHELL")
    INPUT = PROTOCOL.number("FRAME_INPUT")
    PING = PROTOCOL.number("FRAME_PING")
    HELLO = PROTOCOL.number("FRAME_HELLO")
    REFUSAL = PROTOCOL.number("FRAME_REFUSAL")
    PONG = PROTOCOL.number("FRAME_PONG")
    BOARD = PROTOCOL.number("FRAME_BOARD")
    DOMAIN = PROTOCOL.number("FRAME_DOMAIN")
    RECORD = PROTOCOL.number("FRAME_RECORD")
    CAUGHT_UP = PROTOCOL.number("FRAME_CAUGHT_UP")
    OPENED = PROTOCOL.number("FRAME_OPENED")
    OUTPUT = PROTOCOL.number("FRAME_OUTPUT")
    LOST = PROTOCOL.number("FRAME_LOST")
    FOLLOWING = PROTOCOL.number("FRAME_FOLLOWING")


LAYOUTS = {
    Kind.ASK_LOGS: PROTOCOL.structure("logs_request_t"),
    Kind.HELLO: PROTOCOL.structure("hello_t"),
    Kind.REFUSAL: PROTOCOL.structure("refusal_t"),
    Kind.BOARD: PROTOCOL.structure("board_status_t"),
    Kind.DOMAIN: PROTOCOL.structure("domain_status_t"),
    Kind.RECORD: PROTOCOL.structure("log_record_t"),
    Kind.LOST: PROTOCOL.structure("lost_t"),
    Kind.FOLLOWING: PROTOCOL.structure("log_place_t"),
}
_REFUSALS = {
    "not-understood": "it did not understand the request",
    "not-allowed": "[operator] in its system.toml does not allow this command",
    "no-such-app": "with --app, choose one of: {}",
    "busy": "it is serving as many operators as it can",
    "taken-over": "{} has taken the shell over",
}


class BoardError(Exception):
    """Why one board cannot be served. It is safe to print."""


class UnreachableError(BoardError):
    """It may be worth another try."""


class Frame(NamedTuple):
    kind: int  # A later release may send kinds that this one passes over.
    payload: bytes = b""

    def __bytes__(self) -> bytes:
        return HEADER.pack({"kind": self.kind, "bytes": len(self.payload)}) + self.payload

    def fields(self) -> dict[str, Any]:
        """Those of its kind's structure, and as "rest" whatever follows that."""
        layout = LAYOUTS[Kind(self.kind)]
        if len(self.payload) < layout.size:
            raise BoardError("it sent a frame that is too short")
        return layout.unpack(self.payload) | {"rest": self.payload[layout.size :]}


def take_frame(stream: bytearray) -> Frame | None:
    """Cut the first frame off, if it is whole."""
    if len(stream) < HEADER.size:
        return None
    header = HEADER.unpack(bytes(stream[: HEADER.size]))
    if header["bytes"] > PAYLOAD_BYTES_MAX:
        raise BoardError("it sent a frame that is too long")
    if len(stream) < (end := HEADER.size + header["bytes"]):
        return None
    frame = Frame(header["kind"], bytes(stream[HEADER.size : end]))
    del stream[:end]
    return frame


def error_of(refusal: Frame) -> BoardError:
    fields = refusal.fields()
    reasons = {code: name for name, code in PROTOCOL.enum("refusal_reason_t", "REFUSED_").items()}
    reason = reasons.get(fields["reason"], "")
    text = _REFUSALS.get(reason, "it refused").format(name_in(fields["text"]))
    return UnreachableError(text) if reason == "busy" else BoardError(text)
