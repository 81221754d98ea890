"""Takes an update to one board."""

import contextlib
import re
import socket
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from lionpy.commands.deploy.answers import ANSWER, Answer, Outcome, parse_answer
from lionpy.commands.deploy.update_file import HEADER
from lionpy.messages import UserError
from lionpy.system.updates import PORT

CONNECT_S = 10
SILENCE_S = 60  # beyond the time that the board says a trial may take
TRIAL_S_MAX = 10800
PART_BYTES = 65536
RESTART_S = 180  # for two boots, with U-Boot's checks and DHCP
ASKING_S = 3  # A board that restarts leaves a connection silent.
ASK_EVERY_S = 0.5


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


class NoAnswerError(Exception):
    pass


def _names(arguments: list[str]) -> Iterator[str]:
    for argument in arguments:
        if argument.startswith("@"):
            text = Path(argument[1:]).read_text(encoding="utf-8-sig", errors="replace")
            yield from re.sub("#.*", "", text).split()
        else:
            yield argument


def parse_boards(arguments: list[str], port: int = PORT) -> list[Address]:
    boards = []
    for name in _names(arguments):
        match = re.fullmatch(r"([\w.-]+)(?::([0-9]{1,5}))?", name, re.ASCII)
        if not match or not 0 < int(match[2] or port) <= 0xFFFF:
            raise UserError(f'"{name}" is not the address of a board; write HOST or HOST:PORT')
        boards.append(Address(match[1], int(match[2] or port)))
    return list(dict.fromkeys(boards))


def _read_answer(stream: BinaryIO) -> Answer:
    if len(data := stream.read(ANSWER.size)) < ANSWER.size:
        raise ConnectionError("it closed the connection")
    return parse_answer(data)


def _read_first_answer(stream: BinaryIO) -> Answer:
    """Nothing has been installed yet, and a port of another kind closes at this point."""
    try:
        return _read_answer(stream)
    except OSError as error:
        cause = error.strerror or error
        raise NoAnswerError(f"no answer: {cause}; is that its port for updates?") from None


def _converse(peer: socket.socket, update: bytes, on_trial: Callable[[], object]) -> Answer:
    with peer.makefile("rb") as stream:
        peer.settimeout(SILENCE_S)
        peer.sendall(update[: HEADER.size])
        if len(update) < HEADER.size:
            peer.shutdown(socket.SHUT_WR)
        if (answer := _read_first_answer(stream)).outcome == Outcome.SEND:
            with contextlib.suppress(OSError):  # The board may have stopped it, and will say why.
                for start in range(HEADER.size, len(update), PART_BYTES):
                    peer.sendall(update[start : start + PART_BYTES])
                peer.shutdown(socket.SHUT_WR)
            answer = _read_answer(stream)
        if answer.outcome == Outcome.TRYING:
            on_trial()
            peer.settimeout(SILENCE_S + min(answer.figure, TRIAL_S_MAX))
            answer = _read_answer(stream)
    if answer.outcome in (Outcome.SEND, Outcome.TRYING):
        raise ValueError(answer.outcome)
    return answer


def _ask(board: Address, header: bytes, patience_s: float) -> Answer | None:
    try:
        with socket.create_connection(board, patience_s) as peer, peer.makefile("rb") as stream:
            peer.sendall(header)
            return _read_answer(stream)
    except (OSError, ValueError):
        return None


def await_verdict(board: Address, header: bytes, trial_s: int) -> Answer:
    """A board that is offered an image again says what became of it."""
    patience_s = RESTART_S + min(trial_s, TRIAL_S_MAX)
    started = time.monotonic()
    while (waited_s := time.monotonic() - started) < patience_s:
        answer = _ask(board, header, ASKING_S + waited_s / 10)
        if not answer or answer.outcome in (Outcome.BUSY, Outcome.INTERRUPTED):
            time.sleep(ASK_EVERY_S)
            continue
        verdicts = {Outcome.IMAGE_RUNS: Outcome.KEPT, Outcome.IMAGE_FAILED: Outcome.ROLLED_BACK}
        if answer.outcome in (Outcome.SEND, Outcome.TRYING):
            raise NoAnswerError("another board answers at this address now")
        return answer._replace(outcome=verdicts.get(answer.outcome, answer.outcome))
    raise NoAnswerError(
        f"no answer within {patience_s} s of its restart; it may have another address now."
        " If the new image hangs, switch the board off and on, and the old one runs"
    )


def send_update(board: Address, update: bytes, on_trial: Callable[[], object]) -> Answer:
    """With an image, it waits through the board's restarts."""
    answer = deliver(board, update, on_trial)
    if answer.outcome != Outcome.RESTARTING:
        return answer
    on_trial()
    return await_verdict(board, update[: HEADER.size], answer.figure)


def deliver(board: Address, update: bytes, on_trial: Callable[[], object]) -> Answer:
    try:
        peer = socket.create_connection(board, CONNECT_S)
    except (OSError, UnicodeError) as error:
        raise NoAnswerError(
            f"could not connect: {getattr(error, 'strerror', 0) or error}"
        ) from None
    try:
        with peer:
            return _converse(peer, update, on_trial)
    except OSError as error:
        cause = error.strerror or error
        raise NoAnswerError(f"no answer: {cause}; deploy again to learn what it runs") from None
    except ValueError:
        raise NoAnswerError("what answers there is not a board's port for updates") from None
