"""A run under `--profile`."""

import contextlib
import signal
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from lionpy.build.variant import Variant
from lionpy.messages import UserError, say
from lionpy.places import scratch
from lionpy.profile.counts import Instruction, build_plugin, read_counts
from lionpy.profile.report import add_up, write_profile
from lionpy.profile.symbols import CodeMap
from lionpy.wiring.graph import Graph


def _on_each_signal(number: signal.Signals, action: Callable[[], None]) -> None:
    """On a thread of its own, so that the session is not woken. Call it before any other starts."""

    def wait() -> None:
        while signal.sigwait([number]):
            action()

    signal.pthread_sigmask(signal.SIG_BLOCK, [number])
    threading.Thread(target=wait, daemon=True).start()


def _quoted(path: Path) -> str:
    return str(path).replace(",", ",,")


@contextlib.contextmanager
def recording(output: Path, graph: Graph, variant: Variant, folder: Path) -> Iterator[list[str]]:
    """Yields QEMU's arguments. `folder` holds the assembled system, and is read only at first."""
    if not variant.sdk:
        raise UserError("--profile counts instructions on seL4; it does not work under hosted")
    output.open("a").close()  # A path that cannot be written is refused before the run.
    runtime = next(path for path in variant.libraries if path.name == "libmicrokit.a")
    code = CodeMap(graph, folder, runtime.parents[1] / "elf")  # the kernel that goes with it
    forgotten: Counter[Instruction] = Counter()
    with scratch() as work:
        (counts := work / "counts").touch()

        def start_afresh() -> None:
            nonlocal forgotten
            forgotten = Counter(dict(read_counts(counts)))
            say("the profile starts afresh")

        _on_each_signal(signal.SIGUSR1, start_afresh)
        try:
            yield ["-plugin", f"file={_quoted(build_plugin())},counts={_quoted(counts)}"]
        finally:
            if counted := Counter(dict(read_counts(counts))):
                write_profile(add_up(counted - forgotten, code), output)
                say(f"wrote the profile to {output}")
