"""Takes updates to a list of boards, several at once, and prints what becomes of each."""

import contextlib
import functools
import queue
import threading

from lionpy.commands.deploy.sending import Address, NoAnswerError, send_update
from lionpy.commands.deploy.update_file import Kind, kind_of, title_of
from lionpy.messages import say

BOARDS_AT_ONCE = 16


def _report(line: str) -> None:
    """Output that cannot be written must not leave the boards half updated."""
    with contextlib.suppress(OSError):
        print(f"{line}\n", end="", flush=True)  # in one piece, among threads


def _update_board(board: Address, updates: list[bytes]) -> bool:
    """An app that fails ends its board's turn, since those after it may depend on it."""
    for update in updates:
        title = f"{board}: {title_of(update) or 'the file'}"
        try:
            answer = send_update(board, update, functools.partial(say, f"{title}: on trial"))
        except NoAnswerError as error:
            _report(f"{title}: failed: {error}")
            return False
        is_in_force = answer.is_success and kind_of(update) == Kind.KEY
        _report(f"{title}: {'in force; the old key is refused' if is_in_force else answer}")
        if not answer.is_success:
            return False
    return True


def update_boards(boards: list[Address], updates: list[bytes]) -> bool:
    """Return whether all took them. The threads are daemons, so that Ctrl-C waits for no board."""
    waiting = queue.SimpleQueue[Address | None]()
    for board in (*boards, *[None] * BOARDS_AT_ONCE):
        waiting.put(board)
    updated = set()

    def work() -> None:
        while board := waiting.get():
            if _update_board(board, updates):
                updated.add(board)

    workers = [threading.Thread(target=work, daemon=True) for _ in boards[:BOARDS_AT_ONCE]]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    failed = [str(board) for board in boards if board not in updated]
    if failed and len(boards) > 1:
        say(f"{len(failed)} of {len(boards)} boards failed: {' '.join(failed)}")
    return not failed
