"""Processes that never outlive the tool, however it ends."""

import contextlib
import ctypes
import signal
import subprocess
from collections.abc import Iterator, Sequence
from typing import Any

STOP_PATIENCE_S = 3
_PR_SET_PDEATHSIG = 1


@contextlib.contextmanager
def child(
    command: Sequence[str], stop: signal.Signals, **options: Any
) -> Iterator[subprocess.Popen[bytes]]:
    prctl = ctypes.CDLL(None).prctl
    process = subprocess.Popen(
        command,
        bufsize=0,
        start_new_session=True,  # The terminal's signals are for the tool to act on.
        preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGKILL),
        **options,
    )
    try:
        yield process
    finally:
        process.send_signal(stop)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(STOP_PATIENCE_S)
        process.kill()
        process.wait()
