"""`lionpy logs`: follows the journals of a list of boards."""

import datetime
import json
import sys
import threading
import time
from argparse import Namespace
from typing import Any

from lionpy.commands.deploy.sending import Address
from lionpy.commands.operate.frames import (
    LAYOUTS,
    PAYLOAD_BYTES_MAX,
    PROTOCOL,
    BoardError,
    Frame,
    Kind,
    UnreachableError,
)
from lionpy.commands.operate.link import (
    FAILED_STATUS,
    Link,
    Operator,
    boards_of,
    connected,
    for_each_board,
)
from lionpy.commands.operate.options import EVERY_RECORD
from lionpy.commands.operate.text import name_in
from lionpy.foreign_text import printable
from lionpy.messages import UserError, say

NAME_BYTES = PROTOCOL.number("OPERATOR_NAME_BYTES")
FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.5, 10
CLOCK_IS_SET_S = 946_684_800  # the year 2000

Record = dict[str, Any]  # as --json prints it

_printing = threading.Lock()


def record_in(frame: Frame) -> Record:
    fields = frame.fields()
    return {
        "time": fields["time_ns"] / 1e9,
        "boot": fields["place"]["boot"],
        "uptime": fields["place"]["uptime_ns"] / 1e9,
        "name": name_in(fields["name"]),
        "kind": name_in(fields["kind"]),
        "failure": bool(fields["is_failure"]),
        "follows_gap": bool(fields["follows_gap"]),
        "text": fields["rest"].decode(errors="backslashreplace"),
    }


def lines_of(record: Record) -> list[str]:
    """Each names its source, so that no text can pose as another's line."""
    if record["time"] >= CLOCK_IS_SET_S:
        moment = datetime.datetime.fromtimestamp(record["time"], datetime.UTC)
        when = moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    else:
        when = f"boot{record['boot'] or ''}+{record['uptime']:.3f}s"
    kind = "" if record["kind"] == "output" else f" [{record['kind']}]"
    texts = record["text"].replace("\r\n", "\n").removesuffix("\n").split("\n")
    lines = [f"{when} {record['name']}{kind}: {printable(text)}" for text in texts]
    gap = f"{when} {record['name']} [gap]: earlier records were overwritten before they were read"
    return [gap, *lines] if record["follows_gap"] else lines


class Follower:
    """Of one board. It knows its place in the journal, from which each new connection goes on."""

    def __init__(self, board: Address, options: Namespace, *, label: str) -> None:
        self._board = board
        self._options = options
        self._label = label
        self._place: dict[str, int] | None = None
        self._is_away = False

    def _request(self) -> bytes:
        history = EVERY_RECORD if self._place else self._options.lines
        request = LAYOUTS[Kind.ASK_LOGS].pack({"after": self._place or {}, "history": history})
        names = dict.fromkeys(self._options.app)
        return request + b"".join(name.encode().ljust(NAME_BYTES, b"\0") for name in names)

    def _show(self, record: Record) -> None:
        if self._options.json:
            lines = [json.dumps({"board": str(self._board)} | record)]
        else:
            lines = [self._label + line for line in lines_of(record)]
        with _printing:
            sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode())
            sys.stdout.buffer.flush()

    def _note_start(self, place: dict[str, int]) -> None:
        if self._place and self._place["power_on"] != place["power_on"]:
            say(f"{self._board} is back, and has been restarted")
        elif self._is_away:
            say(f"{self._board} is back")
        self._is_away = False
        self._place = place

    def read(self, link: Link) -> None:
        link.send(Kind.ASK_LOGS, self._request())
        while (frame := link.receive()).kind != Kind.CAUGHT_UP or not self._options.no_follow:
            if frame.kind == Kind.FOLLOWING:
                self._note_start({k: v for k, v in frame.fields().items() if k != "rest"})
            elif frame.kind == Kind.RECORD:
                self._show(record_in(frame))
                places = self._place or frame.fields()["place"], frame.fields()["place"]
                self._place = max(places, key=lambda place: (place["boot"], place["uptime_ns"]))

    def follow(self, operator: Operator) -> bool:
        """Return whether all went well. A board that cannot be reached is tried for ever."""
        pause_s = FIRST_PAUSE_S
        while True:
            try:
                with connected(self._board, operator) as link:
                    self.read(link)
                return True
            except BoardError as error:
                if self._options.no_follow or not isinstance(error, UnreachableError):
                    say(f"{self._board}: {error}")
                    return False
                if not self._is_away:
                    say(f"{self._board}: {error}; trying again")
                pause_s = min(2 * pause_s, LONGEST_PAUSE_S) if self._is_away else FIRST_PAUSE_S
                self._is_away = True
            time.sleep(pause_s)


def logs(options: Namespace) -> int:
    for name in options.app:
        if not (name.isascii() and 0 < len(name) < NAME_BYTES):
            raise UserError(f'"{name}" is not the name of an app')
    if len(set(options.app)) > (most := PAYLOAD_BYTES_MAX // NAME_BYTES - 1):
        raise UserError(f"name at most {most} apps")
    boards, operator = boards_of(options), Operator.of(options)
    width = max(len(str(board)) for board in boards)

    def follow(board: Address) -> bool:
        label = f"{board!s:{width}} " if len(boards) > 1 else ""
        return Follower(board, options, label=label).follow(operator)

    return 0 if all(for_each_board(boards, follow)) else FAILED_STATUS
