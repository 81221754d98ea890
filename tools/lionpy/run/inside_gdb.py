"""Runs inside gdb, and adds the command `pd`, which chooses the protection domain to debug.

On seL4 gdb sees the processor, and every PD's program lies at the same addresses. So each
breakpoint is made to stop only in the chosen PD. Under the hosted kernel a PD is a process.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gdb

IN_CHOSEN = "$_in_chosen_pd()"
NAME_BYTES = 64


def _descendants(pid: int) -> Iterator[int]:
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in map(int, children.read_text().split()):
            yield child
            yield from _descendants(child)


class ChoosePd(gdb.Command):
    """Debug one protection domain: pd NAME. With no name, list them."""

    def __init__(self, board: dict[str, Any]) -> None:
        super().__init__("pd", gdb.COMMAND_RUNNING)
        self._board = board
        self.chosen = ""

    def complete(self, text: str, word: str) -> list[str]:
        return [name for name in self._board["programs"] if name.startswith(text)]

    def invoke(self, argument: str, from_tty: bool) -> None:
        programs = self._board["programs"]
        if not argument:
            print("\n".join(f"{'*' if name == self.chosen else ' '} {name}" for name in programs))
            return
        if argument not in programs:
            raise gdb.GdbError(f'there is no PD "{argument}"; there are: {", ".join(programs)}')
        if not self._board["port"] and gdb.selected_inferior().pid:
            gdb.execute("detach")
        if self._board["placed"].get(self.chosen):  # `file` would keep their symbols.
            gdb.execute("with confirm off -- symbol-file", to_string=True)
        self.chosen = argument
        gdb.execute(
            f"with confirm off -- file {json.dumps(programs[argument], ensure_ascii=False)}"
        )
        for path, bias in self._board["placed"].get(argument, []):
            add = f"add-symbol-file {json.dumps(path, ensure_ascii=False)} -o {bias}"
            gdb.execute(f"with confirm off -- {add}", to_string=True)
        if not self._board["port"]:
            gdb.execute(f"with exec-file-mismatch off -- attach {self._process(argument)}")

    def _process(self, name: str) -> int:
        for pid in _descendants(self._board["tool"]):
            if Path(f"/proc/{pid}/cmdline").read_text().partition("\0")[0] == name:
                return pid
        raise gdb.GdbError(f"{name} is not running")

    def is_current(self) -> bool:
        try:
            address = int(gdb.parse_and_eval("(long) &microkit_name"))
            name = bytes(gdb.selected_inferior().read_memory(address, NAME_BYTES))
        except gdb.error:  # Other PDs need have no memory there.
            return False
        return name.partition(b"\0")[0] == self.chosen.encode()


class InChosenPd(gdb.Function):
    """Whether the processor is in the protection domain that `pd` chose."""

    def __init__(self, command: ChoosePd) -> None:
        super().__init__("_in_chosen_pd")
        self._command = command

    def invoke(self, *_: gdb.Value) -> bool:
        return self._command.is_current()


def _confine_breakpoints(_: object) -> None:
    """As the board resumes, because gdb sets a condition only after it has made the breakpoint."""
    for point in gdb.breakpoints():
        if IN_CHOSEN not in (point.condition or ""):
            own = f" && ({point.condition})" if point.condition else ""
            point.condition = IN_CHOSEN + own


def start(description: str) -> None:
    board = json.loads(description)
    gdb.set_parameter("directories", ":".join(board["sources"]))
    command = ChoosePd(board)
    if board["port"]:
        InChosenPd(command)
        gdb.events.cont.connect(_confine_breakpoints)

        def warn_if_elsewhere(_: object) -> None:
            if not command.is_current():
                print(
                    f"The processor is not in {command.chosen}, so its symbols do not apply here."
                )

    command.invoke(board["first"], from_tty=False)
    if board["port"]:
        gdb.execute(f"target remote 127.0.0.1:{board['port']}", to_string=True)
        gdb.events.stop.connect(warn_if_elsewhere)
    print(f'Debugging {command.chosen}. "pd" lists the protection domains, and "pd NAME" changes.')
