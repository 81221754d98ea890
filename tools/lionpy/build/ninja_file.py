"""Writes a ninja file and runs it."""

import functools
import io
import os
import re
import shlex
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

import ninja
from ninja import ninja_syntax

from lionpy.build.progress import show_progress
from lionpy.build.variant import compiler
from lionpy.messages import UserError, emit
from lionpy.places import ROOT, as_compiled, locked

Words = Iterable[str | Path]


@functools.cache  # A thousand files have a few lists of flags, and every run plans them all.
def _quoted(words: tuple[str | Path, ...]) -> str:
    return ninja_syntax.escape(shlex.join(map(as_compiled, words)))


def _shell(words: Words) -> str:
    return _quoted(tuple(words))


@functools.cache
def _as_name(path: str | Path) -> str:
    return re.sub(r"\$(?! )", "$$", as_compiled(path))  # The writer escapes only before a space.


class NinjaFile:
    """Outputs are named from `folder`, where the commands run."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._planned: dict[str, object] = {}  # how each output is made
        self._text = io.StringIO()
        self._writer = ninja_syntax.Writer(self._text, width=1_000_000)  # type: ignore[arg-type]
        compile_command = f"{_shell([compiler()])} $flags -MD -MF $out.d $in -o $out"
        for rule, step in (("compile", "-c"), ("preprocess", "-E -P")):
            self._writer.rule(rule, f"{compile_command} {step}", rule, depfile="$out.d", deps="gcc")
        self._writer.rule("run", "$line", "run", restat=True)

    def _edge(self, rule: str, outputs: Words, inputs: Words, after: Words, **values: str) -> None:
        made, read, later = (list(map(_as_name, each)) for each in (outputs, inputs, after))
        edge = rule, read, values
        if made[0] not in self._planned:  # Programs have many parts in common.
            self._writer.build(made, rule, read, None, later, dict(values))
        if self._planned.setdefault(made[0], edge) != edge:
            raise ValueError(f"{made[0]} is to be made in two ways")

    def compile(
        self, source: Path, flags: Words, after: Words = (), rule: str = "compile", copy: str = ""
    ) -> str:
        """`copy` names a further object of a source that is also compiled with other flags."""
        top = len(ROOT.parts)
        tail = source.parts[top:] if source.parts[:top] == ROOT.parts else source.parts[-2:]
        output = f"{os.path.join(rule, copy, *tail)}.{'o' if rule == 'compile' else 'i'}"
        self._edge(rule, [output], [source], after, flags=_shell(flags))
        return output

    def run(self, outputs: Words, inputs: Words, command: Words, stdout: str | None = None) -> None:
        line = _shell(command) + (f" > {_shell([stdout])}" if stdout else "")
        self._edge("run", outputs, inputs, (), line=line)

    def run_all(self, output: str, inputs: Words, commands: Iterable[Words]) -> None:
        self._edge("run", [output], inputs, (), line=" && ".join(map(_shell, commands)))

    def link(self, output: str, inputs: Sequence[str | Path], flags: Words, *also: Path) -> None:
        """`inputs` may have options among its files. `also` is other files that the link reads."""
        files = [each for each in inputs if not str(each).startswith("-")]
        self.run([output], [*files, *also], [compiler(), *inputs, *flags, "-o", output])

    def build(self, targets: Iterable[str], what: str) -> None:
        """Bring the targets up to date. Say nothing if they are."""
        with locked(self.folder):
            (self.folder / "build.ninja").write_bytes(os.fsencode(self._text.getvalue()))
            with self._ninja(*targets) as running:
                try:
                    complaints = show_progress(running.stdout or [], what)
                except BaseException:
                    running.terminate()
                    raise
            if running.returncode != 0:
                emit("\n".join(complaints))
                raise UserError(f"could not compile {what}")

    def _ninja(self, *arguments: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [Path(ninja.BIN_DIR, "ninja"), *arguments],
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | {"NINJA_STATUS": "[%f/%t] "},  # as show_progress reads it
            text=True,
            errors="replace",
        )

    def compile_commands(self) -> str:
        """For clangd and clang-tidy. Call it after build()."""
        return self._ninja("-t", "compdb", "compile").communicate()[0]
